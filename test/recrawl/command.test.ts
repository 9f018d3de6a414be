import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { jobStatus, roundsIn } from 'crawlpipe';
import { search } from 'crawlpipe/pipelines';
import { describe, expect, test, vi } from 'vitest';
import { command, parseLines, startCommand } from '../support/command.js';
import { hasRedis, redisJobs } from '../support/redis.js';
import { scratch } from '../support/scratch.js';
import { brief, catalogue, html, jobKinds, parse, product, shop, shortenLeases } from './shop.js';

const redisJob = redisJobs();
const PATIENT = { timeout: 30_000 };

/** A folder with a TypeScript spider for the site, which imports its callback from another file. */
function project(site, job = 'job', settings = '{}') {
  const path = scratch();
  writeFileSync(path('parse.ts'), `export const parse = ${String(parse)};`);
  writeFileSync(
    path('shop.ts'),
    `import { parse } from './parse.js';
     export default { startUrls: ['${site.url()}'], rules: [{ callback: 'parse', follow: true }], parse, settings: ${settings} };`,
  );
  const start = (...args: string[]) =>
    startCommand(['crawl', 'shop.ts', '--job', job, '--recrawl', '--key', 'sku', ...args], { cwd: path() });
  const text = (file: string) => readFileSync(path(file), 'utf8');
  return { path, start, text, run: (...args: string[]) => start(...args).ended };
}

