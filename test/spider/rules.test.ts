import { defineSpider, linkExtractor, pageOf, runCallback } from 'crawlpipe';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { crawled, inOrder, titles } from '../support/crawling.js';
import { page, serve } from '../support/site.js';

const index = pageOf({
  url: 'https://a.example/',
  body: `<nav><a href=/about>About</a><a href=//cdn.b.example/x rel=nofollow>Partner</a></nav>
    <main><a href=/post/1>One</a><a href=/post/2-draft>Two</a><a href=/report.PDF?v=1>Report</a><iframe src=/frame></iframe></main>`,
});
const requestsFor = async (rules, from = index) =>
  (await runCallback(defineSpider({ rules, callbacks: { post() {} } }), from)).requests;
const short = ({ url }) => url.replace('https://a.example', '');

test.each([
  [{}, ['/about', 'https://cdn.b.example/x', '/post/1', '/post/2-draft', '/frame']],
  [{ tags: 'a', restrictCss: 'main' }, ['/post/1', '/post/2-draft']],
  [{ allow: /post/g, deny: 'draft' }, ['/post/1']],
  [{ allowDomains: 'B.example' }, ['https://cdn.b.example/x']],
  [{ denyDomains: ['b.example'], restrictCss: 'nav' }, ['/about']],
  [{ restrictXpath: '//main/a[1]', restrictCss: 'nav a:first-child' }, ['/about', '/post/1']],
  [{ restrictCss: '.nothing' }, []],
  [{ restrictText: /^T/ }, ['/post/2-draft']],
  [{ tags: 'iframe', attrs: 'src' }, ['/frame']],
  [{ allow: /report/, denyExtensions: [] }, ['/report.PDF?v=1']],
  [
    { processLinks: (links) => links.filter((link) => link.nofollow).map((link) => ({ ...link, url: '/moved' })) },
    ['/moved'],
  ],
  [
    { processRequest: (request) => (request.url.endsWith('1') ? request.with({ url: `${request.url}?print` }) : null) },
    ['/post/1?print'],
  ],
])('the rule %o', async (rule, urls) => {
  expect((await requestsFor([rule])).map(short)).toEqual(urls);
});

test('the first rule that matches takes a link', async () => {
  const requests = await requestsFor([
    { allow: /1$/, callback: 'post', errback: 'post', data: { n: 1 } },
    { allow: /post/ },
  ]);
  expect(requests).toMatchObject([{ callback: 'post', errback: 'post', data: { n: 1 } }, { callback: undefined }]);
});

test('a rule follows without a callback, and with one only when asked; start pages always are', async () => {
  const site = await serve({
    '/': page('', '/list', '/post', '/more'),
    '*': (asked) => page('', `${asked.url}/child`),
  });
  const rules = [
    { allow: /child$/, deny: /child.child/, callback: 'note' },
    { allow: /list$/ },
    { allow: /post$/, callback: 'note' },
    { allow: /more$/, callback: 'note', follow: true },
  ];
  const note = ({ url }) => ({ title: url.slice(site.origin.length) });
  const end = await crawled(defineSpider({ startUrls: [site.url()], rules, parse: note, callbacks: { note } }));
  expect(inOrder(end.titles)).toEqual(['/', '/list/child', '/more', '/more/child', '/post']);
});

test.each([{}, { allowedDomains: ['www.mill.example'] }])(
  'www.NAME stands for NAME, and not for its neighbours, with %j',
  async (options) => {
    const proxy = await serve({
      'http://www.mill.example/': page(
        'home',
        'http://mill.example/flour',
        'http://shop.mill.example/',
        'http://example/',
      ),
      '*': page('other'),
    });
    const { stats } = await crawled(titles('http://www.mill.example/'), {
      proxy: proxy.origin,
      obeyRobots: false,
      ...options,
    });
    expect(proxy.targets()).toEqual(['http://www.mill.example/', 'http://mill.example/flour']);
    expect(stats.dropped).toEqual({ scope: 2 });
  },
);

test('the link extractor works alone', () => {
  expect(linkExtractor({ restrictCss: 'nav' })(index)).toEqual([
    { url: 'https://a.example/about', text: 'About', nofollow: false },
    { url: 'https://cdn.b.example/x', text: 'Partner', nofollow: true },
  ]);
});

test('remembered links resolve as fresh ones do, whichever page they are on', async () => {
  const { LinkExtractor } = await import('#src/spider/link-extractor');
  const extractor = new LinkExtractor({});
  const href = fc.string({
    unit: fc.constantFrom('a', '/', '.', '?', '#', ' ', '\t', '\\', 'http:', 'https:', '//', '中', '%2e'),
    maxLength: 4,
  });
  const url = fc.constantFrom(
    'http://h/',
    'http://h/a/b',
    'http://h/a/c?q=/x',
    'http://h/a/c?r',
    'https://h/a/b',
    'http://i/a/b',
  );
  const isHttp = (link) => link?.protocol.startsWith('http');
  fc.assert(
    fc.property(url, href, (base, link) => {
      const expected = [URL.parse(link, base)].filter(isHttp).map((found) => found.href.split('#')[0]);
      expect(extractor.urls(pageOf({ url: base, body: `<a href="${link}"></a>` }))).toEqual(expected);
    }),
    { seed: 1, numRuns: 4000 },
  );
});
