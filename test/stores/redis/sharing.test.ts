import { setTimeout as sleep } from 'node:timers/promises';
import { jobStatus } from '#src/stores/open';
import { rankOf } from '#src/stores/redis/lines';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hasRedis, redisJobs, relayTo } from '../../support/redis.js';
import { DONE, entry, failed, FREE, nameOf, printOf, series } from '../store-kit.js';
import { join } from './kit.js';

test('ranks sort as text the way that priorities do, highest first', () => {
  const priority = fc.oneof(fc.double({ noNaN: true }), fc.integer({ min: -3, max: 3 }));
  const sortsFirst = (a, b) => `${rankOf(a)} ` < `${rankOf(b)} `;
  fc.assert(
    fc.property(priority, priority, (a, b) => sortsFirst(a, b) === a > b),
    { seed: 8, numRuns: 2000 },
  );
});

describe.runIf(hasRedis())('workers that share a job', () => {
  const newJob = redisJobs();
  async function pair(options = {}) {
    const job = await newJob();
    return [await join(job, options), await join(job, options), job];
  }

  test('queue their start URLs once, and end only when all have settled', async () => {
    const [a, b] = await pair();
    await a.add(['a/0']);
    expect(await b.add(['a/0'])).toMatchObject({ queued: 1, counts: {} });
    const held = await a.next();
    expect(await b.store.lease(9)).toMatchObject({ leases: [], end: undefined, waitMs: expect.any(Number) });
    await a.end(held, { counts: { pages: 1 } });
    expect(await b.store.lease(9)).toMatchObject({ end: 'empty', progress: { counts: { pages: 1 } } });
  });

  test("keep to a host's limit together, and come to share its slots evenly", async () => {
    const [a, b] = await pair();
    const pace = { ...FREE, limit: 8 };
    await a.add(series('a/', 500));
    const held = new Map([a, b].map((worker) => [worker, []]));
    for (let round = 0; round < 8; round++) {
      for (const [worker, leases] of held) {
        const done = leases.splice(0, 2);
        for (const lease of done) worker.store.release(lease, pace);
        leases.push(...(await worker.lease(100)));
        for (const lease of done) await worker.settle(lease);
        expect([...held.values()].flat().length).toBeLessThanOrEqual(8);
      }
    }
    for (const leases of held.values()) expect(leases.length).toBeGreaterThanOrEqual(3);
  });

  test('leave each other a part of a short queue', async () => {
    const [a, b] = await pair();
    await a.add(series('', 20).map((host) => `h${host}/0`));
    expect(await a.lease()).toHaveLength(10);
    expect((await b.lease()).length).toBeGreaterThan(0);
  });

  test("cannot lift each other's pause or stricter pace", async () => {
    const [a, b] = await pair();
    await a.add([...series('a/', 9), ...series('b/', 9)]);
    a.store.pace('a.test', { ...FREE, pauseMs: 60_000 });
    a.store.pace('b.test', { ...FREE, limit: 2 });
    await a.lease(0);
    for (const host of ['a.test', 'b.test']) b.store.pace(host, FREE);
    expect((await b.lease()).map(nameOf)).toEqual(['b/0', 'b/1']);
    a.store.pace('b.test', { ...FREE, limit: 3 });
    expect((await a.lease()).map(nameOf)).toEqual(['b/2']);
  });

  test('count a delay from when a worker that is new to the host is ready for it', async () => {
    const [a, b] = await pair();
    const pace = { ...FREE, delayMs: 60 };
    await a.add(series('a/', 3));
    a.store.release(await a.next(), pace);
    await a.lease(0);
    expect(await b.next()).toMatchObject({ probing: true });
    await sleep(80);
    expect(await a.lease()).toEqual([]);
    const ready = Date.now();
    b.store.pace('a.test', pace);
    await b.lease(0);
    await a.next();
    expect(Date.now() - ready).toBeGreaterThanOrEqual(58);
  });

  test('do not go by the pace of an earlier run, which may have had other options', async () => {
    const job = await newJob();
    const first = await join(job);
    await first.add(series('a/', 9));
    await first.end(await first.next());
    await first.store.close();
    expect(await (await join(job)).lease()).toMatchObject([{ probing: true }]);
  });

  test('share the limits on pages and items, and the claims', async () => {
    const [a, b] = await pair({ maxPages: 2, maxItems: 5 });
    await a.add(['a/0', 'b/0', 'c/0']);
    const [ofA, ofB] = [await a.next(), await b.next()];
    expect(await b.lease()).toEqual([]);
    expect([await a.store.admit(ofA, 4), await b.store.admit(ofB, 4)]).toEqual([4, 1]);
    expect(await a.store.claim(ofA, 'items', printOf('x/0'))).toBe(true);
    expect(await b.store.claim(ofB, 'items', printOf('x/0'))).toBe(false);
  });

  test("get each other's metadata with the requests that were committed with them, and never their own", async () => {
    const [a, b] = await pair();
    await a.commit([], { old: 'x', both: 'from a' });
    await b.commit([], { both: 'from b' });
    const settlement = { lease: undefined, outcome: DONE, entries: [entry('a/0')], counts: {} };
    await a.commit([settlement], { cookie: '\\ud800 \ud800', old: undefined });
    const { leases, metadata } = await b.store.lease(1);
    expect(leases).toHaveLength(1);
    expect(Object.fromEntries(metadata)).toStrictEqual({ cookie: '\\ud800 \ufffd', old: undefined });
    expect((await b.store.lease(0)).metadata).toBeUndefined();
    expect((await a.store.lease(0)).metadata).toEqual(new Map([['both', 'from b']]));
  });

  test('agree on a Bloom set that one of them has made grow', async () => {
    const [a, b] = await pair({ seen: { kind: 'bloom', capacity: 100, errorRate: 1e-6 } });
    expect((await a.add(series('a/', 1000))).queued).toBe(1000);
    expect((await b.add(series('a/', 1010))).queued).toBe(1010);
    expect((await a.add(series('a/', 2000))).queued).toBe(2000);
  });

  test('start a finished job anew once, and one that was left behind ends', async () => {
    const [a, b, job] = await pair();
    const late = await join(job);
    await a.store.finish();
    expect((await a.store.restart('from-a')).runId).toBe('from-a');
    await a.add(['a/0']);
    await a.commit([], { cookie: 'x' });
    expect(await b.store.restart('from-b')).toMatchObject({ runId: 'from-a', queued: 1 });
    expect((await b.store.lease(0)).metadata).toEqual(new Map([['cookie', 'x']]));
    expect(await late.store.lease(1)).toEqual({ leases: [], end: 'empty' });
    await expect(late.add(['b/0'])).rejects.toMatchObject({ code: 'job-restarted' });
  });

  test('cannot own one file at once', async () => {
    const job = await newJob();
    const [a, b] = [await join(job, { leaseMs: 3000 }), await join(job)];
    await a.store.own('out.jsonl');
    await expect(b.store.own('out.jsonl')).rejects.toThrow(/another worker .* writes to out\.jsonl/);
    await a.store.close();
    await b.store.own('out.jsonl');
  });

  test('cannot take over a file whose position moved after they had read it', async () => {
    const [a, b] = await pair();
    await a.store.own('out.jsonl');
    await a.commit([], { 'sink/out.jsonl': '100' });
    await a.store.close();
    await expect(b.store.own('out.jsonl')).rejects.toMatchObject({ code: 'output-taken' });
  });

  test('show in the status, which does not join them', async () => {
    const [a, , job] = await pair();
    await a.add(['a/0', 'b/0', 'c/0']);
    const held = await a.next();
    await a.end(held, failed(held));
    await a.next();
    const status = { queued: 1, leased: 1, workers: 2, finished: false, seen: 'exact', retryable: 1 };
    expect(await jobStatus(job)).toMatchObject({ ...status, failures: [{ code: 'timeout', url: held.request.url }] });
    await expect(jobStatus(await newJob())).rejects.toThrow(/There is no job at redis:/);
  });

  test('do not meet those of another job', async () => {
    const [a, b] = [await join(await newJob()), await join(await newJob())];
    await a.add(['a/0']);
    await a.commit([], { cookie: 'x' });
    expect(await b.store.lease(1)).toMatchObject({ leases: [], end: 'empty', metadata: undefined });
    expect((await b.add(['a/0'])).queued).toBe(1);
  });

  test('retry more failures than one call takes', async () => {
    const worker = await join(await newJob());
    await worker.add(series('a/', 9000));
    const leases = await worker.lease(1);
    worker.store.pace('a.test', { ...FREE, limit: Infinity });
    leases.push(...(await worker.lease(Infinity)));
    for (const lease of leases) worker.store.release(lease, FREE);
    await worker.commit(leases.map((lease) => ({ lease, entries: [], ...failed(lease) })));
    expect(await worker.store.retryFailed()).toMatchObject({ queued: 9000, counts: {} });
  });

  test('need one round trip for the releases, the admission, the commit and the lease of a turn', async () => {
    const relay = await relayTo(await newJob());
    const worker = await join(relay.job, { leaseMs: 600_000 });
    await worker.add(series('a/', 9));
    const held = await worker.next();
    const before = relay.calls;
    await worker.lease(0);
    await worker.store.admit(held, 1);
    await Promise.all([worker.end(held), worker.lease()]);
    expect(relay.calls - before).toBe(1);
  });
});
