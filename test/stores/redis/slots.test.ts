import { setTimeout as sleep } from 'node:timers/promises';
import { LONG_PAUSE_MS } from '#src/model/store';
import { describe, expect, test } from 'vitest';
import { hasRedis, redisJobs, relayTo } from '../../support/redis.js';
import { FREE, series } from '../store-kit.js';
import { join, LEASE_MS } from './kit.js';

const ONE = { ...FREE, limit: 1 };
const take = (worker, host, pace = ONE, isSpaced = true) => worker.store.slots.take(`${host}.test`, pace, isSpaced);
const waits = async (slot) => (await Promise.race([slot, sleep(80, 'waits')])) === 'waits';

describe.runIf(hasRedis())('the slots of a host', () => {
  const newJob = redisJobs();
  async function workers(count = 2) {
    const job = await newJob();
    const all = [];
    while (all.length < count) all.push(await join(job));
    return all;
  }

  test("a lease's slot comes at once, for robots.txt and then for its page", async () => {
    const [a] = await workers(1);
    await a.add(['a/0']);
    await a.next();
    const slow = { ...ONE, delayMs: 60_000 };
    take(a, 'a', slow, false)();
    take(a, 'a', slow)();
    const hop = take(a, 'a', slow);
    expect(await waits(hop)).toBe(true);
    await a.store.close();
    await expect(hop).rejects.toMatchObject({ code: 'store-closed' });
  });

  test('leases and borrowers of three workers keep to one limit', async () => {
    const all = await workers(3);
    const pace = { ...FREE, limit: 2 };
    await all[0].add(series('a/', 30));
    let [onWire, most, sent] = [0, 0, 0];
    async function send(worker) {
      const free = await take(worker, 'a', pace);
      most = Math.max(most, ++onWire);
      await sleep(3);
      onWire--;
      sent++;
      free();
    }
    async function work(worker) {
      for (let leased = { leases: [] }; leased.end === undefined; leased = await worker.store.lease(1)) {
        if (leased.leases.length === 0) await sleep(3);
        for (const lease of leased.leases) {
          await send(worker);
          worker.store.release(lease, pace);
          await worker.settle(lease);
        }
      }
    }
    await Promise.all(all.flatMap((worker) => [work(worker), ...series('', 10).map(() => send(worker))]));
    expect({ most, sent }).toEqual({ most: 2, sent: 60 });
  });

  test('borrowers keep a delay together', async () => {
    const all = await workers();
    const before = Date.now();
    await Promise.all([...all, ...all].map((worker) => take(worker, 'a', { ...FREE, delayMs: 100 })));
    expect(Date.now() - before).toBeGreaterThanOrEqual(295);
  });

  test.each([true, false])("two workers that need each other's host go on (slots used: %s)", async (isUsed) => {
    const [a, b] = await workers();
    await a.add(['a/0', 'b/0']);
    const hosts = [(await a.next()).host[0], (await b.next()).host[0]];
    if (isUsed) for (const [index, worker] of [a, b].entries()) take(worker, hosts[index])();
    expect(await Promise.all([take(a, hosts[1]), take(b, hosts[0])])).toHaveLength(2);
  });

  test('a slot that is on the wire outlasts its lease, and goes to a borrower before a new lease', async () => {
    const [a, b] = await workers();
    await a.add(['a/0', 'a/1']);
    const held = await a.next();
    const free = take(a, 'a');
    a.store.release(held, ONE);
    await a.settle(held);
    const wanted = take(b, 'a');
    expect(await waits(wanted)).toBe(true);
    free();
    expect(await a.lease()).toEqual([]);
    (await wanted)();
    expect((await a.next()).host).toBe('a.test');
  });

  test("a dead worker's borrowed slots come back", async () => {
    const job = await newJob();
    const relay = await relayTo(job);
    const quit = new AbortController();
    const dying = await join(relay.job, { leaseMs: LEASE_MS, signal: quit.signal });
    await take(dying, 'a');
    relay.cut();
    const wanted = take(await join(job, { leaseMs: LEASE_MS }), 'a');
    expect(await wanted).toBeTypeOf('function');
    quit.abort();
  });

  test('a long pause holds for a worker that joins, and its borrowers are told', async () => {
    const job = await newJob();
    const a = await join(job);
    a.store.pace('a.test', { ...FREE, pauseMs: 2 * LONG_PAUSE_MS });
    await a.add(['a/0']);
    const b = await join(job);
    expect((await b.store.lease(1)).end).toBe('paused');
    await expect(take(b, 'a')).rejects.toMatchObject({ code: 'host-paused', unsent: true });
  });
});
