import { expect, test } from 'vitest';
import { again, entry, FREE, nameOf, series } from './store-kit.js';

export function queues(start) {
  test('a new job is empty', async () => {
    const { store, state } = await start();
    expect(state).toMatchObject({ counts: {}, queued: 0, finished: false, possiblySkipped: 0, metadata: new Map() });
    expect(await store.lease(5)).toMatchObject({ leases: [], end: 'empty' });
  });

  test('a request comes back with every field', async () => {
    const job = await start();
    const sent = entry(`a/${'long'.repeat(2000)}`, {
      method: 'POST',
      body: new Uint8Array([0, 10, 255]),
      headers: { 'x-a': 'é' },
      callback: 'article',
      data: { text: '汉\n"\ud800', list: [], none: null, big: 2 ** 53 - 1 },
      priority: -1.5,
      proxy: false,
      retries: Infinity,
      depth: 3,
      referrer: 'http://b.test/',
    });
    await job.add([sent]);
    expect(await job.lease()).toMatchObject([{ id: sent.id, request: sent.request, host: 'a.test', poisoned: false }]);
  });

  test.each(['bfs', 'dfs'])('%s keeps its order over hundreds of requests', async (order) => {
    const job = await start({ order });
    const names = series('a/', 300);
    await job.add(names);
    expect((await job.leaseAll()).map(nameOf)).toEqual(order === 'bfs' ? names : names.toReversed());
  });

  test.each([
    ['bfs', ['a/1', 'a/3', 'a/4']],
    ['dfs', ['a/4', 'a/3', 'a/0']],
  ])("%s places a page's links among those that wait", async (order, rest) => {
    const job = await start({ order });
    await job.add(['a/0', 'a/1']);
    await job.end(await job.next(), { entries: ['a/3', 'a/4'] });
    expect(await job.drain()).toEqual(rest);
  });

  test.each(['bfs', 'dfs'])('priority comes first in %s, across hosts too', async (order) => {
    const job = await start({ order });
    const priorities = { 'a/0': 0, 'b/1': -2, 'a/2': 0.5, 'b/3': 1e9, 'c/4': -0.25, 'a/5': 7, 'c/6': -1e9 };
    await job.add(Object.entries(priorities).map(([name, priority]) => entry(name, { priority })));
    await job.end(await job.next(), { entries: [entry('c/7', { priority: 8 })] });
    expect(await job.drain()).toEqual(['c/7', 'a/5', 'a/2', 'a/0', 'c/4', 'b/1', 'c/6']);
  });

  test('no more are leased than were asked for, and leased ones do not count as queued', async () => {
    const job = await start();
    expect((await job.add(['a/0', 'b/0', 'c/0'])).queued).toBe(3);
    expect(await job.lease(0)).toEqual([]);
    expect(await job.lease(2)).toHaveLength(2);
    expect((await job.add([])).queued).toBe(1);
  });

  test('a retry waits in the store, under the same id, and holds up no other request', async () => {
    const job = await start();
    await job.add(['a/0', 'a/1']);
    const first = await job.next();
    const before = Date.now();
    expect((await job.end(first, again(first, 300))).queued).toBe(2);
    const other = await job.next();
    expect(nameOf(other)).toBe('a/1');
    await job.end(other);
    expect(await job.next()).toMatchObject({ id: first.id, request: { attempt: 1 } });
    expect(Date.now() - before).toBeGreaterThanOrEqual(295);
  });

  test('counts add up', async () => {
    const job = await start();
    await job.add(['a/0', 'b/0']);
    const [a, b] = await job.lease();
    await job.end(a, { counts: { pages: 1, 'status/200': 1, bytes: 2 ** 40 } });
    const { counts, lost } = await job.end(b, { counts: { pages: 1, items: 3, bytes: 1 } });
    expect(counts).toEqual({ pages: 2, items: 3, 'status/200': 1, bytes: 2 ** 40 + 1 });
    expect(lost).toBe(0);
  });
}

export function hosts(start) {
  test('a new host gets one probe until its pace is known, and then its limit', async () => {
    const job = await start();
    await job.add(series('a/', 9));
    const probes = await job.lease();
    expect(probes).toMatchObject([{ probing: true }]);
    expect(await job.lease()).toEqual([]);
    job.store.pace('a.test', { ...FREE, limit: 3 });
    expect(await job.lease()).toMatchObject([{ probing: false }, { probing: false }]);
    job.store.release(probes[0], { ...FREE, limit: 3 });
    expect(await job.lease()).toHaveLength(1);
  });

  test('a lowered limit holds until enough downloads have ended', async () => {
    const job = await start();
    await job.add(series('a/', 2));
    const [first, second] = await job.leaseAll();
    await job.add(['a/late']);
    job.store.release(first, { ...FREE, limit: 1 });
    expect(await job.lease()).toEqual([]);
    job.store.release(second, { ...FREE, limit: 1 });
    expect(await job.lease()).toHaveLength(1);
  });

  test('hosts take turns', async () => {
    const job = await start();
    await job.add([...series('a/', 3), ...series('b/', 3), ...series('c/', 3)]);
    const order = (await job.drain()).map((name) => name[0]);
    for (const at of [0, 3, 6]) expect(new Set(order.slice(at, at + 3)).size).toBe(3);
  });

  test('among very many hosts, one that was just served goes on while its connection is open, but not for ever', async () => {
    const job = await start();
    await job.add(series('h', 700).map((host) => `${host}/0`));
    const served = [];
    while (served.length < 24) {
      const held = await job.next();
      await job.end(held, { entries: [`${nameOf(held)}0`, `${nameOf(held)}1`] });
      served.push(held.host);
    }
    expect(served).toEqual([...new Set(served)].flatMap((host) => series('', 8).fill(host)));
  });

  test('a busy host does not hold up a lower priority elsewhere', async () => {
    const job = await start();
    await job.add([entry('a/0', { priority: 5 }), entry('a/1', { priority: 5 }), 'b/0']);
    expect((await job.lease()).map(nameOf)).toEqual(['a/0', 'b/0']);
  });

  test('a delay parts the starts, even when the queue ran empty between them', async () => {
    const job = await start();
    await job.add(['a/0']);
    const before = Date.now();
    for (const name of ['a/1', 'a/2', 'a/3']) {
      const held = await job.next();
      job.store.release(held, { ...FREE, delayMs: 100 });
      await job.settle(held);
      await job.lease(0);
      await job.add([name]);
    }
    await job.next();
    expect(Date.now() - before).toBeGreaterThanOrEqual(295);
  });

  test('a pause stops its host alone, and a shorter one does not end it', async () => {
    const job = await start();
    await job.add(['a/0']);
    const held = await job.next();
    job.store.release(held, { ...FREE, pauseMs: 60_000 });
    job.store.pace('a.test', { ...FREE, pauseMs: 1 });
    await job.settle(held, { entries: ['a/1', 'b/0'] });
    await new Promise((resolve) => setTimeout(resolve, 10));
    expect(await job.drain()).toEqual(['b/0']);
    const { end, waitMs } = await job.store.lease(1);
    expect(end).toBeUndefined();
    expect(waitMs).toBeLessThanOrEqual(60_000);
  });
}
