import { cpSync, readdirSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { inTurn, redirect, send, serve } from '../support/site.js';
import { open } from './support.js';

test('a replay needs no traffic and keeps no delay', async () => {
  const site = await serve({
    '/': ({ headers }) =>
      headers.cookie
        ? send(200, { 'content-encoding': 'gzip', 'cache-control': 'no-store' }, gzipSync('in'))
        : redirect('/gate'),
    '/gate': send(302, { location: '/', 'set-cookie': 'pass=1' }),
    '/find': (_request, _response, turn) => `result ${turn}`,
  });
  const cache = scratch()('cache');
  const crawl = async (web) => [
    await web.text(),
    (await web.fetch('/missing')).status,
    await web.text('/find', { method: 'POST', body: Buffer.from('a') }),
    await web.text('/find', { method: 'POST', body: Buffer.from('b') }),
  ];
  expect(await crawl(open(site.origin, { cache }))).toEqual(['in', 404, 'result 0', 'result 1']);
  site.log.length = 0;
  const again = open(site.origin, { cache, delayMs: 60_000 });
  expect(await crawl(again)).toEqual(['in', 404, 'result 0', 'result 1']);
  expect([site.log, again.pace().delayMs, again.counts['cache/hits']]).toEqual([[], 0, 5]);
});

test('passing failures, retries, other jars and saved files go to the network', async () => {
  const site = await serve({ '/': inTurn(send(500), 'ban', 'page', 'other jar', 'file') });
  const path = scratch();
  const web = open(site.origin, { cache: path('cache') });
  await web.failure();
  expect([await web.text(), await web.text('/', { attempt: 1 }), await web.text()]).toEqual(['ban', 'page', 'page']);
  expect(await web.text('/', { jar: 'b' })).toBe('other jar');
  await web.fetch('/', { saveTo: path('file') });
  expect(site.hits('/')).toHaveLength(5);
});

test('revalidation follows freshness, validators, no-store and Vary', async () => {
  const unless = (header: string, headers: object) => (request, _response, turn) =>
    request.headers[header] ? send(304, { 'x-turn': turn }) : send(200, { ...headers, 'x-turn': turn }, 'body');
  const site = await serve({
    '/fresh': send(200, { 'cache-control': 'private, max-age=600', 'set-cookie': 'a=1' }, 'body'),
    '/aged': send(200, { 'cache-control': 'max-age=600', age: '700' }, 'body'),
    '/etag': unless('if-none-match', { etag: '"1"' }),
    '/dated': unless('if-modified-since', { 'last-modified': 'Sat, 01 Jan 2000 00:00:00 GMT' }),
    '/secret': send(200, { 'cache-control': 'no-store, max-age=600' }, 'body'),
    '/changes': inTurn(send(200, { etag: '"1"' }, 'old'), send(200, { etag: '"2"' }, 'body')),
    '/varies': send(200, { 'cache-control': 'max-age=600', vary: 'X-Run' }, 'body'),
  });
  const cache = { dir: scratch()(), policy: 'revalidate' };
  const urls = Object.keys(site.routes);
  const crawl = (web) => Promise.all(urls.map((url) => web.fetch(url)));
  await crawl(open(site.origin, { cache, headers: { 'x-run': '1' } }));
  const web = open(site.origin, { cache, headers: { 'x-run': '2' } });
  const responses = await crawl(web);
  expect(new Set(responses.map(({ status, body }) => `${status} ${body}`))).toEqual(new Set(['200 body']));
  expect(urls.map((url) => site.hits(url).length)).toEqual([1, 2, 2, 2, 2, 2, 2]);
  expect([responses[0].headers['set-cookie'], responses[2].headers['x-turn']]).toEqual([undefined, '1']);
  expect(web.counts['cache/revalidated']).toBe(2);
});

test('a damaged entry is a miss, and a newer format or an unusable folder is refused', async () => {
  const site = await serve({ '/': 'a whole page' });
  const path = scratch();
  const options = { cache: path(), obeyRobots: false };
  await open(site.origin, options).fetch();
  const entry = readdirSync(path(), { recursive: true }).find((name) => name.length > 32) as string;
  truncateSync(path(entry), statSync(path(entry)).size - 3);
  expect(await open(site.origin, options).text()).toBe('a whole page');
  writeFileSync(path('crawlpipe-cache-format'), '2\n');
  expect((await open(site.origin, options).failure()).message).toContain('newer crawlpipe');
  expect(await open(site.origin, { cache: path(entry) }).failure()).toMatchObject({ code: 'cache' });
});

test.each([
  [{ 'cache-control': 'Max-Age=600' }, 1],
  [{ 'cache-control': 'No-Store, max-age=600' }, 2],
  [{ 'cache-control': 'NO-CACHE, max-age=600' }, 2],
  [{ 'cache-control': 'max-age=600', vary: 'Accept, *' }, 2],
  [{ 'cache-control': 'max-age=600', date: new Date(Date.now() - 700_000).toUTCString() }, 2],
  [{ expires: '3600' }, 2],
  [{ expires: new Date(Date.now() + 700_000).toUTCString() }, 1],
])('two fetches of a page with %j take %i requests', async (headers, requests) => {
  const site = await serve({ '/': send(200, headers) });
  const web = open(site.origin, { cache: { dir: scratch()('cache'), policy: 'revalidate' } });
  await web.fetch();
  await web.fetch();
  expect(site.hits('/')).toHaveLength(requests);
});

test('a POST outdates its own URL and the one that it redirects to', async () => {
  const counter = (_request, _response, turn) => send(200, { 'cache-control': 'max-age=600' }, `turn ${turn}`);
  const site = await serve({ '*': counter, '/add': redirect('/cart', 303) });
  const web = open(site.origin, { cache: { dir: scratch()('cache'), policy: 'revalidate' } });
  for (const url of ['/cart', '/form', '/other']) await web.fetch(url);
  expect(await web.text('/add', { method: 'POST' })).toBe('turn 1');
  await web.fetch('/form', { method: 'POST' });
  expect([await web.text('/form'), await web.text('/other')]).toEqual(['turn 2', 'turn 0']);
});

describe.each(['replay', 'revalidate'])('with the policy %s', (policy) => {
  const fresh = { 'cache-control': 'max-age=600' };

  test('no user is given the page, or the refusal, of another', async () => {
    const site = await serve({
      '/': ({ headers }) => {
        const user = headers.authorization ?? headers.cookie ?? headers['x-api-key'];
        return send(user ? 200 : 401, fresh, user);
      },
    });
    const cache = { dir: scratch()(), policy };
    const users = [
      {},
      ...['authorization', 'cookie', 'x-api-key'].flatMap((name) => ['a=1', 'a=2'].map((value) => ({ [name]: value }))),
    ];
    for (const _ of ['first run', 'second run'])
      for (const headers of users)
        expect(await open(site.origin, { cache, headers }).text()).toBe(Object.values(headers)[0] ?? '');
    expect(site.hits('/').length).toBeLessThanOrEqual(users.length + 1);
    expect(await open(site.origin.replace('//', '//ann:x@'), { cache }).text()).toBe(`Basic ${btoa('ann:x')}`);
  });

  test.each(['setup', 'follow'])(
    'a login from %s has its own entries, whatever its cookies and tokens',
    async (source) => {
      let [user, turn] = ['', 0];
      // The session's cookie is the same for all, and another changes with every answer.
      const cookies = () => ({ 'set-cookie': ['sid=1', `seen=${turn++}`] });
      const site = await serve({
        '/login': () => send(200, cookies(), (user = /user=(\w+)/.exec(site.log.at(-1).body.toString())[1])),
        '*': () => send(200, { ...fresh, ...cookies() }, user),
      });
      const cache = { dir: scratch()(), policy };
      async function pagesOf(name: string, urls: string[]) {
        const web = open(site.origin, { cache, middleware: [(request, next) => next(request.withHeader('x-a', '1'))] });
        await web.fetch('/login', {
          source,
          method: 'POST',
          body: Buffer.from(`csrf=${turn}&user=${name}&password=x`),
        });
        return [await web.text(urls[0]), await web.text(urls[1])];
      }
      expect(await pagesOf('ann', ['/1', '/2'])).toEqual(['ann', 'ann']);
      expect(await pagesOf('bob', ['/1', '/2'])).toEqual(['bob', 'bob']);
      expect(await pagesOf('ann', ['/2', '/1'])).toEqual(['ann', 'ann']);
      expect(site.hits('/1')).toHaveLength(2);
    },
  );
});

test('a cache of 0.1.0 serves only requests without credentials, and nothing that looks personal', async () => {
  const dir = scratch()();
  cpSync(new URL('fixtures/cache-0.1.0', import.meta.url), dir, { recursive: true });
  const options = { cache: { dir, policy: 'offline' } };
  const [nobody, bob] = [
    open('http://old.test/', options),
    open('http://old.test/', { ...options, headers: { cookie: 'sid=bob' } }),
  ];
  expect([await nobody.text('/public'), await nobody.text('/varies-public')]).toEqual(['for all', 'for all']);
  for (const [web, url] of [
    [nobody, '/private'],
    [nobody, '/varies'],
    [bob, '/public'],
    [bob, '/private'],
  ] as const)
    expect(await web.failure(url)).toMatchObject({ code: 'cache-miss' });
});

test('offline sends nothing: a miss fails for good, and a retry takes what there is', async () => {
  const site = await serve({ '*': 'page' });
  const path = scratch();
  await open(site.origin, { cache: path('cache'), obeyRobots: false }).fetch('/kept');
  const web = open(site.origin, { cache: { dir: path('cache'), policy: 'offline' } });
  expect([await web.text('/kept'), await web.text('/kept', { attempt: 1 })]).toEqual(['page', 'page']);
  for (const fields of [{}, { method: 'POST' }, { saveTo: path('file') }, { headers: { range: 'bytes=0-1' } }])
    expect(await web.failure('/other', fields)).toMatchObject({ code: 'cache-miss', retryInMs: undefined });
  expect(site.log).toHaveLength(1);
});

test('a 304 does not rewrite the entry, but renews its lifetime', async () => {
  const old = new Date(Date.now() - 700_000).toUTCString();
  const site = await serve({
    '/plain': inTurn(send(200, { etag: '"1"' }, 'body'), send(304)),
    '/aged': inTurn(send(200, { etag: '"1"', 'cache-control': 'max-age=600', date: old }, 'body'), send(304)),
  });
  const path = scratch();
  const web = open(site.origin, { cache: { dir: path(), policy: 'revalidate' }, obeyRobots: false });
  const files = () => readdirSync(path(), { recursive: true }).map((name) => statSync(path(name as string)).ino);
  const both = async () => [await web.text('/plain'), await web.text('/aged')];
  await both();
  const before = files();
  expect([await both(), await both(), files()]).toEqual([['body', 'body'], ['body', 'body'], before]);
  expect([site.hits('/plain').length, site.hits('/aged').length]).toEqual([3, 2]);
});
