import { gzipSync } from 'node:zlib';
import { defineSpider, fetchPage, pageOf, Request, request, run, runCallback, toJson } from 'crawlpipe';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { crawled, inOrder, numbers, titles } from '../support/crawling.js';
import { inTurn, page, redirect, send, serve, tree } from '../support/site.js';

const blank = pageOf({
  url: 'https://a.example/dir/page',
  body: '<a href="x">x</a><a href="mailto:a@b">m</a><a href="x#y">again</a>',
});
const outputOf = (parse, more = {}) => runCallback(defineSpider({ parse, ...more }), blank);

describe('what a callback may give', () => {
  test.each([
    ['an item', () => ({ n: 1 })],
    ['a promise of a list', async () => [{ n: 1 }, undefined]],
    [
      'a generator',
      function* () {
        yield [{ n: 1 }];
      },
    ],
    [
      'an async generator',
      async function* () {
        yield { n: 1 };
      },
    ],
  ])('%s', async (_, parse) => {
    expect((await outputOf(parse)).items).toEqual([{ n: 1 }]);
  });

  test('one object that is changed and yielded again gives different items', async () => {
    const { items } = await outputOf(function* () {
      const item = { n: 0 };
      for (; item.n < 2; item.n++) yield item;
    });
    expect(items).toEqual([{ n: 0 }, { n: 1 }]);
  });

  test('followAll leaves out what is not HTTP, and repeats', async () => {
    const { requests } = await outputOf((from) => from.followAll('a'));
    expect(requests).toMatchObject([{ url: 'https://a.example/dir/x', depth: 1, referrer: blank.url }]);
  });

  test.each([
    ['a string', () => 'text', /not a string/],
    [
      'a wrong name',
      (from) => from.follow('x', { callback: 'artcle' }),
      /no callback "artcle". Did you mean "article"/,
    ],
    ['a closure as callback', (from) => from.follow('x', { callback() {} }), /"callback" must be a string/],
    ['data that is not JSON', (from) => from.follow('x', { data: { at: [new Date()] } }), /data.at\[0\] is a Date/],
    ['a misspelt option', (from) => from.follow('x', { priorty: 1 }), /Did you mean "priority"/],
    ['a missing link', (from) => from.follow(from.css('.next').attr('href')), /was given undefined/],
    ['a missing form', (from) => from.submit('#login'), /nothing matches "#login"/],
  ])('%s is a clear error', async (_, parse, message) => {
    await expect(outputOf(parse, { callbacks: { article() {} } })).rejects.toThrow(message);
  });
});

