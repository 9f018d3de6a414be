import { renameSync, statSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { command, parseLines, startCommand } from '../support/command.js';
import { inOrder, numbers } from '../support/crawling.js';
import { freePort } from '../support/servers.js';
import { page, send, serve, tree } from '../support/site.js';
import { folder, spiderFile, titlesIn, until } from './support.js';

/** A site whose /slow answers only when told to, and links to /last. */
async function heldSite() {
  let release!: (reply: string) => void;
  const held = new Promise((resolve) => (release = resolve));
  const site = await serve({
    '/': page('home', '/slow', '/gone'),
    '/slow': () => held,
    '/last': page('last', '/gone-too'),
  });
  return { site, release: () => release(page('slow', '/last')) };
}

test('the first Ctrl-C finishes what is in flight, and the same command resumes', async () => {
  const { site, release } = await heldSite();
  const { cwd, path, text, json, lines } = folder();
  const args = [
    'crawl',
    site.url(),
    '--job',
    'job',
    '-o',
    'out.jsonl',
    '--stats',
    'stats.json',
    '--failures',
    'failed.jsonl',
  ];
  const { child, output, ended } = startCommand(args, { cwd });
  await until(() => site.hits('/slow').length > 0 && output.stderr.includes('/gone'));
  child.kill('SIGINT');
  await until(() => output.stderr.includes('Ctrl-C again'));
  release();
  expect(await ended).toMatchObject({
    code: 130,
    stderr: expect.stringContaining('To resume the job in job, run the same command'),
  });
  expect(titlesIn(text('out.jsonl'))).toEqual(['home', 'slow']);
  expect(json('stats.json')).toMatchObject({ pages: 2, queued: 1, reason: 'interrupted' });
  expect((await command(['status', 'job'], { cwd })).stdout).toMatch(
    /stopped[^]*2 pages[^]*1 queued[^]*http-404.*\/gone/,
  );

  expect(await command(args, { cwd })).toMatchObject({ code: 0, stderr: expect.stringContaining('Resuming') });
  expect(titlesIn(text('out.jsonl'))).toEqual(['home', 'last', 'slow']);
  expect(lines('failed.jsonl').map(({ url }) => url)).toEqual([site.url('/gone'), site.url('/gone-too')]);

  const changedAt = () => ['out.jsonl', 'failed.jsonl'].map((name) => statSync(path(name)).mtimeMs);
  const before = changedAt();
  expect(await command(args, { cwd })).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/^[^\n]*finished[^\n]*\n$/),
  });
  expect(changedAt()).toEqual(before);

  site.routes['/gone'] = page('back');
  await command([...args, '--retry-failed'], { cwd });
  expect(titlesIn(text('out.jsonl'))).toEqual(['back', 'home', 'last', 'slow']);

  await command([...args, '--again', '--overwrite', '--max-depth', '0'], { cwd });
  expect([titlesIn(text('out.jsonl')), text('failed.jsonl')]).toEqual([['home'], '']);
  expect(JSON.parse((await command(['status', 'job', '--json'], { cwd })).stdout)).toMatchObject({
    pages: 1,
    finished: true,
  });
});

test('the second signal leaves at once, with the records written', async () => {
  const { site } = await heldSite();
  const { cwd, json, text } = folder();
  const { child, output, ended } = startCommand(
    ['crawl', site.url(), '--stats', 'stats.json', '--report', 'report.html'],
    { cwd },
  );
  await until(() => site.hits('/slow').length > 0);
  child.kill('SIGTERM');
  await until(() => output.stderr.includes('Ctrl-C again'));
  child.kill('SIGINT');
  expect(await ended).toMatchObject({ code: 130, stderr: expect.stringContaining('Without --job') });
  expect(json('stats.json')).toMatchObject({ pages: 1, reason: 'interrupted' });
  expect(text('report.html')).toContain('Interrupted after');
});

test('SIGHUP ends a crawl in order', async () => {
  const { site, release } = await heldSite();
  const { cwd, json } = folder();
  const { child, output, ended } = startCommand(['crawl', site.url(), '-o', 'out.json'], { cwd });
  await until(() => site.hits('/slow').length > 0);
  child.kill('SIGHUP');
  await until(() => output.stderr.includes('Ctrl-C again'));
  release();
  expect([(await ended).code, json('out.json').length]).toEqual([130, 2]);
});

