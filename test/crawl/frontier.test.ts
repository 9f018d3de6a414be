import { setTimeout as sleep } from 'node:timers/promises';
import { crawl, defineSpider, request } from 'crawlpipe';
import { describe, expect, test } from 'vitest';
import { crawled, inOrder, numbers, titles } from '../support/crawling.js';
import { after, inTurn, page, redirect, send, serve, tree } from '../support/site.js';

test('every page of a site larger than the window is fetched once', async () => {
  const site = await serve(tree(1500));
  const { titles: found, stats } = await crawled(titles(site.url('/0')));
  expect(inOrder(found)).toEqual(numbers(1500));
  expect(site.targets()).toHaveLength(1500);
  expect(stats).toMatchObject({ pages: 1500, items: 1500, duplicates: 1500, failed: 0, queued: 0, reason: 'finished' });
  expect(stats.mostRepeated[0]).toEqual({ url: site.url('/0'), count: 1501 });
});

describe('order', () => {
  const routes = { '/': page('root', '/a', '/b'), '/a': page('a', '/a1'), '/b': page('b', '/b1'), '*': page('leaf') };

  test('breadth first by default', async () => {
    const site = await serve(routes);
    await crawled(titles(site.url()), { concurrency: 1 });
    expect(site.targets()).toEqual(['/', '/a', '/b', '/a1', '/b1']);
  });

  test('depth first on request', async () => {
    const site = await serve(routes);
    await crawled(titles(site.url()), { concurrency: 1, order: 'dfs' });
    expect(site.targets()).toEqual(['/', '/b', '/b1', '/a', '/a1']);
  });

  test('priority comes first', async () => {
    const site = await serve({ '*': page('x') });
    const parse = (from) =>
      from.depth > 0 ? [] : [1, 3, 2].map((priority) => from.follow(`/${priority}`, { priority }));
    await crawled(defineSpider({ startUrls: [site.url()], parse }), { concurrency: 1 });
    expect(site.targets()).toEqual(['/', '/3', '/2', '/1']);
  });
});

describe('limits', () => {
  test('maxDepth counts from 0', async () => {
    const site = await serve(tree(500));
    const { stats } = await crawled(titles(site.url('/0')), { maxDepth: 2 });
    expect(site.targets()).toHaveLength(21);
    expect(stats.dropped).toEqual({ 'max-depth': 64 });
  });

  test('a slow page does not make its links seem deeper than they are', async () => {
    const site = await serve({
      '/': page('', '/slow', '/a'),
      '/slow': after(300, page('', '/x')),
      '/a': page('', '/b'),
      '/b': page('', '/x'),
      '/x': page('', '/y'),
      '/y': page(''),
    });
    await crawled(titles(site.url()), { maxDepth: 3 });
    expect(site.targets()).toContain('/y');
  });

  test('maxPages is exact, and a failed page does not use it up', async () => {
    const site = await serve({ ...tree(500), '/2': send(404) });
    const { stats, items } = await crawled(titles(site.url('/0')), { maxPages: 37 });
    expect([items.length, site.targets().length, stats.pages, stats.reason]).toEqual([37, 38, 37, 'max-pages']);
  });

  test('maxItems is exact in the middle of a page, and counts what the item stages let through', async () => {
    const site = await serve(tree(500));
    const spider = titles(site.url('/0'), { parse: () => numbers(7).map((n) => ({ n: Number(n) })) });
    const { stats, items } = await crawled(spider, { maxItems: 50, itemStages: [({ n }) => n > 0] });
    expect([items.length, stats.items, stats.reason]).toEqual([50, 50, 'max-items']);
  });

  test('perHost holds, and is reached', async () => {
    const site = await serve({ '/': page('root', ...numbers(40)), '*': after(30, page('leaf')) });
    await crawled(titles(site.url()), { perHost: 3 });
    expect(site.mostAtOnce).toBe(3);
  });

  test('too few items is an error', async () => {
    const site = await serve({ '/': page('only') });
    const { error } = await crawled(titles(site.url()), { minItems: 2 });
    expect(error).toMatchObject({ code: 'min-items', stats: { items: 1 } });
  });
});

describe('start URLs', () => {
  test('an endless source is read lazily, and closed', async () => {
    const site = await serve({ '*': page('x') });
    let read = 0;
    let closed = false;
    function* startUrls() {
      try {
        for (;;) yield site.url(`/${read++}`);
      } finally {
        closed = true;
      }
    }
    const { stats } = await crawled(startUrls(), { maxPages: 20 });
    expect([stats.pages, closed]).toEqual([20, true]);
    expect(read).toBeLessThan(3000);
  });

  test('a slow source neither ends the crawl early nor holds back what it has given', async () => {
    const site = await serve({ '*': page('x') });
    async function* startUrls() {
      yield site.url('/first');
      while (site.targets().length === 0) await sleep(10);
      await sleep(200);
      yield site.url('/second');
    }
    await crawled(startUrls());
    expect(site.targets()).toEqual(['/first', '/second']);
  });

  test('a long run of one stuck host does not starve the next', async () => {
    const stuck = await serve({ '*': () => {} });
    const fast = await serve({ '*': page('fast') }, '127.0.0.2');
    const urls = [...numbers(5000).map((n) => stuck.url(`/${n}`)), fast.url()];
    for await (const item of crawl(urls.values())) {
      expect(item.title).toBe('fast');
      break;
    }
    expect(fast.targets()).toEqual(['/']);
  });

  test('a bad one in a list is refused before anything is fetched', async () => {
    const site = await serve({ '*': page('x') });
    const { error } = await crawled([site.url(), 'example.com']);
    expect(error).toMatchObject({ code: 'usage', message: expect.stringContaining('"example.com"') });
    expect(site.log).toEqual([]);
  });

  test('none that could be fetched is an error that says why', async () => {
    const site = await serve({});
    const { error } = await crawled([site.url('/gone')]);
    expect(error).toMatchObject({ code: 'no-start-url', message: expect.stringContaining('404') });
  });
});

