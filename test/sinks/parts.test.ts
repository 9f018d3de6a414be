import { hash } from 'node:crypto';
import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineSpider, run } from 'crawlpipe';
import { csv, jsonl, output, parquet } from 'crawlpipe/pipelines';
import { describe, expect, test } from 'vitest';
import { command, startCommand } from '../support/command.ts';
import { titles } from '../support/crawling.ts';
import { hasReaders, readTables } from '../support/readers.ts';
import { scratch } from '../support/scratch.ts';
import { serve, tree } from '../support/site.ts';
import { numbered, openDriver, readItems, store } from './support.ts';

const visible = (folder: string) =>
  fs
    .readdirSync(folder)
    .filter((name) => !name.startsWith('.'))
    .toSorted();

test('a name has the spider and the time, which a resumed job keeps', async () => {
  const file = scratch();
  const site = await serve(tree(10));
  const spider = defineSpider({ ...titles(site.url('/0')), name: '../博客' });
  const sinks = () => ['{spider}/{time}.jsonl', '{spider}/{time}.sqlite'].map((name) => output(file('out', name)));
  await run(spider, { job: file('job'), maxPages: 4, sinks: sinks() });
  await sleep(1000);
  const { stored } = await run(spider, { job: file('job'), sinks: sinks() });
  const names = visible(file('out', '_._博客'));
  expect(names.join()).toMatch(/^(\d{4}-\d\d-\d\dT\d\d-\d\d-\d\dZ)\.jsonl,\1\.sqlite$/);
  for (const name of names) expect(readItems(file('out', '_._博客', name))).toHaveLength(10);
  expect(stored).toEqual(Object.fromEntries(names.map((name) => [file('out', '_._博客', name), 10])));
});

test('the command cuts the outputs that have {part}, and names a crawl without code after its host', async () => {
  const file = scratch();
  const site = await serve(tree(10));
  const crawl = (...flags: string[]) => command(['crawl', site.url('/0'), ...flags], { cwd: file() });
  expect(await crawl('-o', '{spider}-{part}.json', '-o', 'all.csv', '--rotate-rows', '4')).toMatchObject({ code: 0 });
  expect(fs.readdirSync(file()).map((name) => `${name} ${readItems(file(name)).length}`)).toEqual([
    '127.0.0.1-00001.json 4',
    '127.0.0.1-00002.json 4',
    '127.0.0.1-00003.json 2',
    'all.csv 10',
  ]);
  expect(await crawl('-o', 'a.csv', '--rotate-rows', '4')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('{part}'),
  });
});

