import { crawl, fetchPage } from 'crawlpipe';
import { expect, test } from 'vitest';
import { sharers } from '#src/http/hosts/shared-hosts';
import { crawled, numbers, titles } from '../support/crawling.js';
import { after, page, send, serve } from '../support/site.js';

const listOf = (site, name: string, pages: number) => titles(numbers(pages).map((n) => site.url(`/${name}/${n}`)));

test('four crawls together make no more requests at once than one, and leave nothing behind', async () => {
  const site = await serve({ '*': after(10, page('a')) });
  const ends = await Promise.all(numbers(4).map((name) => crawled(listOf(site, name, 15), { perHost: 3 })));
  expect(ends.map(({ stats }) => stats.pages)).toEqual([15, 15, 15, 15]);
  expect([site.mostAtOnce, sharers.size]).toEqual([3, 0]);
});

test('they keep the delay between them, and take turns', async () => {
  const site = await serve({ '*': page('a') });
  const startedAt = performance.now();
  await Promise.all(numbers(3).map((name) => crawled(listOf(site, name, 4), { delayMs: 60 })));
  expect(performance.now() - startedAt).toBeGreaterThanOrEqual(11 * 60);
  const firstHalf = site.targets().slice(0, 6);
  expect(new Set(firstHalf.map((target) => target[1])).size).toBe(3);
});

test('a crawl that is torn down gives its slots to one that waits', async () => {
  const controller = new AbortController();
  let waiting: ReturnType<typeof crawled>;
  const site = await serve({
    '/hangs/0'() {
      const on = { request: () => void setTimeout(() => controller.abort(), 50) };
      waiting = crawled(listOf(site, 'b', 2), { on, obeyRobots: false });
    },
    '*': page('a'),
  });
  await crawled(listOf(site, 'hangs', 1), { perHost: 1, signal: controller.signal });
  expect((await waiting).stats.pages).toBe(2);
});

test("a long pause that one crawl is asked for keeps another's requests away, and hangs neither", async () => {
  const site = await serve({ '/a/0': send(429, { 'retry-after': '3600' }), '*': page('a') });
  let first, other;
  const on = { start: (handle) => void (first = handle) };
  const spider = titles([], {
    async *startUrls() {
      yield site.url('/a/0');
      await expect.poll(() => first.stats().pausedHosts, { timeout: 20_000 }).toHaveLength(1);
      other = await crawled(listOf(site, 'b', 2), { obeyRobots: false });
    },
  });
  await crawled(spider, { on });
  expect([other.stats.reason, site.targets()]).toEqual(['paused', ['/a/0']]);
});

test('the reader of a crawl that is out of memory can still fetch from its host', async () => {
  const site = await serve({ '/small': page('small'), '*': page('big') + 'x'.repeat(2 ** 21) });
  for await (const _item of crawl(listOf(site, 'a', 40), { perHost: 2, maxMemoryBytes: 2 ** 20 })) {
    expect((await fetchPage(site.url('/small'), { perHost: 1 })).text('title')).toBe('small');
    break;
  }
});
