import { describe, expect, test } from 'vitest';
import { crawled, titles } from '../support/crawling.js';
import { hasRedis, redisJobs } from '../support/redis.js';
import { scratch } from '../support/scratch.js';
import { page, serve } from '../support/site.js';
import { token } from './support.js';

/** Three traps, each of which takes more than a few pages to know. */
const trapSite = () =>
  serve({
    '/': page('home', '/diary?year=2040', '/all/', '/a?visit=00000000'),
    '*'({ url = '' }) {
      if (url.startsWith('/diary')) return page('Nothing planned', `/diary?year=${Number(url.slice(-4)) + 1}`);
      if (url.startsWith('/all/')) return page('all', 'shop/', 'news/', 'help/');
      return page(url[1]!, `/a?visit=${token()}`, `/b?visit=${token()}`);
    },
  });

test('the guards hold in a job that is resumed every few pages', async () => {
  const site = await trapSite();
  const job = scratch()('job');
  let stats;
  for (let maxPages = 6; maxPages < 100 && stats?.reason !== 'finished'; maxPages += 6)
    ({ stats } = await crawled(titles(site.url()), { job, maxPages }));
  expect(stats.reason).toBe('finished');
  expect(Object.keys(stats.dropped).toSorted()).toEqual(['endless-calendar', 'growing-url', 'session-id']);
});

describe.runIf(hasRedis())('on Redis', () => {
  const newJob = redisJobs();

  test('the guards hold for workers that share a job', async () => {
    const [site, job] = await Promise.all([trapSite(), newJob()]);
    const ends = await Promise.all([1, 2, 3].map(() => crawled(titles(site.url()), { job, maxPages: 300 })));
    expect(ends.map(({ stats }) => stats.reason)).not.toContain('max-pages');
    expect(site.targets().length).toBeLessThan(150);
  });
});