describe('duplicates', () => {
  test('the body and the method are part of a fingerprint, and dedupe: false repeats', async () => {
    const site = await serve({ '*': page('x') });
    const url = site.url('/api');
    const posts = [1, 2, 2].map((n) => request(url, { json: { n } }));
    const { stats } = await crawled([
      url,
      `${url}#top`,
      ...posts,
      request(url, { dedupe: false }),
      request(url, { dedupe: false }),
    ]);
    expect(inOrder(site.hits('/api').map(({ method, body }) => `${method}${body.toString()}`))).toEqual([
      'GET',
      'GET',
      'GET',
      'POST{"n":1}',
      'POST{"n":2}',
    ]);
    expect(stats.duplicates).toBe(2);
  });

  test('one with other data is counted apart and warned of once', async () => {
    const site = await serve({ '*': page('x') });
    const parse = (from) => (from.depth > 0 ? [] : [1, 1, 2, 3].map((n) => from.follow('/a', { data: { n } })));
    const { stats, warnings } = await crawled(defineSpider({ startUrls: [site.url()], parse }));
    expect([stats.duplicates, stats.counts['differing-duplicates']]).toEqual([3, 2]);
    expect(warnings).toEqual([expect.stringContaining('dedupe: false')]);
  });

  test.each([
    ['was asked for', ['/end', '/a']],
    ['another redirect led to', ['/a', '/b']],
  ])('so is one with other data that is redirected to a page that %s', async (_, paths) => {
    const site = await serve({ '/a': redirect('/end'), '/b': redirect('/end'), '/end': page('x') });
    const startUrls = paths.map((path) => request(site.url(path), { data: { path } }));
    const { stats, warnings } = await crawled(defineSpider({ startUrls, parse: ({ data }) => data }));
    expect([stats.items, stats.duplicates, stats.counts['differing-duplicates']]).toEqual([1, 1, 1]);
    expect(warnings).toEqual([expect.stringContaining(site.url('/end'))]);
  });

  test('a page yields once however it is reached, even when it is retried after its redirect', async () => {
    const site = await serve({
      '/': page('root', '/old', '/older'),
      '/old': redirect('/new'),
      '/older': redirect('/new'),
      '/new': inTurn(page('captcha'), page('new', '/new')),
    });
    const parse = (from) => (from.text('title') === 'captcha' ? from.retry('captcha') : { title: from.text('title') });
    expect((await crawled(titles(site.url(), { parse }))).titles).toEqual(['root', 'new']);
  });

  test('named query parameters are stripped', async () => {
    const site = await serve({ '/': page('root', '/a?utm_x=1&id=%D6', '/a?id=%D6&sid=2', '/b?sid=3'), '*': page('x') });
    await crawled(titles(site.url()), { stripParams: ['utm_*', 'sid'] });
    expect(inOrder(site.targets())).toEqual(['/', '/a?id=%D6', '/b']);
  });
});

test('endless paths and overlong URLs are dropped under their own reasons', async () => {
  const site = await serve({
    '/': page('root', `/${'x'.repeat(9000)}`, 'docs/'),
    '*': ({ url }) => page(`deeper by ${url.length}`, 'docs/'),
  });
  const { stats } = await crawled(titles(site.url()));
  expect(stats).toMatchObject({ pages: 21, dropped: { 'url-too-long': 1, 'repeating-path': 1 } });
});

describe('scope', () => {
  async function twoSites() {
    const other = await serve({ '*': page('other') }, '127.0.0.2');
    const site = await serve({ '/': page('home', other.url('/linked')) });
    const parse = (from) => (from.depth === 0 ? from.follow(other.url('/followed')) : undefined);
    return { other, spider: titles(site.url(), { parse }) };
  }

  test('rules stay on the start hosts, and follow goes anywhere', async () => {
    const { other, spider } = await twoSites();
    const { stats } = await crawled(spider, { allowPrivate: true });
    expect([other.targets(), stats.dropped]).toEqual([['/followed'], { scope: 1 }]);
  });

  test('allowedDomains binds follow too', async () => {
    const { other, spider } = await twoSites();
    await crawled(spider, { allowPrivate: true, allowedDomains: ['127.0.0.1'] });
    expect(other.log).toEqual([]);
  });

  test('a followed host that nobody named may not be private', async () => {
    const { other, spider } = await twoSites();
    const { stats } = await crawled(spider);
    expect([other.log, stats.failures]).toEqual([[], { 'private-address': 1 }]);
  });
});