test('says what is wrong with a name', () => {
  expect(() => jsonl('a-{date}.jsonl')).toThrow(/\{date\} is unknown/);
  expect(() => jsonl('{part}/a.jsonl')).toThrow(/file's own name/);
  expect(() => jsonl('a.jsonl', { rotateRows: 5 })).toThrow(/needs \{part\}/);
  expect(() => output('a-{part}.sqlite')).toThrow(/one file on disk/);
  expect(() => output('a.parquet.gz')).toThrow(/compressed already/);
  expect(() => output('-:xlsx')).toThrow(/path first/);
});

test('a part appears when it is full and committed, with the columns of those before it', async () => {
  const file = scratch();
  const opened = await openDriver(csv(file('{part}.csv'), { rotateRows: 2, bom: false }));
  await opened.writeUncommitted({ a: 1 }, { a: 2, b: 3 });
  expect(visible(file())).toEqual([]);
  await opened.write({ b: 4 });
  expect(visible(file())).toEqual(['00001.csv']);
  await opened.close();
  expect(fs.readFileSync(file('00002.csv'), 'utf8')).toBe('a,b\r\n,4\r\n');
});

test('parts that are there are refused, followed or removed, and other files stay', async () => {
  const file = scratch();
  const sink = (options = {}) => jsonl(file('a-{part}.jsonl'), { rotateRows: 1, ...options });
  fs.writeFileSync(file('a-2024.jsonl'), 'mine');
  await store(sink(), numbered(2));
  await expect(store(sink(), numbered(1))).rejects.toMatchObject({ code: 'output-exists' });
  await store(sink({ append: true }), numbered(1, 2));
  expect(readItems(file('a-00003.jsonl'))).toEqual(numbered(1, 2));
  await store(sink({ overwrite: true }), numbered(1));
  expect(fs.readdirSync(file())).toEqual(['a-00001.jsonl', 'a-2024.jsonl']);
});

test.runIf(hasReaders)('a job that is killed while it makes its file makes it on the next run', async () => {
  const file = scratch();
  const site = await serve(tree(1));
  const spider = `export default { startUrls: ['${site.url('/0')}'],
    parse: () => Array.from({ length: 50_000 }, (_, n) => ({ n })) };`;
  fs.writeFileSync(file('spider.mjs'), spider);
  const args = ['crawl', file('spider.mjs'), '--job', file('job'), '-o', file('out', 'a.parquet')];
  const { child, ended } = startCommand(args);
  while (!fs.existsSync(file('out', '.a.parquet.spool', 'draft')) && child.exitCode === null) await sleep(1);
  child.kill('SIGKILL');
  await ended;
  expect(await command(args)).toMatchObject({ code: 0 });
  expect(fs.readdirSync(file('out'))).toEqual(['a.parquet']);
  expect(readTables(file('out', 'a.parquet'))).toHaveLength(50_000);
  expect(site.hits('/0')).toHaveLength(1);
});

describe.runIf(hasReaders).each(['out.parquet', 'out-{part}.parquet'])('the spool of %s', (name) => {
  const made = name.replace('{part}', '00001');

  async function stopped(committed: boolean) {
    const file = scratch();
    const opened = await openDriver(parquet(file(name)));
    await opened.write(...numbered(2));
    const spool = file(`.${name}.spool`);
    const rows = fs.readFileSync(`${spool}/1.rows`);
    await opened.close(committed);
    const resume = (context = {}) => openDriver(parquet(file(name)), { position: opened.position, ...context });
    return { file, spool, rows, resume, read: () => readTables(...visible(file()).map((found) => file(found))) };
  }

  test('is not published twice after a kill just after the file was', async () => {
    const { file, spool, rows, resume, read } = await stopped(true);
    fs.mkdirSync(spool);
    fs.writeFileSync(`${spool}/1.rows`, rows);
    fs.writeFileSync(`${spool}/1.md5`, hash('md5', fs.readFileSync(file(made))));
    const again = await resume();
    await again.write(...numbered(1, 2));
    await again.close();
    expect(read()).toEqual(numbered(3));
  });

  test.each([true, false])('is missed by its job, as is its file (published: %s)', async (committed) => {
    const { file, spool, resume, read } = await stopped(committed);
    expect(visible(file())).toEqual(committed ? [made] : []);
    fs.rmSync(committed ? file(made) : spool, { recursive: true });
    await expect(resume()).rejects.toMatchObject({ code: 'output-changed' });
    const rest = await resume({ existing: 'append' });
    await rest.write(...numbered(1, 2));
    await rest.close();
    expect(read()).toEqual(numbered(1, 2));
  });

  test('has one writer, is missed in mid crawl, and replaces no file that has appeared', async () => {
    for (const change of ['spool', 'file']) {
      const file = scratch();
      const opened = await openDriver(parquet(file(name)), { durable: false });
      await opened.write(...numbered(1));
      await expect(openDriver(parquet(file(name)))).rejects.toMatchObject({ code: 'output-in-use' });
      if (change === 'spool') fs.rmSync(file(`.${name}.spool`), { recursive: true });
      else fs.writeFileSync(file(made), 'mine');
      await expect(opened.close()).rejects.toThrow(change === 'spool' ? /deleted/ : /another program/);
      expect(visible(file()).map((found) => fs.readFileSync(file(found), 'utf8'))).toEqual(
        change === 'file' ? ['mine'] : [],
      );
    }
  });
});
