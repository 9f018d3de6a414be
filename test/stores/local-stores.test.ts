import { Request } from 'crawlpipe';
import { openStore } from '#src/stores/open';
import { decodeRequest, encodeRequest } from '#src/stores/request-codec';
import { Scheduler } from '#src/stores/scheduler';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.js';
import { drive, entry, FREE, nameOf, series, storeOptions } from './store-kit.js';

test('the codec gives back any request', () => {
  const text = fc.string({ unit: 'binary' });
  const number = fc.oneof(fc.integer(), fc.constantFrom(0.5, Infinity, -Infinity));
  const fields = fc.record(
    {
      url: text,
      referrer: text,
      headers: fc.dictionary(text, text),
      body: fc.uint8Array(),
      data: fc.jsonValue().map((value) => JSON.parse(JSON.stringify(value))),
      callback: text,
      priority: number,
      retries: number,
      dedupe: fc.boolean(),
      followRules: fc.boolean(),
      jar: fc.oneof(text, fc.constant(false)),
      render: fc.oneof(fc.boolean(), fc.record({ waitFor: text })),
      acceptStatus: fc.array(fc.nat()),
    },
    { requiredKeys: ['url'] },
  );
  const survives = (given) => {
    const line = encodeRequest({ request: new Request(given) });
    expect(line).not.toContain('\n');
    expect(decodeRequest(line).request).toEqual(new Request(given));
  };
  fc.assert(fc.property(fields, survives), { seed: 1 });
});

test('idle hosts are forgotten, but not a running delay or pause', () => {
  const scheduler = new Scheduler();
  for (const [index, host] of series('host', 50_000).entries()) {
    scheduler.offer(host, 0, 0);
    scheduler.start(scheduler.next(0), undefined, 0);
    scheduler.release(host, { limit: 1, delayMs: index === 0 ? 500 : 0, pauseMs: index === 1 ? 900 : 0 }, 0);
  }
  expect(scheduler.size).toBeLessThan(2000);
  for (const host of ['host0', 'host1']) scheduler.offer(host, 0, 1);
  expect([scheduler.next(499), scheduler.next(500), scheduler.wakeAt]).toEqual([undefined, 'host0', 900]);
});

test('where slots are short, slow hosts leave them to fast ones, and still get on', () => {
  const latencies = new Map([
    ...series('slow', 5).map((host) => [host, 100] as const),
    ...series('fast', 16).map((host) => [host, 5] as const),
  ]);
  const scheduler = new Scheduler();
  const ended = { slow: 0, fast: 0 };
  let downloads = [];
  for (const host of latencies.keys()) scheduler.offer(host, 0, 0);
  for (let now = 0; now <= 2000; now += 5) {
    for (const { host } of downloads.filter(({ endsAt }) => endsAt === now)) {
      scheduler.release(host, { limit: 8, delayMs: 0, pauseMs: 0 }, now);
      ended[host.slice(0, 4)]++;
    }
    downloads = downloads.filter(({ endsAt }) => endsAt > now);
    for (let host; downloads.length < 128 && (host = scheduler.next(now));) {
      scheduler.start(host, 0, now);
      downloads.push({ host, endsAt: now + latencies.get(host) });
    }
  }
  expect(ended.fast).toBeGreaterThan(0.9 * 128 * 400);
  expect(ended.slow).toBeGreaterThanOrEqual(5 * 20);
});

const step = fc.record({
  add: fc.array(fc.tuple(fc.constantFrom('a', 'b'), fc.constantFrom(0, 0, 0, 0, 1, -0.5)), {
    maxLength: 250,
    size: 'max',
  }),
  take: fc.nat(150),
  settle: fc.nat(150),
  reopen: fc.boolean(),
});

test.each([
  ['memory', 'bfs'],
  ['memory', 'dfs'],
  ['disk', 'bfs'],
  ['disk', 'dfs'],
])('%s, %s: any mix of adding, leasing and settling goes as a sorted list does', async (where, order) => {
  const path = scratch();
  let jobs = 0;
  const behaves = async (steps) => {
    const dir = where === 'disk' ? path(String(jobs++)) : undefined;
    const open = async () => drive(await openStore(dir, storeOptions({ order })));
    const rank = (a, b) => b.priority - a.priority || (order === 'bfs' ? a.age - b.age : b.age - a.age);
    const held = [];
    let [job, waiting, age] = [await open(), [], 0];
    for (const { add, take, settle, reopen } of steps) {
      const added = add.map(([host, priority]) => ({ name: `${host}/${++age}`, priority, age }));
      await job.add(added.map(({ name, priority }) => entry(name, { priority })));
      waiting = [...waiting, ...added].toSorted(rank);
      for (const host of ['a.test', 'b.test']) job.store.pace(host, { ...FREE, limit: Infinity });
      const leases = await job.lease(take);
      expect(leases).toHaveLength(Math.min(take, waiting.length));
      for (const lease of leases) {
        expect(lease.request.priority).toBe(waiting[0].priority);
        const [model] = waiting.splice(
          waiting.findIndex(({ name }) => name[0] === lease.host[0]),
          1,
        );
        expect(nameOf(lease)).toBe(model.name);
        held.push({ lease, model });
      }
      const done = held
        .splice(0, settle)
        .map(({ lease }) => ({ lease, outcome: { kind: 'done' }, entries: [], counts: {} }));
      expect((await job.commit(done)).queued).toBe(waiting.length);
      if (!reopen || dir === undefined) continue;
      await job.store.close();
      waiting.push(...held.splice(0).map(({ model }) => model));
      job = await open();
    }
    await job.store.close();
  };
  await fc.assert(fc.asyncProperty(fc.array(step), behaves), { seed: 1, numRuns: 12 });
});

test('on disk, a request is not leased before it is saved, and a very large commit keeps its order', async () => {
  const job = await drive(await openStore(scratch()('job'), storeOptions()));
  const names = series('a/', 5000);
  job.store.pace('a.test', { ...FREE, limit: Infinity });
  const saving = job.add(names);
  expect(await job.lease()).toEqual([]);
  await saving;
  expect((await job.lease(5000)).map(nameOf)).toEqual(names);
});

test("on disk, a host's pause outlasts the process", async () => {
  const dir = scratch()('job');
  const first = await drive(await openStore(dir, storeOptions()));
  first.store.pace('a.test', { ...FREE, pauseMs: 60_000 });
  await first.add(['a/0', 'b/0']);
  await first.store.close();
  const second = await drive(await openStore(dir, storeOptions()));
  expect(await second.drain()).toEqual(['b/0']);
  expect((await second.store.lease(1)).waitMs).toBeGreaterThan(30_000);
});
