import { setTimeout as sleep } from 'node:timers/promises';
import { jobStatus } from '#src/stores/open';
import { ReplayLog } from '#src/stores/redis/replay-log';
import { describe, expect, test } from 'vitest';
import { canStartRedis, hasRedis, redisJobs, relayTo, startRedis } from '../../support/redis.js';
import { DONE, entry, FREE, nameOf, printOf, series } from '../store-kit.js';
import { join, LEASE_MS, until } from './kit.js';

describe.runIf(hasRedis())('on a bad network', () => {
  const newJob = redisJobs();

  /** A worker with a short lease, behind a relay that can cut it off. */
  async function joinShakily(job, options = {}) {
    const relay = await relayTo(job);
    return { ...(await join(relay.job, { leaseMs: LEASE_MS, ...options })), relay };
  }

  test('a call whose reply was lost takes effect once', async () => {
    const worker = await joinShakily(await newJob(), { leaseMs: 600_000, maxItems: 4 });
    await worker.add(['a/0', 'b/0']);
    worker.relay.loseReply();
    const [held] = await worker.lease(1);
    worker.relay.loseReply();
    expect(await worker.store.admit(held, 3)).toBe(3);
    worker.relay.loseReply();
    const entries = ['a/1', { ...entry('a/2'), key: undefined }];
    const result = await worker.end(held, { entries, counts: { pages: 1 } });
    expect([nameOf(held), result.lost, result.queued, result.counts]).toEqual(['a/0', 0, 3, { pages: 1 }]);
  });

  test('a worker that was cut off loses its leases, cannot settle them, and then carries on', async () => {
    const job = await newJob();
    const [away, other] = [await joinShakily(job, { maxItems: 2 }), await join(job, { maxItems: 2 })];
    await away.add(['a/0']);
    const stale = await away.next();
    await away.store.admit(stale, 2);
    away.relay.cut();
    const taken = await other.next();
    expect([taken.id, await other.store.admit(taken, 1)]).toEqual([stale.id, 1]);

    away.relay.mend();
    expect(await away.store.admit(stale, 1)).toBeUndefined();
    expect(await away.store.claim(stale, 'pages', printOf('a/final'))).toBe(false);
    await other.add(['a/1', 'b/0']);
    expect(await away.lease()).toEqual([]);
    const late = await away.end(stale, { entries: ['c/0'], counts: { pages: 1 } });
    expect([late.lost, late.queued, late.counts]).toEqual([1, 2, {}]);
    expect(nameOf(await away.next())).toBe('b/0');
  });

  test('a late release does not free the slot that another worker has taken since', async () => {
    const job = await newJob();
    const [away, other] = [await joinShakily(job), await join(job)];
    const one = { ...FREE, limit: 1 };
    await away.add(series('a/', 3));
    const stale = await away.next();
    away.relay.cut();
    away.store.release(stale, one);
    const settled = away.settle(stale);
    await other.next();
    other.store.pace('a.test', one);
    await other.lease(0);
    away.relay.mend();
    expect((await settled).lost).toBe(1);
    expect([await away.lease(), await other.lease()]).toEqual([[], []]);
  });

  test('without a limit on items, a worker that may be fenced asks before it writes', async () => {
    const job = await newJob();
    const [away, other] = [await joinShakily(job), await join(job)];
    await away.add(['a/0']);
    const stale = await away.next();
    away.relay.cut();
    await other.next();
    const admitted = away.store.admit(stale, 1);
    away.relay.mend();
    expect(await admitted).toBeUndefined();
  });

  test('a worker keeps its leases by heartbeats alone', async () => {
    const job = await newJob();
    const [quiet, other] = [await join(job, { leaseMs: 4000 }), await join(job)];
    await quiet.add(['a/0']);
    const held = await quiet.next();
    await sleep(4200);
    expect(await other.lease()).toEqual([]);
    expect((await quiet.end(held)).lost).toBe(0);
  });

  test("a dead worker's file is waited for, and is not given back if it wakes", async () => {
    const job = await newJob();
    const [away, heir] = [await joinShakily(job), await join(job)];
    await away.store.own('out.jsonl');
    away.relay.cut();
    await heir.store.own('out.jsonl');
    await heir.store.close();
    away.relay.mend();
    await expect(away.commit([], { position: '9' })).rejects.toMatchObject({ code: 'output-taken' });
  });

  test('a request that workers keep dying with runs alone, and in the end is poisoned', async () => {
    const job = await newJob();
    // A job starts with a grace in proportion to its first worker's lease.
    await (await join(job, { leaseMs: 200 })).store.close();
    const witness = await join(job);
    await witness.add(['a/killer', 'b/bystander']);
    const lives = [];
    while (lives.length < 5) {
      const worker = await joinShakily(job, { leaseMs: 200 });
      const leases = [await worker.next()];
      if (lives.length < 2) leases.push(await worker.next());
      else if (nameOf(leases[0]) === 'b/bystander') {
        await worker.end(leases.pop());
        leases.push(await worker.next());
      }
      expect(await worker.lease()).toEqual([]);
      lives.push(leases.map((lease) => `${nameOf(lease)}${lease.poisoned ? '!' : ''}`).toSorted());
      worker.relay.cut();
      await until(async () => (await witness.add([])) && (await jobStatus(job)).leased === 0);
    }
    const both = ['a/killer', 'b/bystander'];
    expect(lives).toEqual([both, both, ['a/killer'], ['a/killer'], ['a/killer!']]);
  });
});