test('rounds add to files, keep a database a mirror, and show their counts', async () => {
  const site = await shop(catalogue({ apple: 1, pear: 1, plum: 1 }));
  const { path, run, text } = project(site);
  const flags = ['-o', 'out.jsonl', '-o', 'out.csv', '-o', 'out.json', '-o', 'out.sqlite', '--report', 'report.html'];
  expect((await run(...flags)).code).toBe(0);
  const quiet = await run(...flags);
  expect(quiet.stderr).toMatch(/The result is whole.\nRound 2: 0 added, 0 changed, 0 removed, 3 unchanged \(4 pages/);
  expect(quiet.stderr).not.toContain('No items');
  Object.assign(site.pages, catalogue({ apple: 2, pear: 1, fig: 1 }));
  const { stderr } = await run(...flags);
  expect(stderr).toContain('Round 3: 1 added, 1 changed, 1 removed, 1 unchanged');
  expect(stderr).not.toContain('Empty in');

  const rows = parseLines(text('out.jsonl'));
  expect(brief(rows.slice(3))).toEqual(['added fig 1', 'changed apple 2', 'removed plum 1']);
  expect(JSON.parse(text('out.json'))).toEqual(rows);
  expect(text('out.csv')).toMatch(/sku,price,_change,_previous\r\n(?:.*\r\n){6}$/);
  const found = async (word) => (await search(path('out.sqlite'), word)).map(({ item }) => item.price);
  expect([await found('apple'), await found('plum')]).toEqual([[2], []]);
  expect(text('report.html')).toContain('<h2>Rounds</h2>');
  expect((await command(['status', path('job')])).stdout).toMatch(/Round 1: 3 added.*\nRound 2.*\nRound 3: 1 added/);
}, 60_000);

test('CSV on a pipe has a column for _previous before any item has changed', async () => {
  const site = await shop(catalogue({ apple: 1 }));
  const { run } = project(site);
  expect((await run('-o', '-:csv')).stdout).toBe('sku,price,_change,_previous\r\napple,1,added,\r\n');
  // The index page is read first, so its new item fixes the header.
  Object.assign(site.pages, catalogue({ apple: 2 }));
  site.pages['/'] += product('fig', 1);
  const { code, stdout } = await run('-o', '-:csv', '--concurrency', '1');
  const lines = ['sku,price,_change,_previous', 'fig,1,added,', 'apple,2,changed,"{""price"":1}"', ''];
  expect([code, stdout.split('\r\n')]).toEqual([0, lines]);
}, 60_000);

test('the rounds of --every give a pipe one CSV header, and keep to its order', async () => {
  const site = await shop(catalogue({ apple: 1 }));
  const { start, path, text } = project(site);
  const { child, output, ended } = start('--every', '100ms', '-o', '-:csv');
  await vi.waitFor(() => expect(output.stderr).toContain('Round 1'), PATIENT);
  writeFileSync(path('next.ts'), text('parse.ts').replace('sku:', 'price: 0, sku:'));
  renameSync(path('next.ts'), path('parse.ts'));
  await vi.waitFor(() => expect(output.stderr).toContain('Round 2'), PATIENT);
  site.pages['/apple'] = product('apple', 2);
  await vi.waitFor(() => expect(output.stdout).toContain('changed'), PATIENT);
  child.kill('SIGTERM');
  const lines = ['sku,price,_change,_previous', 'apple,1,added,', 'apple,2,changed,"{""price"":1}"', ''];
  expect((await ended).stdout.split('\r\n')).toEqual(lines);
}, 90_000);

test('--all --again gives a spider that recrawls its next round', async () => {
  const site = await shop(catalogue({ apple: 1 }));
  const path = scratch();
  mkdirSync(path('spiders'));
  for (const [name, settings] of [
    ['plain', '{}'],
    ['watch', "{ recrawl: { key: 'sku' } }"],
  ]) {
    const spider = `{ startUrls: ['${site.url('/apple')}'], parse: ${String(parse)}, settings: ${settings} }`;
    writeFileSync(path('spiders', `${name}.mjs`), `export default ${spider};`);
  }
  const run = () => command(['crawl', '--all', '--again', '--job', 'jobs/{spider}'], { cwd: path() });
  expect(parseLines((await run()).stdout)).toHaveLength(2);
  expect(parseLines((await run()).stdout)).toEqual([{ sku: 'apple', price: 1 }]);
});

test('pages are read again when a file that the spider imports has changed, or a flag', async () => {
  const site = await shop(catalogue({ a: 1 }));
  const { path, run, text } = project(site);
  await run();
  writeFileSync(path('parse.ts'), text('parse.ts').replace('Number(', '100 * Number('));
  expect(brief(parseLines((await run()).stdout))).toEqual(['changed a 100']);
  await run('--quiet');
  expect(site.bodies).toHaveLength(4);
  await run('-H', 'Accept-Language: zh');
  expect(site.bodies).toHaveLength(6);
}, 60_000);

describe.each(jobKinds())('%s', (_, job, flags, isAvailable) => {
  test.runIf(isAvailable)(
    'kills between the rows and their commit leave each change once',
    async () => {
      shortenLeases();
      const prices = (from, to, price) =>
        Array.from({ length: to - from }, (_one, index) => [`s${from + index}`, price]);
      const site = await shop(catalogue(Object.fromEntries(prices(0, 40, 1))));
      // The second sink dies once on each kind of change, a moment after the file has had the same rows.
      const sinks = `{ sinks: [jsonl('out.jsonl'), defineSink({ name: 'killer', async write(rows) {
      const kind = rows.map(({ item }) => item._change).find((change) => existsSync(change));
      if (kind === undefined) return;
      rmSync(kind);
      await new Promise((resolve) => setTimeout(resolve, 50));
      process.kill(process.pid, 'SIGKILL');
    } })] }`;
      const { path, run, text } = project(site, await job(), sinks);
      const imports = `import { existsSync, rmSync } from 'node:fs'; import { defineSink } from 'crawlpipe'; import { jsonl } from 'crawlpipe/pipelines';`;
      writeFileSync(path('shop.ts'), imports + text('shop.ts'));
      expect((await run(...flags)).code).toBe(0);

      Object.assign(site.pages, catalogue(Object.fromEntries([...prices(10, 20, 2), ...prices(20, 50, 1)])));
      for (const kind of ['changed', 'added', 'removed']) writeFileSync(path(kind), '');
      const codes = [];
      while (codes.length < 4) codes.push((await run(...flags)).code);
      expect(codes).toEqual(['SIGKILL', 'SIGKILL', 'SIGKILL', 0]);
      const expected = Object.entries({
        removed: prices(0, 10, 1),
        changed: prices(10, 20, 2),
        added: prices(40, 50, 1),
      });
      expect(brief(parseLines(text('out.jsonl')).slice(40))).toEqual(
        brief(expected.flatMap(([_change, rows]) => rows.map(([sku, price]) => ({ _change, sku, price })))),
      );
    },
    90_000,
  );
});

test.runIf(hasRedis())(
  'two workers share a round, and its removals',
  async () => {
    const skus = Array.from({ length: 60 }, (_, index) => `s${index}`);
    const site = await shop(catalogue(Object.fromEntries(skus.map((sku) => [sku, 1]))));
    const job = await redisJob();
    const { run } = project(site, job);
    await run();
    Object.assign(site.pages, catalogue(Object.fromEntries(skus.slice(20).map((sku) => [sku, 2]))));
    const front = site.pages['/'];
    // The round cannot end before both have joined it.
    site.pages['/'] = async () => {
      await vi.waitFor(async () => expect((await jobStatus(job)).workers).toBe(2), PATIENT);
      return html(front);
    };
    const rows = (await Promise.all([run(), run()])).flatMap(({ stdout }) => parseLines(stdout));
    expect(brief(rows)).toEqual(
      skus.map((sku, index) => (index < 20 ? `removed ${sku} 1` : `changed ${sku} 2`)).toSorted(),
    );
    expect(roundsIn((await jobStatus(job)).counts)).toMatchObject([{ added: 60 }, { changed: 40, removed: 20 }]);
  },
  60_000,
);

test('--every starts round after round, outlives one that fails, and stops on a signal', async () => {
  const site = await shop(catalogue({ a: 1 }));
  const { start, run } = project(site);
  const { child, output, ended } = start('--every', '200ms', '--retries', '0');
  await vi.waitFor(() => expect(output.stderr).toContain('Round 1'), PATIENT);
  const front = site.pages['/'];
  site.pages['/'] = 500;
  await vi.waitFor(() => expect(output.stderr).toContain('no start URL could be fetched'), PATIENT);
  Object.assign(site.pages, { '/': front, '/a': product('a', 2) });
  await vi.waitFor(() => expect(output.stdout).toContain('changed'), PATIENT);
  child.kill('SIGTERM');
  expect((await ended).code).toBe(130);
  expect(brief(parseLines(output.stdout))).toEqual(['added a 1', 'changed a 2']);

  expect(await run('-', '--every', '1s')).toMatchObject({ code: 2, stderr: expect.stringContaining('from a pipe') });
  expect((await command(['crawl', site.url(), '--trust-lastmod', '1d'])).stderr).toContain(
    '--trust-lastmod needs --recrawl',
  );
}, 90_000);
