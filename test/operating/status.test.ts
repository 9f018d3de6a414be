import { jobStatus } from 'crawlpipe';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { command } from '../support/command.js';
import { crawled, titles } from '../support/crawling.js';
import { hasRedis, redisJobs } from '../support/redis.js';
import { scratch } from '../support/scratch.js';
import { serve, tree } from '../support/site.js';

async function showsStall(job: string) {
  const site = await serve(tree(30));
  const startedAt = Date.now();
  const readings = [];
  async function idle() {
    readings.push(JSON.parse((await command(['status', job, '--json'])).stdout));
    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 120_000);
    onTestFinished(() => clock.mockRestore());
    readings.push(await jobStatus(job));
    clock.mockRestore();
  }
  await crawled(titles(site.url('/0')), { job, on: { idle } });
  const [moving, stalled] = readings;
  expect(moving.pagesPerSecond).toBeGreaterThan(0);
  expect(Date.parse(moving.lastProgressAt)).toBeGreaterThanOrEqual(startedAt);
  expect(stalled).toMatchObject({ pagesPerSecond: 0, lastProgressAt: moving.lastProgressAt });
  expect(await jobStatus(job)).toMatchObject({ finished: true, pagesPerSecond: 0 });
  expect((await command(['status', job])).stdout).toMatch(/Last progress .* ago\./);
}

test('one reading of a job on disk shows whether it moves', () => showsStall(scratch()('job')));

describe.runIf(hasRedis())('on Redis', () => {
  const newJob = redisJobs();
  test('one reading of a job shows whether it moves', async () => showsStall(await newJob()));
});
