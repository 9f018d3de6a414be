import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { defineSpider, run } from 'crawlpipe';
import { jsonl, uniqueBy } from 'crawlpipe/pipelines';
import { expect, test } from 'vitest';
import { parseLines } from '../support/command.js';
import { scratch } from '../support/scratch.js';
import { page, serve, tree } from '../support/site.js';
import { crawlItems } from './support.js';

const through = (stage, items: object[]) => Readable.from(items).pipe(stage).toArray();
const linesOf = (file: string) => parseLines(readFileSync(file, 'utf8'));

test('keeps the first item with each value, and counts the rest', async () => {
  const site = await serve({ '/': page('home') });
  const yielded = [1, 2, 1, '1', 0, false, 0, 2].map((sku, id) => ({ id, sku }));
  const { items, stats } = await crawlItems(site.url(), yielded, uniqueBy('sku'));
  expect(items.map(({ id }) => id)).toEqual([0, 1, 3, 4, 5]);
  expect(stats.droppedItems).toEqual({ duplicate: 3 });
});

test('compares several fields one by one, and objects whatever the order of their keys', async () => {
  const distinct = [
    { a: 'x,y', b: 'z' },
    { a: 'x', b: 'y,z' },
    { a: 'x' },
    { b: 'x' },
    { a: { p: 1, q: [new Date(0)] } },
  ];
  const repeats = [{ b: 'z', a: 'x,y' }, { a: 'x', b: null }, { a: { q: [new Date(0)], p: 1 } }];
  expect(await through(uniqueBy(['a', 'b']), [...distinct, ...repeats])).toEqual(distinct);
});

test('takes a function', async () => {
  const stage = uniqueBy(({ email }: { email: string }) => email.toLowerCase());
  expect(await through(stage, [{ email: 'A@x' }, { email: 'a@x' }])).toEqual([{ email: 'A@x' }]);
});

test('keeps items without a value, with one warning; one that cannot be compared fails alone', async () => {
  const site = await serve({ '/': page('home') });
  const blanks = [{ id: 1 }, { id: 1 }, { sku: null }, { sku: null }, { sku: '' }, { sku: '' }];
  const { items, warnings, failures } = await crawlItems(site.url(), [{ sku: NaN }, ...blanks], uniqueBy('sku'));
  expect(items).toEqual(blanks);
  expect(warnings.filter((warning) => warning.includes('no value'))).toHaveLength(1);
  expect(failures).toMatchObject([{ kind: 'item', code: 'bad-key' }]);
});

test('each stage has a memory of its own, which survives a resume', async () => {
  const site = await serve(tree(40));
  const at = scratch();
  const spider = defineSpider({
    name: 'shop',
    startUrls: [site.url('/0')],
    rules: [{ callback: 'parse', follow: true }],
    parse: (page) => ({ sku: Number(page.text('title')) % 15 }),
  });
  const crawlShop = (options = {}) =>
    run(spider, {
      job: at('job'),
      sinks: ['a', 'b'].map((name) => [uniqueBy('sku'), jsonl(at(`${name}.jsonl`))]),
      ...options,
    });
  await crawlShop({ maxPages: 10 });
  expect((await crawlShop()).pages).toBe(40);
  for (const name of ['a', 'b']) {
    expect(
      linesOf(at(`${name}.jsonl`))
        .map(({ sku }) => sku)
        .toSorted((a, b) => a - b),
    ).toEqual([...Array(15).keys()]);
  }
});

test.each([[''], [[]], [7], [undefined]])('refuses %j', (by) => {
  expect(() => uniqueBy(by as never)).toThrow('uniqueBy() takes');
});