test('options are checked at once', async () => {
  expect(() => defineSpider({ startUrls: 'https://a.example/' })).toThrow(/"startUrls" must be a list/);
  expect(() => defineSpider({ rules: [{ callback: 'nope' }] })).toThrow(/no callback "nope"/);
  expect(() => defineSpider({ rules: [{ restrictCss: 'a[' }] })).toThrow(/a\[/);
  expect(() => defineSpider({ settings: { perHots: 1 } })).toThrow(/Did you mean "perHost"/);
  await expect(run([], { maxPages: -1 })).rejects.toThrow(/"maxPages" must be a whole number from 1/);
});

test("the caller's options beat the spider's settings, header by header", async () => {
  const site = await serve(tree(20));
  const settings = { maxPages: 2, headers: { 'X-A': 'spider', 'X-B': 'spider' } };
  const { stats } = await crawled(titles(site.url('/0'), { settings }), { maxPages: 3, headers: { 'x-b': 'caller' } });
  expect(stats.pages).toBe(3);
  expect(site.hits('/0')[0].headers).toMatchObject({ 'x-a': 'spider', 'x-b': 'caller' });
});

test("json and form bodies, the form in the page's charset", async () => {
  const site = await serve({
    '/': send(
      200,
      { 'content-type': 'text/html; charset=gbk' },
      '<form method=post action=/sent><input type=hidden name=t value=1></form>',
    ),
    '*': page('x'),
  });
  const parse = (from) =>
    from.depth > 0
      ? []
      : [
          from.follow('/json', { json: { q: '中' } }),
          from.follow('/get', { method: 'get', form: { q: '中' } }),
          from.submit('form', { q: '中' }),
        ];
  await crawled(defineSpider({ startUrls: [site.url()], parse }));
  expect(
    inOrder(site.log.slice(2).map(({ method, target, body }) => `${method} ${target} ${body.toString()}`)),
  ).toEqual(['GET /get?q=%D6%D0 ', 'POST /json {"q":"中"}', 'POST /sent t=1&q=%D6%D0']);
});

describe('failures', () => {
  test('an errback gets what failed for good, with its data, and can go on', async () => {
    const site = await serve({ '/down': send(503, {}, 'back soon'), '/mirror': page('mirror') });
    const spider = defineSpider({
      startUrls: [request(site.url('/down'), { errback: 'failed', data: { id: 7 } })],
      parse: (from) => ({ title: from.text('title') }),
      callbacks: {
        failed: (from, error) => [
          { code: error.code, status: from.status, id: from.data.id, body: from.html },
          from.follow('/mirror'),
        ],
      },
    });
    const { items, stats } = await crawled(spider, { retries: 1 });
    expect(items).toEqual([{ code: 'http-503', status: 503, id: 7, body: 'back soon' }, { title: 'mirror' }]);
    expect(stats).toMatchObject({ failed: 1, retries: 1, statuses: { 503: 2, 200: 1 } });
  });

  test('acceptStatus lets another status reach the callback', async () => {
    const site = await serve({});
    const { items } = await crawled(
      defineSpider({ startUrls: [request(site.url(), { acceptStatus: 404 })], parse: ({ status }) => ({ status }) }),
    );
    expect(items).toEqual([{ status: 404 }]);
  });

  test('retry() discards what was yielded, and gives up after the retries', async () => {
    const site = await serve({ '/once': inTurn(page('captcha'), page('fine')), '/always': page('captcha') });
    function* parse(from) {
      yield { title: from.text('title') };
      if (from.text('title') === 'captcha') yield from.retry('a captcha');
    }
    const { titles: found, failures } = await crawled(
      defineSpider({ startUrls: [site.url('/once'), site.url('/always')], parse }),
      { retries: 1 },
    );
    expect(found).toEqual(['fine']);
    expect(failures).toMatchObject([
      { url: site.url('/always'), code: 'retries-used-up', message: expect.stringContaining('a captcha') },
    ]);
  });

  test('stop() ends the crawl well, with its reason', async () => {
    const site = await serve(tree(5000));
    const { stats, error } = await crawled(
      titles(site.url('/0'), { parse: (from) => (from.url.endsWith('/9') ? from.stop('found it') : {}) }),
    );
    expect([stats.reason, error, stats.inFlight]).toEqual(['found it', undefined, 0]);
    expect(stats.queued).toBeGreaterThan(0);
  });
});

test.each([
  ['zod', z.object({ book: z.object({ price: z.coerce.number().min(1) }) })],
  [
    'valibot, asynchronously',
    v.objectAsync({ book: v.object({ price: v.pipe(v.string(), v.transform(Number), v.minValue(1)) }) }),
  ],
])('a schema (%s) converts good items and reports bad ones', async (_, schema) => {
  const site = await serve({ '/': page('x') });
  const parse = () => [{ book: { price: '5' } }, { book: { price: '0' } }];
  const { items, failures } = await crawled(defineSpider({ startUrls: [site.url()], schema, parse }));
  expect(items).toEqual([{ book: { price: 5 } }]);
  expect(failures).toMatchObject([{ kind: 'item', code: 'invalid-item', field: 'book.price', url: site.url() }]);
});

test('spider middleware sees items, requests and errors, the first being outermost', async () => {
  const stamp = (name) =>
    async function* (from, next) {
      for await (const value of next(from))
        yield value instanceof Request ? value.with({ priority: 5 }) : { ...value, by: name };
    };
  async function* rescue(from, next) {
    try {
      yield* next(from);
    } catch (error) {
      yield { rescued: error.message };
    }
  }
  function* parse() {
    yield { n: 1 };
    throw new Error('oops');
  }
  const { items, requests } = await outputOf(parse, {
    rules: [{}],
    middleware: [stamp('outer'), rescue, stamp('inner')],
  });
  expect(items).toEqual([
    { n: 1, by: 'outer' },
    { rescued: 'oops', by: 'outer' },
  ]);
  expect(requests).toMatchObject([{ priority: 5 }]);
});

describe('events', () => {
  test('come in order, and idle can add requests', async () => {
    const site = await serve({ '/': page('root', '/gone', 'http://127.0.0.2/'), '/late': page('late') });
    const seen = [];
    const on = Object.fromEntries(
      ['start', 'request', 'response', 'item', 'drop', 'failure', 'end'].map((name) => [name, () => seen.push(name)]),
    );
    const spider = titles(site.url(), { on: { idle: async (crawl) => crawl.add(site.url('/late')) } });
    expect((await crawled(spider, { on })).titles).toEqual(['root', 'late']);
    expect(seen.join(' ')).toBe('start request response item drop request response failure request response item end');
  });

  test('a listener that throws ends the crawl', async () => {
    const site = await serve(tree(50));
    const { error } = await crawled(titles(site.url('/0')), { on: { item: () => Promise.reject(new Error('oops')) } });
    expect(error.message).toBe('the "item" listener threw: oops');
  });
});

describe('sitemaps', () => {
  const listing = (root, entry, rows) =>
    `<${root}>${rows.map(([url, date]) => `<${entry}><loc>${url}</loc>${date ? `<lastmod>${date}</lastmod>` : ''}</${entry}>`).join('')}</${root}>`;

  test('an index is filtered by name and by date, and rules choose the callbacks', async () => {
    const site = await serve({ '*': (asked) => page(asked.url) });
    site.routes['/index.xml'] = listing('sitemapindex', 'sitemap', [
      [site.url('/posts.xml.gz')],
      [site.url('/tags.xml')],
    ]);
    const rows = [
      [site.url('/post/new'), '2026-05-01'],
      [site.url('/post/old'), '2020-01-01'],
      [site.url('/post/undated')],
      [site.url('/about')],
    ];
    site.routes['/posts.xml.gz'] = send(200, {}, gzipSync(listing('urlset', 'url', rows)));
    const { titles: found, stats } = await crawled(
      defineSpider({
        sitemapUrls: [site.url('/index.xml')],
        sitemap: { follow: /posts/, since: '2026-01-01', rules: [{ allow: /\/post\//, callback: 'post' }] },
        callbacks: { post: (from) => ({ title: from.text('title') }) },
      }),
    );
    expect([inOrder(found), stats.pages, site.hits('/tags.xml')]).toEqual([['/post/new', '/post/undated'], 2, []]);
  });

  test('without a robots.txt, /sitemap.xml is read, all 50,000 entries of it', async () => {
    const site = await serve({ '*': page('x') });
    site.routes['/sitemap.xml'] = listing(
      'urlset',
      'url',
      numbers(50_000).map((n) => [site.url(`/${n}`)]),
    );
    const { stats } = await crawled(titles(site.url(), { sitemap: { discover: true } }), { maxPages: 10 });
    expect(stats.pages + stats.queued).toBe(50_001);
  });

  test("without rules of their own, entries go by the spider's rules, and else to parse", async () => {
    const site = await serve({ '*': page('x') });
    site.routes['/map.xml'] = listing('urlset', 'url', [[site.url('/post/1')], [site.url('/about')]]);
    const spider = defineSpider({
      sitemapUrls: [site.url('/map.xml')],
      rules: [{ allow: /post/, callback: 'post' }],
      parse: () => ({ title: 'other' }),
      callbacks: { post: () => ({ title: 'post' }) },
    });
    expect(inOrder((await crawled(spider)).titles)).toEqual(['other', 'post']);
  });

  test('a missing one that redirects home does not cost the home page', async () => {
    const site = await serve({ '/start': page('start', '/'), '/sitemap.xml': redirect('/'), '/': page('home') });
    expect((await crawled(titles(site.url('/start'), { sitemap: { discover: true } }))).titles).toEqual([
      'start',
      'home',
    ]);
  });
});

test('fetchPage gives a page of any status', async () => {
  const site = await serve({ '/': send(404, { 'content-type': 'text/html' }, '<h1>Gone</h1>') });
  const gone = await fetchPage(site.url());
  expect([gone.status, gone.text('h1')]).toEqual([404, 'Gone']);
});

test('toJson writes what it can, and names the field that it cannot', () => {
  expect(toJson({ a: new Set([1]), b: new Map([['k', new Date(0)]]), c: undefined, d: new URL('http://a/') })).toBe(
    '{"a":[1],"b":{"k":"1970-01-01T00:00:00.000Z"},"d":"http://a/"}',
  );
  const loop = { list: [] };
  loop.list.push(loop);
  expect(() => toJson(loop)).toThrow('the field "list[0]" is circular');
  for (const value of [Number.NaN, 1n, () => {}, Promise.resolve()])
    expect(() => toJson({ a: { value } })).toThrow('"a.value"');
});

test('a page that is queried again for every row gives the same results, in lists of their own', async () => {
  const site = await serve({ '/': `<title>Shop</title><a href=/x>x</a><table>${'<tr><td>a'.repeat(100)}` });
  const parse = (from) =>
    from.css('tr').map(() => ({
      seen: [from.text('title'), from.xpath('title').get('none'), from.urls('a')[0], from.css('td').splice(1).length],
    }));
  const { items } = await crawled(defineSpider({ startUrls: [site.url()], parse }));
  expect(items).toEqual(Array.from({ length: 100 }, () => ({ seen: ['Shop', 'none', site.url('/x'), 99] })));
});
