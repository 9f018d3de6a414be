import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { branch, decode, dedupe, extract, fetcher, frontier, parse, request } from 'crawlpipe';
import { describe, expect, test } from 'vitest';
import { collector, crawled, titles } from '../support/crawling.js';
import { page, serve } from '../support/site.js';

const middle = (spider) => [dedupe(), fetcher(), decode(), parse(), extract(spider)];

describe("a spider's other parts", () => {
  test.each([
    ['a frontier of URLs', frontier],
    ['no frontier', (urls) => Readable.from(urls)],
  ])('its setup and its callbacks work with %s', async (_name, source) => {
    const site = await serve({ '*': page('any') });
    const spider = titles(site.url('/unused'), {
      setup: ({ fetch }) => fetch(site.url('/login')),
      callbacks: { named: () => ({ title: 'named' }) },
    });
    const sink = collector();
    await pipeline(source([request(site.url('/a'), { callback: 'named' })]), ...middle(spider), branch(sink));
    expect([site.targets(), sink.items]).toEqual([['/login', '/a'], [{ title: 'named' }]]);
  });

  test('settings that need a frontier are refused without one', async () => {
    const site = await serve({});
    const spider = titles([], { settings: { maxItems: 1 } });
    await expect(pipeline(Readable.from([site.url()]), ...middle(spider), branch(collector()))).rejects.toThrow(
      /need a frontier/,
    );
  });

  test("setup's requests to a start host carry the crawl's credentials", async () => {
    const site = await serve({ '*': page('any') });
    const spider = titles(site.url(), { setup: ({ fetch }) => fetch(site.url('/login')) });
    await crawled(spider, { headers: { authorization: 'Bearer key' } });
    expect(site.hits('/login')[0].headers.authorization).toBe('Bearer key');
  });
});