/** Starts a crawl whose callback runs `code`, on line 7 of its file, and resolves once it does. */
async function busyCrawl(code: string) {
  const site = await serve({ '/': page('home', '/next'), '/next': page('next', '/last') });
  const files = folder({
    'spider.mjs': `import fs from 'node:fs';\nimport { spawnSync } from 'node:child_process';\n${spiderFile(
      `rules: [{}], parse() {\nfs.writeSync(2, 'busy');\n${code};\nreturn { title: 'slow' };\n}`,
    )}`,
  });
  const started = startCommand(['crawl', 'spider.mjs', site.url(), '-o', 'out.json', '--stats', 'stats.json'], files);
  await until(() => started.output.stderr.includes('busy'));
  /** Signals until the process ends, since nothing says when its watcher has started. */
  async function insist(signal: NodeJS.Signals) {
    while (started.child.kill(signal)) await Promise.race([sleep(200), started.ended]);
    return started.ended;
  }
  return { ...files, ...started, insist };
}

test.each([
  ['SIGINT', 'for (;;);'],
  ['SIGTERM', `/(a+)+$/.test('${'a'.repeat(60)}b')`],
] as const)('%s again leaves a callback that spins, and names its line', async (signal, spin) => {
  const { insist, json } = await busyCrawl(spin);
  const { code, stderr } = await insist(signal);
  expect(stderr).toContain('code at spider.mjs:7 is still running');
  expect(stderr).not.toContain('debugger');
  expect([code, json('stats.json').reason]).toEqual([130, 'interrupted']);
});

test('a second signal ends a callback that is stuck outside JavaScript', async () => {
  const waitsForParent = 'process.stdout.on("error", () => process.exit()); setInterval(() => console.log(), 50)';
  const { insist } = await busyCrawl(`spawnSync(process.execPath, ['-e', '${waitsForParent}'])`);
  expect((await insist('SIGTERM')).code).toBe('SIGKILL');
});

test('one signal during a slow callback lets it finish', async () => {
  const { child, ended, path, json } = await busyCrawl(`while (!fs.existsSync('go'));`);
  await sleep(500);
  child.kill('SIGTERM');
  await sleep(700);
  writeFileSync(path('go'), '');
  expect([(await ended).code, json('out.json')]).toEqual([130, [{ title: 'slow' }]]);
});

test("when stdout's reader leaves, the crawl stops quietly with 0", async () => {
  const site = await serve(tree(1_000_000));
  const { child, ended } = startCommand(['crawl', site.url('/0')]);
  child.stdout.once('data', () => child.stdout.destroy());
  expect(await ended).toMatchObject({ code: 0, stderr: '' });
});

test('exit 1: no start URL fetched, robots.txt refusing all, or too few items', async () => {
  const closed = await serve({ '/robots.txt': send(200, {}, 'User-agent: *\nDisallow: /') });
  const open = await serve({ '/': page('home') });
  const { cwd, json } = folder();
  const port = await freePort();
  const [refused, forbidden, few] = await Promise.all([
    command(['crawl', `http://me:secret@127.0.0.1:${port}/`, '--retries', '0', '--stats', 'stats.json'], {
      cwd,
    }),
    command(['crawl', closed.url()]),
    command(['crawl', open.url(), '--min-items', '2', '-q']),
  ]);
  expect([refused.code, forbidden.code, few.code]).toEqual([1, 1, 1]);
  expect(refused.stderr).toContain('no start URL could be fetched');
  expect(refused.stderr).not.toContain('secret');
  expect(json('stats.json')).toMatchObject({ pages: 0, failed: 1 });
  expect(forbidden.stderr).toContain('--ignore-robots');
  expect(few.stderr).toMatch(/^crawlpipe: .*at least 2[^\n]*\n$/);
  expect(parseLines(few.stdout)).toHaveLength(1);
});

test('a job resumes into its files after their folder has moved, there and back', async () => {
  const site = await serve(tree(30));
  const { path, lines } = folder({ 'here/notes.txt': '' });
  const outputs = ['-o', 'out.jsonl', '-o', 'out.sqlite', '--overwrite'];
  const resume = (name: string, limit: number) =>
    command(['crawl', site.url('/0'), '--job', 'job', ...outputs, '--max-pages', `${limit}`], { cwd: path(name) });
  await resume('here', 10);
  renameSync(path('here'), path('there'));
  await resume('there', 20);
  renameSync(path('there'), path('here'));
  expect((await resume('here', 99)).code).toBe(0);
  expect(inOrder(lines('here/out.jsonl').map(({ title }) => title))).toEqual(numbers(30));
  expect((await command(['search', path('here/out.sqlite'), '0', '--json'])).stdout).toContain(site.url('/0'));
});
