import { writeFileSync } from 'node:fs';
import http from 'node:http';
import { expect, test } from 'vitest';
import { defineSpider } from 'crawlpipe';
import { listen } from '../http/support.js';
import { command, parseLines } from '../support/command.js';
import { crawled, inOrder, numbers, titles } from '../support/crawling.js';
import { scratch } from '../support/scratch.js';
import { inTurn, page, redirect, send, serve, tree } from '../support/site.js';

const blocked = (refusal) => refusal.text('title') === 'wait';
const userOf = ({ headers }) => /user=(\w+)/.exec(headers.cookie ?? '')?.[1];
const logIn = ({ url }) => send(200, { 'set-cookie': `user=${url.split('=')[1]}` });

test('accounts that are told to wait give every page, at no cost in tries and with one login a refusal', async () => {
  const pages = tree(60)['*'];
  const quotas = new Map(['ann', 'bob', 'cy'].map((name) => [name, { left: 15, until: 0 }]));
  const site = await serve({
    '*'(request) {
      if (request.url.startsWith('/login')) return logIn(request);
      const quota = quotas.get(userOf(request));
      if (Date.now() < quota.until) return page('wait');
      if (--quota.left === 0) Object.assign(quota, { left: 1000, until: Date.now() + 1500 });
      return pages(request);
    },
  });
  const setup = ({ fetch, account }) => fetch(site.url(`/login?as=${account.name}`));
  const accounts = [...quotas.keys()].map((name) => ({ name }));
  const { titles: found, stats } = await crawled(titles(site.url('/0'), { accounts, setup, blocked }), { retries: 0 });
  expect(inOrder(found)).toEqual(numbers(60));
  expect(Math.max(...accounts.map(({ name }) => site.hits(`/login?as=${name}`).length))).toBe(2);
  expect([stats.retries, stats.counts['blocked/pages'] > 0]).toEqual([0, true]);
});

test.each([
  ['a redirect to the form', redirect('/form')],
  ['a 401', send(401, { 'content-type': 'text/html' }, page('wait'))],
])('a login that expires with %s is made again once, past the cache', async (_name, refusal) => {
  const pages = tree(40)['*'];
  let [session, served] = [0, 0];
  const site = await serve({
    '/login': () => send(200, { 'set-cookie': `user=${++session}` }),
    '/form': page('wait'),
    '*': (request) => (userOf(request) === '1' && served++ >= 10 ? refusal : pages(request)),
  });
  const spider = titles(site.url('/0'), { setup: ({ fetch }) => fetch(site.url('/login')), blocked });
  const { titles: found } = await crawled(spider, { cache: scratch()() });
  expect([inOrder(found), session]).toEqual([numbers(40), 2]);
});

test('a page that is always refused fails alone, and reaches its errback', async () => {
  const site = await serve({ '/': page('home'), '/secret': page('wait') });
  const spider = defineSpider({
    startUrls: [site.url()],
    blocked,
    parse: (home) => home.follow('/secret', { errback: 'failed', retries: 1 }),
    callbacks: { failed: (_page, error) => ({ title: error.code }) },
  });
  expect((await crawled(spider)).titles).toEqual(['blocked']);
  expect(site.hits('/secret')).toHaveLength(3);
});

test('a host that refuses everything is given up after outageMs, and gets few requests', async () => {
  const site = await serve({ '/': page('home', ...numbers(100)), '*': page('wait') });
  const { titles: found, stats } = await crawled(titles(site.url(), { blocked }), { outageMs: 500 });
  expect([found, stats.failures, site.log.length < 30]).toEqual([['home'], { blocked: 100 }, true]);
});

test("an account keeps to its proxy, for its login, its forms and its items' downloads", async () => {
  const seen = new Set<string>();
  const form = `${page('form')}<form method=post action=/sent></form>`;
  const proxies = await Promise.all(
    ['one', 'two'].map(async (name) => {
      const proxy = http.createServer((request, response) => {
        const { pathname, search } = new URL(request.url!);
        if (pathname === '/login') return logIn(request)(request, response);
        if (pathname !== '/robots.txt') seen.add(`${name} ${userOf(request)}`);
        if (search) seen.add(`made by ${search.slice(1) === userOf(request) ? 'the same' : 'another'}`);
        response
          .setHeader('content-type', 'text/html')
          .end(form.replace('/sent', `/sent${pathname}?${userOf(request)}`));
      });
      return `http://127.0.0.1:${await listen(proxy)}`;
    }),
  );
  const spider = defineSpider({
    accounts: ['ann', 'bob'],
    startUrls: numbers(12).map((number) => `http://shop.test/${number}`),
    setup: ({ fetch, account }) => fetch(`http://shop.test/login?as=${account}`),
    parse: (one) => [{ user: userOf(one.response.request) }, one.submit('form', {}, { callback: 'sent' })],
    callbacks: { sent() {} },
  });
  const itemStages = [({ user }, context) => context.download(`http://shop.test/file?${user}`).then(() => true)];
  await crawled(spider, { proxy: proxies, itemStages });
  expect([...seen].toSorted()).toEqual(['made by the same', 'one ann', 'two bob']);
});

test('a failed first login ends the crawl and names the account, and a throw of blocked() fails its page', async () => {
  const site = await serve({ '/': 'home' });
  const setup = ({ fetch, account }) => fetch(site.url(account));
  const { error } = await crawled(titles(site.url(), { accounts: ['/', '/missing'], setup }));
  expect(error).toMatchObject({ code: 'setup-failed', message: expect.stringContaining('for account 2') });
  const { failures } = await crawled(titles(site.url(), { blocked: () => Promise.reject(new Error('slip')) }));
  expect(failures).toMatchObject([{ code: 'callback-threw', message: 'blocked() threw: slip' }]);
});

test('the command honours blocked() with --parallel and a job', async () => {
  const site = await serve({ '/': inTurn(page('wait'), page('home')) });
  const path = scratch();
  const spider = `export default { startUrls: ['${site.url()}'], blocked: ${String(blocked)}, parse: (page) => ({ title: page.text('title') }) }`;
  writeFileSync(path('spider.mjs'), spider);
  const { stdout } = await command(['crawl', path('spider.mjs'), '--parallel', '--job', path('job')]);
  expect(parseLines(stdout)).toEqual([{ title: 'home' }]);
});