describe.runIf(canStartRedis())('when Redis goes away', () => {
  test('it is waited for, and nobody loses a lease for an outage longer than one', async () => {
    const redis = await startRedis(['--appendonly', 'yes']);
    const warnings = [];
    const log = { debug() {}, info() {}, warn: (message) => warnings.push(message) };
    const relay = await relayTo(redis.job());
    const [slow, prompt] = [await join(relay.job, { leaseMs: 500 }), await join(redis.job(), { log, leaseMs: 4000 })];
    await slow.add(['a/0']);
    const held = await slow.next();
    await redis.kill();
    relay.cut();
    const waiting = prompt.lease();
    await sleep(1100);
    await redis.start();
    expect(await waiting).toEqual([]);
    relay.mend();
    expect((await slow.end(held)).lost).toBe(0);
    expect(warnings).toEqual([expect.stringMatching(/^Redis is away at redis:.*Waiting/)]);
  });

  test.each(['SIGKILL', 'SIGSTOP'])('the signal ends the wait after %s, and closing does not hang', async (signal) => {
    const redis = await startRedis();
    const controller = new AbortController();
    const worker = await join(redis.job(), { signal: controller.signal });
    redis.signal(signal);
    const waiting = worker.lease();
    await sleep(50);
    controller.abort();
    await expect(waiting).rejects.toThrow(/cannot use the job/);
    await worker.store.close();
  });

  test('a worker that is stopping still commits after a lost connection, but does not wait out an outage', async () => {
    const redis = await startRedis();
    const worker = await join(redis.job());
    worker.store.stopping();
    await redis.send('CLIENT', 'KILL', 'TYPE', 'normal');
    expect((await worker.add(['a/0'])).queued).toBe(1);
    await redis.kill();
    await expect(worker.lease()).rejects.toMatchObject({ code: 'redis-away' });
  });

  test('an older state brings back pages, and the worker sends its start URLs and metadata again', async () => {
    const redis = await startRedis();
    const worker = await join(redis.job());
    await worker.add(['a/0']);
    const held = await worker.next();
    await redis.send('SAVE');
    await worker.end(held, { entries: ['a/link'], counts: { pages: 1 }, metadata: { cookie: 'x' } });
    await worker.add(['b/start']);
    await worker.drain();
    await redis.kill();
    await redis.start();

    expect(await worker.store.lease(0)).toMatchObject({ rewound: true, end: undefined, progress: { queued: 2 } });
    expect(new Set(await worker.drain())).toEqual(new Set(['a/0', 'b/start']));
    expect((await join(redis.job())).state.metadata).toEqual(new Map([['cookie', 'x']]));
  });

  test('an older state that the worker cannot mend is an error, not an end', async () => {
    const redis = await startRedis();
    const first = await join(redis.job());
    await first.store.finish();
    await redis.send('SAVE');
    await first.store.restart('again');
    const second = await join(redis.job());
    await second.commit([{ lease: undefined, outcome: DONE, entries: [entry('a/0')], counts: {} }]);
    await redis.kill();
    await redis.start();
    for (const worker of [first, second]) await expect(worker.lease()).rejects.toMatchObject({ code: 'job-rewound' });
  });
});

test('the replayLog is bounded, and says when it no longer reaches back far enough', () => {
  const replayLog = new ReplayLog();
  const entries = Array.from({ length: 60_000 });
  const starts = () => ({ settlements: [{ lease: undefined, entries }], metadata: new Map() });
  replayLog.record(1, starts());
  replayLog.record(2, starts());
  expect([replayLog.takeAfter(0), replayLog.takeAfter(1).settlements.length]).toEqual([undefined, 1]);
  const cookies = (prefix) => new Map(series(prefix, 100_001).map((name) => [name, '']));
  replayLog.record(3, { settlements: [], metadata: cookies('a') });
  replayLog.record(4, { settlements: [], metadata: cookies('b') });
  expect([replayLog.takeAfter(2), replayLog.takeAfter(4).metadata.size]).toEqual([undefined, 0]);
});
