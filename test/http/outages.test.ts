import { once } from 'node:events';
import http from 'node:http';
import { describe, expect, test } from 'vitest';
import { defineSpider, request } from 'crawlpipe';
import { liveLine } from '#src/cli/watch/progress';
import { command } from '../support/command.js';
import { crawled, inOrder, numbers, titles } from '../support/crawling.js';
import { hasRedis, redisJobs } from '../support/redis.js';
import { scratch } from '../support/scratch.js';
import { inTurn, page, type Reply, send, serve, tree } from '../support/site.js';
import { deadOrigin, hangUp, listen, silence } from './support.js';

/** Longer than the wait before a request's last try, with `retries: 1`. */
const OUTAGE_MS = 1200;
const FEW_TRIES = { retries: 1 };

/** Gives `trouble` for `ms`, from the request after the first `after` on. */
function awayFor(ms: number, after: number, trouble: Reply, usual: Reply) {
  const state = { seen: 0, until: 0, turnedAway: 0 };
  const reply: Reply = () => {
    if (state.seen++ === after) state.until = Date.now() + ms;
    return Date.now() < state.until && ++state.turnedAway ? trouble : usual;
  };
  return Object.assign(state, { reply });
}

function withEachStore(run: (job: () => Promise<string | undefined>) => void) {
  describe('in memory', () => run(async () => undefined));
  describe('on disk', () => run(async () => scratch()('job')));
  describe.runIf(hasRedis())('on Redis', () => run(redisJobs()));
}

withEachStore((newJob) => {
  test('an outage costs no page, and the failing site gets few requests', async () => {
    const outage = awayFor(OUTAGE_MS, 30, send(502), tree(300)['*']);
    const site = await serve({ '*': outage.reply });
    const { titles: found, error } = await crawled(titles(site.url('/0')), { ...FEW_TRIES, job: await newJob() });
    expect([inOrder(found), error, outage.turnedAway < 50]).toEqual([numbers(300), undefined, true]);
  });

  test('a long Retry-After ends the run with nothing lost or sent, and a job resumes', async () => {
    const limit = awayFor(60_000, 10, send(429, { 'retry-after': 3600 }), tree(100)['*']);
    const [site, other] = [await serve({ '*': limit.reply }), await serve(tree(50))];
    const spider = titles([site.url('/0'), other.url('/0')]);
    const job = await newJob();
    const first = await crawled(spider, { job });
    expect([first.error.code, first.items.length, first.failures]).toEqual(['retry-after', 60, []]);
    expect(limit.turnedAway).toBeLessThanOrEqual(8);
    limit.until = 0;
    if (job) expect((await crawled(spider, { job })).items).toHaveLength(90);
  });
});

test.each([
  ['503', send(503)],
  ['429', send(429)],
  ['429 with a short Retry-After', send(429, { 'retry-after': '0.2' })],
  ['dropped connections', hangUp],
])('a chain of pages outlasts %s', async (_name, trouble) => {
  const site = await serve({ '*': awayFor(OUTAGE_MS, 3, trouble, tree(8, 1)['*']).reply });
  expect((await crawled(titles(site.url('/0')), FEW_TRIES)).titles).toEqual(numbers(8));
});

test('a page that meets a rate limit on each of its tries gets some more', async () => {
  const site = await serve({
    '/': page('home', '/a', '/b'),
    '/a': inTurn(send(429), send(429), page('a')),
    '/b': inTurn(send(429), page('b')),
  });
  expect(inOrder((await crawled(titles(site.url()), FEW_TRIES)).titles)).toEqual(['a', 'b', 'home']);
});

test('nothing is lost while robots.txt cannot be read', async () => {
  const site = await serve({ ...tree(20), '/robots.txt': awayFor(OUTAGE_MS, 0, send(503), send(404)).reply });
  expect(inOrder((await crawled(titles(site.url('/0')), FEW_TRIES)).titles)).toEqual(numbers(20));
});

test("an item's downloads wait for their host", async () => {
  const files = await serve({ '*': awayFor(OUTAGE_MS, 3, send(502), 'file').reply });
  const site = await serve(tree(20));
  const itemStages = [({ title }, context) => context.download(files.url(`/${title}`)).then(() => true)];
  expect(inOrder((await crawled(titles(site.url('/0')), { ...FEW_TRIES, itemStages })).titles)).toEqual(numbers(20));
});

test('a POST goes again if it was refused a connection or answered 429, and not after a 500', async () => {
  const posts: string[] = [];
  let homes = 0;
  const statuses = { '/busy': [429], '/broken': [500] };
  const server = http.createServer(({ url, method }, response) => {
    if (method === 'POST') posts.push(url!);
    if (url === '/' && homes++ === 0) {
      server.close();
      setTimeout(() => server.listen(port, '127.0.0.1'), OUTAGE_MS);
    }
    response.writeHead(statuses[url!]?.pop() ?? 200, { connection: 'close' }).end('ok');
  });
  const port = await listen(server);
  const origin = `http://127.0.0.1:${port}`;
  const post = (path: string, callback: string) => request(origin + path, { method: 'POST', callback });
  const spider = defineSpider({
    startUrls: [origin],
    parse: () => post('/late', 'more'),
    callbacks: { more: () => [post('/busy', 'none'), post('/broken', 'none')], none() {} },
  });
  const { failures } = await crawled(spider, FEW_TRIES);
  expect([posts.toSorted(), failures.map(({ code }) => code)]).toEqual([
    ['/broken', '/busy', '/busy', '/late'],
    ['http-500'],
  ]);
});

