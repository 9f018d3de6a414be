import { compose, PassThrough, Readable, Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { branch, decode, dedupe, defineSink, eachVisit, extract, fetcher, frontier, items, parse } from 'crawlpipe';
import { describe, expect, test } from 'vitest';
import { collector, crawled, inOrder, numbers, recorder, titles } from '../support/crawling.js';
import { inTurn, page, send, serve, tree } from '../support/site.js';

const middle = (spider) => [dedupe(), fetcher(), decode(), parse(), extract(spider)];
const titlesIn = (sink) => inOrder(sink.items.map(({ title }) => title));

describe('eachVisit()', () => {
  test('may rewrite, drop and wait, and sees the page after extract()', async () => {
    const site = await serve(tree(300));
    const spider = titles(site.url('/0'));
    const head = frontier(spider);
    const sink = collector();
    const before = eachVisit(async (visit) => {
      visit.request = await sleep(1, visit.request.withHeader('x-seen', 'yes'));
      if (visit.url.endsWith('/299')) visit.drop('last');
    });
    const after = eachVisit((visit) => {
      visit.items = visit.items.map(() => ({ title: visit.page.text('title') }));
      visit.requests = visit.requests.filter(({ url }) => !url.endsWith('/298'));
    });
    await pipeline(head, before, ...middle(spider), after, branch(sink));
    expect([titlesIn(sink), head.stats().dropped]).toEqual([numbers(298), { last: 1 }]);
    expect(site.hits('/7')[0].headers['x-seen']).toBe('yes');
  });

  test('ends the crawl if it throws', async () => {
    const spider = titles((await serve(tree(3))).url('/0'));
    const broken = eachVisit(() => Promise.reject(new Error('no')));
    await expect(pipeline(frontier(spider), broken, ...middle(spider), branch(collector()))).rejects.toMatchObject({
      code: 'stage-failed',
    });
  });
});

describe('compose() between two stages', () => {
  test('may take its time', async () => {
    const spider = titles((await serve(tree(2))).url('/0'));
    const slow = compose(async function* (visits) {
      for await (const visit of visits) yield await sleep(1600, visit);
    });
    const sink = collector();
    await pipeline(frontier(spider), dedupe(), fetcher(), slow, extract(spider), branch(sink));
    expect(titlesIn(sink)).toEqual(numbers(2));
  });

  test('gets an error, and no hang, if it swallows a visit', async () => {
    const spider = titles((await serve(tree(5))).url('/0'));
    const filter = compose(async function* (visits) {
      for await (const visit of visits) if (!visit.url.endsWith('/3')) yield visit;
    });
    const crawling = pipeline(frontier(spider, { timeoutMs: 2000 }), filter, ...middle(spider), branch(collector()));
    await expect(crawling).rejects.toThrow(/\/3 went into a stream of yours and did not come out/);
  });
});

test('a slow filter behind another stream of your own hangs nothing', async () => {
  const spider = titles((await serve(tree(9))).url('/0'));
  const filter = new Transform({
    objectMode: true,
    transform: (visit, _, done) => void setTimeout(() => done(null, visit.url.endsWith('/8') ? undefined : visit), 20),
  });
  const sink = collector();
  await pipeline(frontier(spider), new PassThrough({ objectMode: true }), filter, ...middle(spider), branch(sink));
  expect(titlesIn(sink)).toEqual(numbers(8));
});

describe('without a frontier', () => {
  test('a callback may ask for another try, and only the last one is passed on', async () => {
    const site = await serve({ '/a': inTurn(page('captcha'), page('a')), '/b': inTurn(send(503), page('b')) });
    const parse = (from) => (from.text('title') === 'captcha' ? from.retry() : { title: from.text('title') });
    const sink = collector();
    await pipeline(Readable.from([site.url('/a'), site.url('/b')]), ...middle({ parse }), sink);
    expect(inOrder(sink.items.map((visit) => visit.items[0].title))).toEqual(['a', 'b']);
  });

  test('URLs are made unique only by dedupe()', async () => {
    const site = await serve({ '/': page('a') });
    const rows = await pipeline(
      Readable.from([site.url(), site.url()]),
      fetcher(),
      extract(titles([])),
      items(),
      (all) => all.toArray(),
    );
    expect(rows).toEqual([{ title: 'a' }, { title: 'a' }]);
  });

  test('after stop() the source is read to its end', async () => {
    const site = await serve({ '*': page('a') });
    const source = Readable.from(numbers(200_000).map((n) => site.url(`/${n}`)));
    const spider = { parse: (from) => from.stop(), settings: { logger: recorder() } };
    await pipeline(source, ...middle(spider), branch(collector()));
    expect([source.readableEnded, site.targets().length < 300]).toEqual([true, true]);
  });
});

describe('copies for branches', () => {
  const inBranches = async (item, change = (same) => same) => {
    const [changed, plain] = [collector(), collector()];
    await pipeline(Readable.from([item]), branch([change, changed], plain));
    return [changed.items[0], plain.items[0]];
  };

  test('do not go by what a class has in its strings', async () => {
    class Post {
      tags = [];
      anchor() {
        return 'div.#main';
      }
    }
    const [changed, plain] = await inBranches(new Post(), (post) => (post.tags.push(post.anchor()), post));
    expect([changed.tags, plain.tags, plain instanceof Post]).toEqual([['div.#main'], [], true]);
  });

  test('keep methods that use private fields working', async () => {
    class Book {
      #cents = 250;
      price() {
        return this.#cents / 100;
      }
    }
    expect((await inBranches(new Book(), (book) => ({ price: book.price() })))[0]).toEqual({ price: 2.5 });
  });
});

test('a sink that asks for large batches gets them, and a small one when no more can come', async () => {
  const site = await serve({ '/': page('root', ...numbers(700).map((n) => `/${n}`)), '*': page('leaf') });
  const sizes = [];
  const sink = defineSink({
    name: 'bulk',
    batch: { rows: 500, waitMs: 60_000 },
    write: (rows) => void sizes.push(rows.length),
  });
  await crawled(titles(site.url()), { sinks: [sink] });
  expect([sizes[0] >= 500, sizes[0] + sizes[1], sizes.length]).toEqual([true, 701, 2]);
});
