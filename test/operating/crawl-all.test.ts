import { existsSync, readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { folder, spiderFile, until } from '../cli/support.js';
import { command, parseLines, startCommand } from '../support/command.js';
import { after, page, serve, tree } from '../support/site.js';

const following = (url: string, more = '') =>
  spiderFile(`startUrls: ['${url}'], rules: [{ callback: 'parse', follow: true }],
    parse: (page) => ({ title: page.text('title') }), ${more}`);

test("each spider has its own job and files, and one's failure stops no other", async () => {
  const site = await serve(tree(6));
  const start = site.url('/0');
  const { cwd, lines, json, path } = folder({
    'spiders/_base.ts': 'export const unused = 1;',
    'spiders/broken.ts': 'export default {{',
    'spiders/good.ts': following(start, "name: '博客'"),
    'spiders/idle.ts': spiderFile('parse() {}'),
    'spiders/quits.ts': 'process.exit(0);',
    'spiders/stray.ts': following(
      start,
      "setup: () => new Promise(() => setTimeout(() => { throw new Error('late'); }))",
    ),
    'spiders/stuck.ts': following(start, 'setup: () => new Promise(() => {})'),
    'spiders/twin.ts': following(start, "name: '博客'"),
    'spiders/unnamed.mjs': following(start, 'settings: { parallel: import.meta.url, threads: 1 }'),
    'spiders/wayward.ts': following(start, "setup() { void Promise.reject(new Error('loose')); }"),
  });
  const args = ['crawl', '--all', '-o', 'out/{spider}.jsonl', '--job', 'jobs/{spider}', '--stats', '{spider}.json'];
  const { code, stderr } = await command(args, { cwd });
  expect(stderr.slice(stderr.indexOf('Pages  Items')).trimEnd().split('\n').slice(1)).toEqual(
    [
      /- +broken +failed: spiders\/broken.ts:1/,
      /^ +6 +6 +0 .* good +finished$/,
      /idle +failed: idle has no startUrls/,
      /quits +failed: spiders\/quits.ts:1: process.exit\(0\)/,
      /stray +failed: .*late/,
      /stuck +failed: .*can never settle/,
      /twin +failed: good has the name "博客" too/,
      /^ +6 +6 +0 .* unnamed +finished$/,
      /wayward +failed: .*loose/,
      /7 of 9 spiders failed: broken, idle, quits, stray, stuck, twin, wayward\.$/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect([code, lines('out/博客.jsonl').length, lines('out/unnamed.jsonl').length]).toEqual([1, 6, 6]);
  expect([json('unnamed.json').pages, existsSync(path('jobs/博客'))]).toEqual([6, true]);
});

test.each(['ts', 'mjs'])("the sinks of a config in .%s serve every spider, at one host's pace", async (ending) => {
  const site = await serve({ '*': after(20, page('a', '/1', '/2', '/3', '/4')) });
  const { cwd, lines } = folder({
    [`crawlpipe.config.${ending}`]: `import { jsonl } from 'crawlpipe/pipelines';
      export default { perHost: 2, sinks: [jsonl('{spider}.jsonl')] };`,
    ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`spiders/${name}.ts`, following(site.url())])),
  });
  const { code, stderr } = await command(['crawl', '--all', '--log-format', 'json'], { cwd });
  expect([code, site.mostAtOnce, ...['a', 'b', 'c'].map((name) => lines(`${name}.jsonl`).length)]).toEqual([
    0, 2, 5, 5, 5,
  ]);
  const log = parseLines(stderr);
  expect(new Set(log.filter(({ event }) => event === 'summary').map(({ spider }) => spider))).toEqual(new Set('abc'));
  expect(log.at(-1).results[2]).toMatchObject({ spider: 'c', stats: { items: 5 } });
});

test('a signal ends the running spiders in order, and starts no other', async () => {
  const site = await serve(tree(1000));
  const { cwd } = folder({ 'spiders/a.ts': following(site.url('/0')), 'spiders/b.ts': following(site.url('/0')) });
  const { child, ended } = startCommand(['crawl', '--all', '--spiders-at-once', '1', '--delay-ms', '50'], { cwd });
  await until(() => site.targets().length > 1);
  child.kill('SIGTERM');
  expect(await ended).toMatchObject({ code: 130, stderr: expect.stringMatching(/a +interrupted\n.* b +not started/) });
});

test('names that the spiders would share are refused before anything runs', async () => {
  const { cwd } = folder({ 'spiders/a.ts': spiderFile('') });
  const wrong = [['-o', 'all.jsonl'], ['--job', 'job'], ['a'], ['--max-time', '10']];
  const runs = await Promise.all(wrong.map((args) => command(['crawl', '--all', ...args], { cwd })));
  expect(runs).toMatchObject(
    ['-o needs {spider}', '--job needs {spider}', 'takes no spider', 'such as 90s'].map((text) => ({
      code: 2,
      stderr: expect.stringContaining(text),
    })),
  );
  expect(readdirSync(cwd)).toEqual(['spiders']);
});

test('--max-time, --callback-timeout-ms and --metrics reach the crawl, and the help opens with a dozen flags', async () => {
  const site = await serve(tree(1000));
  const { cwd } = folder({
    'a.ts': spiderFile(`startUrls: ['${site.url('/0')}'], parse: () => new Promise(() => {})`),
  });
  const [timed, hung, help] = await Promise.all([
    command(['crawl', site.url('/0'), '--delay-ms', '50', '--max-time', '0.5s', '--metrics', '0'], { cwd }),
    command(['crawl', 'a.ts', '--callback-timeout-ms', '100'], { cwd }),
    command(['crawl', '--help']),
  ]);
  expect(timed).toMatchObject({ code: 0, stderr: expect.stringMatching(/Metrics are at[^]*Reached the time limit/) });
  expect(hung).toMatchObject({ code: 1, stderr: expect.stringContaining('limit of 100 ms') });
  const first = help.stdout.split('\n\n').find((block) => /^ {2}-/m.test(block));
  expect([first.split('\n')[0], first.match(/^ {2}-/gm).length]).toEqual(['Most used:', 12]);
});
