import { existsSync } from 'node:fs';
import { defineSpider, pageOf, parseDate, runCallback, selector } from 'crawlpipe';
import { expect, test } from 'vitest';
import { crawled, inOrder, numbers, recorder, titles } from '../support/crawling.js';
import { scratch } from '../support/scratch.js';
import { serve, tree } from '../support/site.js';

test('maxTimeMs ends a crawl well, and its job, named by {spider}, goes on from there', async () => {
  const site = await serve(tree(20));
  const path = scratch();
  const spider = titles(site.url('/0'), { name: '../my blog' });
  const first = await crawled(spider, { job: path('{spider}'), maxTimeMs: 300, delayMs: 100 });
  expect([first.error, first.stats.reason]).toEqual([undefined, 'max-time']);
  expect(existsSync(path('_._my_blog'))).toBe(true);
  const second = await crawled(spider, { job: path('{spider}'), maxTimeMs: 2 ** 40 });
  expect([second.stats.reason, inOrder([...first.titles, ...second.titles])]).toEqual(['finished', numbers(20)]);
});

test('a callback that never settles fails its page alone, and until then its stage names the URL', async () => {
  const site = await serve(tree(4));
  let crawl, stages;
  async function parse(page) {
    if (!page.url.endsWith('/2')) return { title: page.text('title') };
    stages = crawl.stages();
    return new Promise(() => {});
  }
  const on = { start: (handle) => (crawl = handle) };
  const ended = await crawled(titles(site.url('/0'), { parse }), { callbackTimeoutMs: 200, on });
  expect(inOrder(ended.titles)).toEqual(['0', '1', '3']);
  expect(ended.failures).toMatchObject([{ url: site.url('/2'), message: expect.stringContaining('200 ms') }]);
  expect(stages.find(({ name }) => name === 'extract').urls).toContain(site.url('/2'));
});

const noting = {
  parse(page) {
    page.count('words', 2);
    page.log.warn(`read ${page.url}`);
    return { at: page.fetchedAt };
  },
};

test("page.log and page.count reach the crawl's logger and stats", async () => {
  const site = await serve(tree(2));
  const { stats, warnings } = await crawled(titles(site.url('/0'), noting));
  expect([stats.counts.words, warnings]).toEqual([4, [`read ${site.url('/0')}`, `read ${site.url('/1')}`]]);
});

test('a test of a callback sets the time of its page, and sees its counts and its log', async () => {
  const fetchedAt = new Date('2024-05-04T12:00:00Z');
  const page = pageOf({ url: 'https://blog.example/', body: '<time>3 days ago</time>', fetchedAt });
  const logger = recorder();
  const result = await runCallback(defineSpider(noting), page, { logger });
  expect(result).toMatchObject({ items: [{ at: fetchedAt }], counts: { words: 2 } });
  expect(logger.warnings).toEqual(['read https://blog.example/']);
  expect(parseDate(page.text('time'), { now: page.fetchedAt })).toEqual(new Date('2024-05-01T12:00:00Z'));
});

test('a bare selector answers a repeated query from memory, in a list that the caller may change', () => {
  const root = selector('<h1>a</h1><h1>b</h1>');
  for (const ask of [() => root.css('h1'), () => root.xpath('//h1')]) {
    const lasts = numbers(50).map(() => ask().pop());
    expect(new Set(lasts.map((last) => last.text()))).toEqual(new Set(['b']));
    expect(lasts[49]).toBe(lasts[48]);
  }
});
