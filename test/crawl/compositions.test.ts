import { Readable, Transform } from 'node:stream';
import { finished, pipeline } from 'node:stream/promises';
import { branch, crawl, decode, dedupe, extract, fetcher, frontier, parse, request } from 'crawlpipe';
import { describe, expect, test, vi } from 'vitest';
import { collector, crawled, titles } from '../support/crawling.js';
import { page, serve, tree } from '../support/site.js';

const middle = (spider) => [dedupe(), fetcher(), decode(), parse(), extract(spider)];
const mapping = (transform) => new Transform({ objectMode: true, transform });
const piped = (...streams) => streams.reduce((from, to) => from.pipe(to));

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

test("one crawl's items can be the URLs of another pipeline", async () => {
  const site = await serve({ '*': page('any') });
  const toUrl = mapping((item, _encoding, done) => done(null, site.url(`/${item.title}`)));
  const sink = collector();
  await pipeline(crawl(titles(site.url())), toUrl, ...middle({ parse: ({ url }) => ({ url }) }), branch(sink));
  expect(sink.items).toEqual([{ url: site.url('/any') }]);
});

describe('what cannot work says so', () => {
  test('a sink at the end of a second pipeline', async () => {
    const spider = titles((await serve(tree(3))).url('/0'));
    const sink = branch(collector());
    await pipeline(frontier(spider), ...middle(spider), sink);
    await expect(pipeline(frontier(spider), ...middle(spider), sink)).rejects.toThrow(/serves once/);
  });

  test('visits piped to two sinks', async () => {
    const spider = titles((await serve(tree(3))).url('/0'));
    const visits = piped(frontier(spider), ...middle(spider));
    const sinks = [branch(collector()), branch(collector())].map((sink) => finished(visits.pipe(sink)));
    await expect(Promise.all(sinks)).rejects.toThrow(/use branch\(\) to fan out/);
  });

  test('a Transform of items outside eachItem()', async () => {
    const spider = titles((await serve(tree(3))).url('/0'));
    const stamp = mapping((item, _encoding, done) => done(null, { ...item, stamped: true }));
    await expect(pipeline(frontier(spider), ...middle(spider), stamp, branch(collector()))).rejects.toThrow(
      /inside eachItem/,
    );
  });

  test('a stream that fails in a chain of pipe()', async () => {
    const spider = titles((await serve(tree(3))).url('/0'));
    const broken = mapping((_visit, _encoding, done) => done(new Error('broken'))).on('error', () => {});
    await expect(finished(piped(frontier(spider), broken, ...middle(spider), branch(collector())))).rejects.toThrow(
      'broken',
    );
  });

  test('a setting that crawl() finds wrong only as it starts', async () => {
    const site = await serve({});
    await expect(crawl(site.url(), { allowedDomains: ['a b'] }).toArray()).rejects.toThrow(/not a domain/);
  });
});

test('crawl() that is destroyed right after its first read leaves no timer', async () => {
  const site = await serve(tree(3));
  const intervals = vi.spyOn(globalThis, 'setInterval');
  const reader = crawl(titles(site.url('/0')));
  reader.read();
  await finished(reader.destroy()).catch(() => {});
  await new Promise((resolve) => setTimeout(resolve, 50));
  expect([intervals.mock.calls.length, site.log]).toEqual([0, []]);
  intervals.mockRestore();
});
