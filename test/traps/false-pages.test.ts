import { expect, test } from 'vitest';
import { crawled, inOrder, numbers, titles } from '../support/crawling.js';
import { page, redirect, send, serve } from '../support/site.js';
import { crawlSite, ownText } from './support.js';

test('a bot check is a failure, and a page with a captcha or about one is a page', async () => {
  const checks = {
    '/cloudflare': '<script>window._cf_chl_opt={cType:"managed"}</script>Just a moment...',
    '/header': send(200, { 'content-type': 'text/html', 'cf-mitigated': 'challenge' }, 'wait'),
    '/imperva': '<iframe src="/_Incapsula_Resource?CWUDNSAI=9">Request unsuccessful</iframe>',
    '/alibaba': `<script>var arg1='${'A1'.repeat(20)}';</script>`,
    '/akamai':
      '<title>Access Denied</title><h1>Access Denied</h1>Reference&#32;&#35;18&#46;5c1f&#46;1790000000&#46;9be2',
    '/akamai-wait': '<iframe src="/_sec/cp_challenge/ak-challenge-4-3.htm"></iframe>',
    '/ddos-guard': '<script src="/.well-known/ddos-guard/check?context=free_splash"></script>',
    '/ddos-guard-captcha': '<script src="/.well-known/ddos-guard/ddg-captcha-page/index.js"></script>',
    '/amazon': '<form action="/errors/validateCaptcha">Type the characters</form>',
  };
  const pages = {
    '/form': `${page('form')}<form><div class=g-recaptcha></div></form><script src="https://challenges.cloudflare.com/turnstile/v0/api.js"></script>`,
    '/passed': `${page('passed')}<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>`,
    '/film': `${page('Access Denied')}Reference #18 in our catalogue`,
    '/essay': `${page('essay')}<script></script><h1>Just a moment...</h1><code>window._cf_chl_opt</code>`,
  };
  const all = { ...checks, ...pages };
  const end = await crawlSite((target) => all[target] ?? page('home', ...Object.keys(all)), '/', { retries: 0 });
  expect(inOrder(end.titles)).toEqual(['Access Denied', 'essay', 'form', 'home', 'passed']);
  expect(end.stats.failures).toEqual({ blocked: 9 });
  expect(end.failures.find(({ url }) => url.endsWith('imperva')).message).toContain('Imperva');
});

test('a bot check draws no hint to render it', async () => {
  const end = await crawlSite(() => '<div id="px-captcha"></div><script>start()</script>', '/', { retries: 0 });
  expect(end.failures.map(({ message }) => message).join()).toContain('PerimeterX');
  expect(end.warnings.join()).not.toContain('--render');
});

const LINKS = numbers(12).map((name) => `/item/${name}`);

test.each<[string, (target: string) => unknown, RegExp]>([
  ['one page', () => page('Ups'), /many links give the same page/],
  ['a page that says so', (target) => `${page('商店')}<h1>页面不存在</h1>${target}`, /give a "not found" page/],
  [
    'a redirect',
    (target) => (target.startsWith('/error') ? page('error') + ownText() : redirect(`/error?from=${target}`)),
    /redirect to the same page/,
  ],
])('warns once of many links that give %s', async (_, make, warning) => {
  const { warnings } = await crawlSite((target) => (target === '/' ? page('home', ...LINKS) : make(target)) as never);
  expect(warnings).toEqual([expect.stringMatching(warning)]);
});

test('mirrors, moved pages and essays on 404 draw no warning', async () => {
  const mirrors = numbers(12).map((name) => `/m${name}/guide.html`);
  const { warnings, stats } = await crawlSite((target) => {
    if (target === '/') return page('home', ...LINKS, ...mirrors);
    if (target.startsWith('/item')) return redirect(`/show?n=${target.slice(6)}`);
    return target.startsWith('/m') ? page('guide') : page(`Why a page not found matters, part ${target}`);
  });
  expect([warnings, stats.pages]).toEqual([[], 25]);
});

test.each(['http://login.example:40404/show', 'http://shop.example/14032/catalog-index'])(
  'a host, a port or a longer word does not make %s an error page',
  async (landing) => {
    const home = new URL('/', landing).href;
    const proxy = await serve({
      [home]: page('home', ...LINKS),
      '*': ({ url }) =>
        url.includes('?') ? page('item') + ownText() : redirect(`${landing}?n=${url.split('/').at(-1)}`),
    });
    const { warnings, stats } = await crawled(titles(home), { proxy: proxy.origin, obeyRobots: false });
    expect([warnings, stats.pages]).toEqual([[], 13]);
  },
);

test('a page that both www.NAME and NAME serve gives one item', async () => {
  const both = page('home', '/flour', 'http://mill.example/', 'http://mill.example/own');
  const proxy = await serve({
    'http://www.mill.example/': both,
    'http://mill.example/': both,
    'http://mill.example/own': page('own'),
    '*': page('flour'),
  });
  const end = await crawled(titles('http://www.mill.example/'), { proxy: proxy.origin, obeyRobots: false });
  expect([inOrder(end.titles), end.stats.dropped]).toEqual([['flour', 'home', 'own'], { 'www-twin': 1 }]);
});
