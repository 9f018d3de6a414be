import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { defineSink, defineSpider, jobStatus } from 'crawlpipe';
import { jsonl } from 'crawlpipe/pipelines';
import { expect, test } from 'vitest';
import { parseLines } from '../support/command.js';
import { crawled, inOrder, numbers, titles } from '../support/crawling.js';
import { scratch } from '../support/scratch.js';
import { inTurn, page, send, serve, tree } from '../support/site.js';

async function setUp(routes = tree(30)) {
  const site = await serve(routes);
  const path = scratch();
  const [job, out] = [path('job'), path('out.jsonl')];
  const go = (options = {}, spider = titles(site.url('/0'))) =>
    crawled(spider, { job, sinks: [jsonl(out)], ...options });
  const written = () => inOrder(parseLines(readFileSync(out, 'utf8')).map(({ title }) => title));
  return { site, job, out, go, written };
}

test('a finished job does nothing and says so, until it is started again', async () => {
  const { site, out, go, written } = await setUp();
  await go();
  const { mtimeMs } = statSync(out);
  const idle = await go();
  expect(idle.stats).toMatchObject({ reason: 'already-finished', pages: 30 });
  expect(idle.warnings.join()).toContain('--again');
  expect([statSync(out).mtimeMs, site.targets().length]).toEqual([mtimeMs, 30]);

  expect((await go({ again: true })).error.message).toMatch(/--overwrite/);
  expect((await go()).stats.reason).toBe('already-finished');
  expect((await go({ again: true, existing: 'overwrite', maxPages: 10, seen: 'urls' })).stats.pages).toBe(10);
  expect((await go({ again: true, existing: 'overwrite' })).stats).toMatchObject({ reason: 'finished', pages: 30 });
  expect(written()).toEqual(numbers(30));
  expect(site.targets()).toHaveLength(60);
});

test.each(['exact', 'urls', 'bloom', 'bitmap'])('limits count over the whole job, with the %s set', async (seen) => {
  const { site, job, go, written } = await setUp();
  expect((await go({ seen, maxPages: 7 })).stats).toMatchObject({ reason: 'max-pages', pages: 7 });
  expect((await go({ maxPages: 7 })).stats).toMatchObject({ reason: 'max-pages', pages: 7 });
  expect(site.targets()).toHaveLength(7);
  expect((await go({ maxItems: 12 })).stats).toMatchObject({ reason: 'max-items', items: 12 });
  expect(written()).toHaveLength(12);
  expect((await go()).stats).toMatchObject({ reason: 'finished', pages: 30, items: 30 });
  expect(written()).toEqual(numbers(30));
  expect(await jobStatus(job)).toMatchObject({ seen, finished: true, queued: 0 });
});

test('retryFailed fetches the failures and what lies behind them, and nothing else', async () => {
  const routes = tree(30);
  const { site, job, go, written } = await setUp({ ...routes, '/1': inTurn(send(404), routes['*']) });
  expect((await go()).stats.failed).toBe(1);
  expect(await jobStatus(job)).toMatchObject({ retryable: 1, failures: [{ url: site.url('/1'), status: 404 }] });
  const stats = { failed: 0, failures: {}, pages: 30 };
  expect(await go({ retryFailed: true })).toMatchObject({ error: undefined, stats });
  expect(written()).toEqual(numbers(30));
  expect(site.targets()).toHaveLength(31);
});

test.each([
  ['changed', (text) => text.replace('title', 'TITLE')],
  ['replaced', () => '{"mine":true}\n'.repeat(100)],
  ['shortened', (text) => text.slice(0, 20)],
])('an output that was %s is left as it is', async (_how, change) => {
  const { out, go } = await setUp();
  await go({ maxPages: 10 });
  const text = change(readFileSync(out, 'utf8'));
  writeFileSync(out, text);
  expect((await go()).error.message).toContain(out);
  expect(readFileSync(out, 'utf8')).toBe(text);
});

test('a stored request whose callback is gone gets a clear message, and is not lost', async () => {
  const { site, go, written } = await setUp(tree(5));
  const spider = (name) =>
    defineSpider({
      startUrls: [site.url('/0')],
      parse: (start) => start.followAll('a', { callback: name }),
      callbacks: { [name]: (found) => ({ title: found.text('title') }) },
    });
  await go({ maxPages: 1 }, spider('article'));
  expect((await go({}, spider('post'))).error.message).toMatch(/no callback "article"/);
  await go({}, spider('article'));
  expect(written()).toEqual(['1', '2', '3', '4']);
});

test('cookies are kept with the job', async () => {
  const login = send(200, { 'content-type': 'text/html', 'set-cookie': 'session=abc' }, page('0', '/1'));
  const { site, go } = await setUp({ '/0': login, '/1': page('1') });
  await go({ maxPages: 1 });
  await go();
  expect(site.hits('/1')[0].headers.cookie).toBe('session=abc');
});

test('start URLs are read lazily, and each is fetched once over all runs', async () => {
  const { site, go, written } = await setUp({ '*': (request) => page(request.url.slice(1)) });
  let read = 0;
  const spider = (count) =>
    titles([], {
      *startUrls() {
        for (read = 0; read < count; read++) yield site.url(`/${read}`);
      },
    });
  await go({ maxPages: 20 }, spider(Infinity));
  expect(read).toBeLessThan(3000);
  await go({ maxPages: 50 }, spider(Infinity));
  expect(written()).toEqual(numbers(50));
  expect(site.targets()).toHaveLength(50);
});

test('a failing sink stops the job, which resumes with every row once', async () => {
  const { out, go, written } = await setUp();
  const rows = new Map();
  const sinks = (room) => [
    jsonl(out),
    defineSink({
      name: 'small',
      write(batch) {
        for (const { id, item } of batch) {
          if (rows.size >= room) throw new Error('no room');
          rows.set(id, item.title);
        }
      },
    }),
  ];
  expect((await go({ sinks: sinks(12) })).error.message).toContain('no room');
  expect((await go({ sinks: sinks(Infinity) })).stats.items).toBe(30);
  expect(written()).toEqual(numbers(30));
  expect(inOrder([...rows.values()])).toEqual(numbers(30));
});
