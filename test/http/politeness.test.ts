import http from 'node:http';
import { describe, expect, test, vi } from 'vitest';
import { retryAfterMs } from '#src/http/hosts/retry-after';
import { Throttle } from '#src/http/hosts/throttle';
import { Recent } from '#src/model/recent';
import { after, inTurn, redirect, send, serve } from '../support/site.js';
import { listen, open } from './support.js';

const times = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));

/** Answers only once `count` requests are open together, and from then on after a moment. */
function barrier(count: number) {
  let release: (reply: unknown) => void;
  const opened = new Promise((resolve) => (release = resolve));
  return () => (--count === 0 && release(after(20, 'page')), opened);
}

describe('the host table', () => {
  test.each([2, 20])('pages, hops and media together keep to a perHost of %i, and use it', async (perHost) => {
    const site = await serve({ '/hop': redirect('/page'), '/page': barrier(perHost) });
    const web = open(site.origin, { perHost, throttle: false });
    await Promise.all(times(perHost * 3, (index) => web.fetch('/hop', { source: index % 2 ? 'media' : 'follow' })));
    expect(site.mostAtOnce).toBe(perHost);
  });

  test('concurrency holds over all hosts', async () => {
    let [busy, most] = [0, 0];
    const counted = () => ((most = Math.max(most, ++busy)), after(30, () => (busy--, 'page')));
    const sites = await Promise.all(times(4, () => serve({ '*': counted })));
    const web = open(sites[0].origin, { concurrency: 3, obeyRobots: false });
    await Promise.all(sites.flatMap((site) => times(4, () => web.fetch(site.url()))));
    expect(most).toBeLessThanOrEqual(3);
  });

  test.each([
    ['delayMs', { delayMs: 100 }, ''],
    ['Crawl-delay', {}, 'User-agent: *\nCrawl-delay: 0.1'],
  ])('%s spaces every hop', async (_name, options, robots) => {
    const site = await serve({ '/robots.txt': robots, '/': redirect('/page'), '/page': 'page' });
    const web = open(site.origin, options);
    const began = Date.now();
    await Promise.all([web.fetch(), web.fetch()]);
    expect(site.log.slice(1).map(({ at }, index) => at - began >= index * 99)).toEqual([true, true, true, true]);
  });

  test('Retry-After pauses the whole host, and no other', async () => {
    const [site, other] = [await serve({ '/': send(429, { 'retry-after': '1' }), '/b': 'b' }), await serve({})];
    const web = open(site.origin);
    expect((await web.failure()).retryInMs).toBeGreaterThanOrEqual(1000);
    expect([web.pace().pauseMs > 0, web.hosts.paceOf(new URL(other.origin).host).pauseMs]).toEqual([true, 0]);
    await web.fetch('/b');
    expect(site.hits('/b')[0].at - site.hits('/')[0].at).toBeGreaterThanOrEqual(999);
  });

  test('a Retry-After of days is not waited for, and nothing more is sent', async () => {
    const site = await serve({ '/': send(503, { 'retry-after': '999999' }) });
    const web = open(site.origin);
    expect([(await web.fetch()).status, (await web.failure('/next')).code]).toEqual([503, 'retry-after']);
    expect(site.targets()).toEqual(['/']);
  });

  test.each([
    ['120', 120_000],
    ['Sun, 06 Nov 1994 08:49:39 GMT', 2000],
    ['Sun Nov  6 08:49:39 1994', 2000],
    ['Sat, 05 Nov 1994 08:49:39 GMT', 0],
    ['soon', 0],
    ['-5', 0],
  ])('Retry-After: %s', (value, ms) => {
    expect(
      retryAfterMs({ status: 429, headers: { 'retry-after': value, date: 'Sun, 06 Nov 1994 08:49:37 GMT' } }),
    ).toBe(ms);
  });
});

describe('the throttle', () => {
  test('a host that refuses many pages is slowed, and recovers', async () => {
    const site = await serve({ '/fine': 'page', '*': send(429) });
    const web = open(site.origin, { retries: 0 });
    for (let index = 0; index < 5; index++) await web.fetch(`/${index}`);
    expect(web.pace()).toEqual({ limit: 1, delayMs: 25, pauseMs: 0 });
    for (let index = 0; index < 40; index++) await web.fetch('/fine');
    expect(web.pace()).toEqual({ limit: 8, delayMs: 0, pauseMs: 0 });
  });

  test('one broken URL slows nothing, and nor does anything with `throttle: false`', async () => {
    const site = await serve({ '*': send(503) });
    const [web, unthrottled] = [open(site.origin, { retries: 0 }), open(site.origin, { retries: 0, throttle: false })];
    for (let index = 0; index < 9; index++) await Promise.all([web.fetch(), unthrottled.fetch(`/${index}`)]);
    expect([web.pace().limit, unthrottled.pace().limit]).toEqual([8, 8]);
  });

  test('latency counts when we wait for the host, and not when we are busy ourselves', async () => {
    const block = () => (Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 600), 'page');
    const site = await serve({ '/': 'page', '/busy': inTurn(block, 'page'), '/slow': after(1200, 'page') });
    const web = open(site.origin);
    for (let index = 0; index < 20; index++) await Promise.all(times(8, () => web.fetch()));
    await Promise.all(times(8, () => web.fetch('/busy')));
    expect(web.pace().limit).toBe(8);
    await Promise.all(times(8, () => web.fetch('/slow')));
    expect(web.pace().limit).toBe(4);
  });

  test('pages that are slow whatever we do get their full pace back', () => {
    const throttle = new Throttle(8);
    const limits = [...times(20, () => 10), ...times(50, () => 900)].map((ms) => {
      throttle.noteAnswer({ atLeastMs: ms, atMostMs: ms }, throttle.round);
      return throttle.limit;
    });
    expect([Math.min(...limits), limits.at(-1)]).toEqual([4, 8]);
  });
});

describe('many hosts', () => {
  test('idle sockets are bounded', async () => {
    let sockets = 0;
    const serveOne = () => {
      const server = http.createServer({ keepAliveTimeout: 0 }, (_request, response) => response.end());
      return listen(server.on('connection', (socket) => (sockets++, socket.on('close', () => sockets--))));
    };
    const web = open('http://127.0.0.1/', { concurrency: 8 });
    for (const port of await Promise.all(times(150, serveOne))) await web.fetch(`http://127.0.0.1:${port}/`);
    await vi.waitFor(() => expect(sockets).toBeLessThanOrEqual(64), 20_000);
  });

  test('what is remembered of hosts is bounded, but for what is in use', () => {
    const recent = new Recent<string>(100, { isPinned: (value) => value === 'pinned' });
    recent.set('pinned', 'pinned');
    recent.set('used', 'used');
    for (let index = 0; index < 5000; index++) recent.set(String(index), recent.get('used')!);
    expect([recent.values().length <= 202, recent.get('pinned'), recent.get('used'), recent.get('0')]).toEqual([
      true,
      'pinned',
      'used',
      undefined,
    ]);
  });
});
