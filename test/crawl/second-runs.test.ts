import { defineSink } from 'crawlpipe';
import { describe, expect, test } from 'vitest';
import { crawled, titles } from '../support/crawling.js';
import { scratch } from '../support/scratch.js';
import { inTurn, page, send, serve } from '../support/site.js';

describe('retrying failures', () => {
  test("an errback's items cost none of the callback's, and come once", async () => {
    const site = await serve({ '/': page('home', '/a'), '/a': inTurn(send(404), send(404), page('a')) });
    const spider = titles(site.url(), {
      rules: [{ callback: 'parse', errback: 'gone' }],
      callbacks: { gone: () => ({ title: 'gone' }) },
    });
    const rows = [];
    const options = {
      job: scratch()('job'),
      sinks: [defineSink({ name: 'rows', write: (some) => void rows.push(...some) })],
    };
    for (const retryFailed of [false, true, true]) await crawled(spider, { ...options, retryFailed });
    expect(rows.map(({ item }) => item.title)).toEqual(['home', 'gone', 'a']);
    expect(new Set(rows.map(({ id }) => id)).size).toBe(3);
  });

  test('a page whose callback threw gives the rest of its items, and counts once', async () => {
    const site = await serve({ '/': page('home', '/a'), '/a': page('a'), '/b': page('b') });
    let isMended = false;
    const spider = titles(site.url(), {
      *parse(from) {
        yield { title: from.text('title') };
        if (from.url !== site.url('/a')) return;
        if (!isMended) throw new Error('a slip');
        yield [{ title: 'rest' }, from.request.with({ url: site.url('/b') })];
      },
    });
    const job = scratch()('job');
    expect((await crawled(spider, { job })).titles).toEqual(['home', 'a']);
    isMended = true;
    const second = await crawled(spider, { job, retryFailed: true });
    expect(second.titles).toEqual(['rest', 'b']);
    expect(second.stats).toMatchObject({ pages: 3, items: 4, failed: 0 });
  });
});

test('start URLs that an earlier crawl used up are an error, unless the job has them all', async () => {
  const site = await serve({ '*': page('any') });
  const spider = titles([], { startUrls: [site.url('/a'), site.url('/b')].values() });
  const job = scratch()('job');
  expect((await crawled(spider, { job, maxPages: 1 })).stats.pages).toBe(1);
  expect((await crawled(spider, { job })).stats.pages).toBe(2);
  expect((await crawled(spider)).error.message).toMatch(/can be read only once/);
});