test('broken pages on a healthy site are no outage', async () => {
  const broken = Object.fromEntries(numbers(20).map((number) => [`/${Number(number) + 60}`, send(500)]));
  const site = await serve({ ...tree(100), ...broken });
  const { stats } = await crawled(titles(site.url('/0')), FEW_TRIES);
  expect([stats.pages, stats.failures, stats.counts.outages]).toEqual([80, { 'http-500': 20 }, undefined]);
});

describe('a host whose one good page still answers', () => {
  const HANGS = { ...FEW_TRIES, timeoutMs: 400, throttle: false };

  test('is waited for while the others give errors', async () => {
    const site = await serve({
      '/': page('home', ...numbers(100)),
      '*': awayFor(OUTAGE_MS, 0, send(502), 'back').reply,
    });
    const { stats } = await crawled(titles(site.url()), { ...FEW_TRIES, throttle: false });
    expect([stats.pages, stats.failed]).toEqual([101, 0]);
  });

  test('has its pages tried after all, if those errors go on', async () => {
    const broken = Object.fromEntries(numbers(80).map((number) => [`/${number}`, send(500)]));
    const site = await serve({ '/': page('home', ...numbers(100)), ...broken, '*': 'fine' });
    const { stats } = await crawled(titles(site.url()), { ...FEW_TRIES, outageMs: 500 });
    expect([stats.pages, stats.failures]).toEqual([21, { 'http-500': 80 }]);
  });

  test('is given up if the others hang', async () => {
    const site = await serve({ '/': page('home', ...numbers(200)), '*': silence });
    const { stats } = await crawled(titles(site.url()), { ...HANGS, outageMs: 500 });
    expect([stats.failed, site.log.length < 60]).toEqual([200, true]);
  });

  test('is waited for while they hang', async () => {
    const site = await serve({ '/': page('home', ...numbers(16)), '*': awayFor(2500, 0, silence, 'back').reply });
    const { stats } = await crawled(titles(site.url()), HANGS);
    expect([stats.pages, stats.failed]).toEqual([17, 0]);
  });

  test('is not given up while pages behind those that hang work', async () => {
    const hanging = Object.fromEntries(numbers(24).map((number) => [`/${number}`, silence]));
    const site = await serve({ '/': page('home', ...numbers(32)), ...hanging, '*': 'fine' });
    const { stats } = await crawled(titles(site.url()), { ...HANGS, maxPages: 9, perHost: 12 });
    expect(stats.pages).toBe(9);
  });
});

test('past --outage-ms the rest fail unsent, and --retry-failed gets them', async () => {
  const outage = awayFor(60_000, 1, send(502), page('back'));
  const site = await serve({
    '/': () => (outage.seen++ ? send(502) : page('home', ...numbers(200))),
    '*': outage.reply,
  });
  const crawl = (...flags: string[]) => command(['crawl', site.url(), '--job', job, '--outage-ms', '500', ...flags]);
  const job = scratch()('job');
  const first = await crawl();
  expect([first.code, first.stderr, outage.turnedAway < 50]).toEqual([1, expect.stringContaining('host-down'), true]);
  outage.until = 0;
  const second = await crawl('--retry-failed');
  expect([second.code, second.stdout.match(/back/g).length]).toEqual([0, 200]);
});

test('nothing is waited for with a host that never answered, or with retries: 0', async () => {
  const dead = await deadOrigin();
  const site = await serve({ '/': inTurn(page('home', '/a'), send(502)), '/a': send(502) });
  const runs = [await crawled(titles(dead), FEW_TRIES), await crawled(titles(site.url()), { retries: 0 })];
  expect(runs.map(({ stats }) => stats.failures)).toEqual([{ 'connection-refused': 1 }, { 'http-502': 1 }]);
});

test('silent hosts do not keep the slots from a healthy one', async () => {
  const silent = await serve({ '*': silence });
  const healthy = await serve({ '/': page('healthy') });
  const spider = defineSpider({
    startUrls: numbers(128).map((number) => request(silent.url(`/${number}`), { priority: 1 })),
    parse: () => ({}),
  });
  const stop = new AbortController();
  const on = { start: (crawl) => void setTimeout(() => crawl.add(healthy.url()), 500), item: () => stop.abort() };
  const crawling = crawled(spider, { perHost: 128, obeyRobots: false, signal: stop.signal, on });
  await once(stop.signal, 'abort');
  expect([(await crawling).failures, healthy.targets(), silent.log.length]).toEqual([[], ['/'], 128]);
});

test('the progress line names the host that is waited for', () => {
  const pausedHosts = [{ host: 'a.example', reason: 'http-502', forMs: 1000 }];
  const stats = { pages: 1, items: 1, queued: 9, failed: 0, elapsedMs: 5000, pausedHosts };
  expect(liveLine(stats, 0, {}, 80)).toContain('waiting for a.example (http-502)');
});
