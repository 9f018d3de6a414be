import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { crawled, numbers, recorder, titles } from '../support/crawling.js';
import { page, send, serve, tree } from '../support/site.js';

const hasPromtool = spawnSync('promtool', ['--version']).error === undefined;

/** Options that serve metrics on a free port, and a way to read them. */
function served() {
  const server = { url: '', read: async () => (await fetch(server.url)).text() };
  const logger = {
    ...recorder(),
    info: (line: string) => void (server.url = /http:\S+/.exec(line)?.[0] ?? server.url),
  };
  return { server, options: { metrics: 0, logger } };
}

/** The metrics of a crawl with a dead link, odd names and a great many of them, as it ends. */
async function lastMetrics() {
  const site = await serve({ '/': page('home', '/a', '/gone'), '/a': page('a'), '/gone': send(404) });
  const spider = titles(site.url(), {
    name: 'my "shop"\\\n店',
    parse(seen) {
      for (const number of numbers(80)) seen.count(`n${number}`);
      const many = Object.fromEntries(numbers(80).map((number) => [`f${number}`, 1]));
      return { title: seen.text('title'), price: seen.url.endsWith('/a') ? 5 : null, ...many };
    },
  });
  const { server, options } = served();
  let text = '';
  await crawled(spider, { ...options, on: { idle: async () => (text = await server.read()) } });
  return { text, server };
}

test('the counts, the queue, latencies and field fill are served, with few labels, until the crawl ends', async () => {
  const { text, server } = await lastMetrics();
  const lines = text.replaceAll(String.raw`spider="my \"shop\"\\\n店"`, 'S').split('\n');
  expect(lines).toEqual(
    expect.arrayContaining([
      'crawlpipe_pages_total{S} 2',
      'crawlpipe_items_total{S} 2',
      'crawlpipe_failures_total{S,code="http-404"} 1',
      'crawlpipe_queued_requests{S} 0',
      'crawlpipe_paused_hosts{S} 0',
      'crawlpipe_field_filled_ratio{S,field="price"} 0.5',
      'crawlpipe_response_seconds_bucket{S,le="+Inf"} 3',
      'crawlpipe_events_total{S,name="other"} 60',
    ]),
  );
  expect(lines.filter((line) => line.startsWith('crawlpipe_field_filled_ratio'))).toHaveLength(50);
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  await expect(server.read()).rejects.toThrow('fetch failed');
});

test.skipIf(!hasPromtool && !process.env.CI)("promtool (Debian's prometheus package) finds no fault", async () => {
  const { text } = await lastMetrics();
  const checked = spawnSync('promtool', ['check', 'metrics'], { input: text, encoding: 'utf8' });
  expect(checked).toMatchObject({ status: 0, stderr: '' });
});

test('crawls in one process share a port, and one that has ended is still shown', async () => {
  const site = await serve(tree(3));
  const { server, options } = served();
  let text = '';
  async function idle() {
    await crawled(titles(site.url('/1'), { name: 'inner' }), options);
    text = await server.read();
  }
  await crawled(titles(site.url('/0'), { name: 'outer' }), { ...options, on: { idle } });
  expect(text).toContain('crawlpipe_running{spider="outer"} 1\ncrawlpipe_running{spider="inner"} 0\n');
  expect(text.match(/# TYPE crawlpipe_pages_total/g)).toHaveLength(1);
});

test('a port that is taken, or is no port, ends the crawl before its first request', async () => {
  const site = await serve(tree(3));
  const taken = await crawled(titles(site.url('/0')), { metrics: new URL(site.origin).host });
  expect(taken.error).toMatchObject({ code: 'metrics', message: expect.stringContaining('EADDRINUSE') });
  for (const metrics of ['localhost', 70_000, 1.5])
    expect((await crawled(titles(site.url('/0')), { metrics })).error.code).toBe('usage');
  expect(site.log).toEqual([]);
});
