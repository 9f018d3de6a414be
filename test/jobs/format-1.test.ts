import fs from 'node:fs';
import { gunzipSync } from 'node:zlib';
import * as crawlpipe from 'crawlpipe';
import { changesFromFormat1 } from '#src/stores/disk/format-1';
import { timing } from '#src/stores/redis/session';
import { expect, test } from 'vitest';
import { crawled, inOrder, numbers } from '../support/crawling.js';
import { canStartRedis, startRedis } from '../support/redis.js';
import { scratch } from '../support/scratch.js';
import { crawlWith, NOTE, PAGES } from './format-1/site.mjs';

// Version 0.1.0 wrote the fixtures, and was killed half way: see format-1/write.mjs.
const load = (name) =>
  JSON.parse(gunzipSync(fs.readFileSync(new URL(`format-1/${name}.json.gz`, import.meta.url))).toString());

function oldFolder(fixture = 'disk') {
  const path = scratch();
  const { names, files } = load(fixture);
  for (const [name, content] of files) fs.writeFileSync(path(name), content, 'base64');
  return { path, names };
}

async function expectToResumeWhole(job, oldNames) {
  const status = await crawlpipe.jobStatus(job);
  expect(status).toMatchObject({ finished: false, retryable: 1, failures: [{ url: 'http://site.test/broken' }] });
  expect(status.queued + status.leased).toBe(PAGES / 2 + 2);

  const { spider, options } = crawlWith(crawlpipe, false);
  const { items, error } = await crawled(spider, { ...options, job, retryFailed: true });
  expect(error).toBeUndefined();
  const all = ['before the fault', 'broken', 'later', 'large', ...numbers(PAGES)];
  expect(inOrder([...oldNames, ...items.map(({ name }) => name)])).toEqual(inOrder(all));
  expect(items.find(({ name }) => name === 'large')).toEqual({ name: 'large', cookie: 'visit=first', data: NOTE });
  const counts = { pages: PAGES + 4, items: all.length };
  expect(await crawlpipe.jobStatus(job)).toMatchObject({ finished: true, retryable: 0, counts });
}

test('a folder of format 1 resumes whole, and becomes one of format 2', async () => {
  const { path, names } = oldFolder();
  await expectToResumeWhole(path(), names);
  expect(JSON.parse(fs.readFileSync(path('crawlpipe.json'), 'utf8'))).toEqual({ format: 2 });
  expect(fs.readdirSync(path())).toEqual(['crawlpipe.json', 'job.db', 'job.leases', 'job.lock']);
});

test('a page that format 1 cut at maxItems gives the rest of its items, and no more', async () => {
  const { path, names } = oldFolder('cut');
  const { spider, options } = crawlWith(crawlpipe, false);
  const { items, stats } = await crawled(spider, { ...options, job: path() });
  expect(names).toEqual(['before the fault']);
  expect(inOrder(items.map(({ name }) => name))).toEqual(inOrder(['broken', 'later', 'large', ...numbers(PAGES)]));
  expect(stats.pages).toBe(PAGES + 4);
});

test('an upgrade that was cut short is done again', async () => {
  const { path, names } = oldFolder();
  for (const name of ['job.db', 'job.db-wal', 'crawlpipe.json.next']) fs.writeFileSync(path(name), 'half');
  await expectToResumeWhole(path(), names);
});

test.each([
  ['staging', 'dropped', ['09ff']],
  ['applying', 'completed', ['09ff', '0900', '0901']],
])('a large transaction that format 1 was %s when it was killed is %s', (name, _result, keys) => {
  const file = scratch()('job.mdb');
  fs.writeFileSync(file, load('staged')[name], 'base64');
  expect(Array.from(changesFromFormat1(file), ([key]) => key)).toEqual(keys);
});

test.each([
  ['cut short', (bytes) => bytes.subarray(0, 3 * 4096)],
  ['garbled', (bytes) => bytes.fill(0x5a, 2 * 4096)],
])('a database of format 1 that is %s is refused, and kept', async (fault, spoil) => {
  const { path } = oldFolder();
  const spoilt = spoil(fs.readFileSync(path('job.mdb')));
  fs.writeFileSync(path('job.mdb'), spoilt);
  const { spider, options } = crawlWith(crawlpipe, false);
  const { error } = await crawled(spider, { ...options, job: path() });
  expect(error).toMatchObject({ code: 'job-damaged', message: expect.stringContaining(fault) });
  expect(fs.readFileSync(path('job.mdb')).equals(spoilt)).toBe(true);
});

test.runIf(canStartRedis())('a Redis job of format 1 resumes whole, and becomes one of format 2', async () => {
  const redis = await startRedis();
  const { names, keys } = load('redis');
  for (const [command, key, values] of keys)
    await redis.send(command, key, ...values.map((value) => Buffer.from(value, 'base64')));
  // The killed worker is given a grace in proportion to this.
  timing.leaseMs = 3000;
  await expectToResumeWhole(redis.job('format-1'), names);
  expect(JSON.parse(await redis.send('GET', 'crawlpipe:{format-1}:job')).format).toBe(2);
});
