import { LONG_PAUSE_MS } from '#src/model/store';
import { expect, test } from 'vitest';
import { again, DONE, entry, failed, FREE, nameOf, printOf, series } from './store-kit.js';

export function seen(start, kinds) {
  test.each(kinds)('%s queues a request once, and counts the duplicates that pages find', async (kind) => {
    const job = await start({ seen: { kind } });
    expect(await job.add(['a/0', 'a/0'])).toMatchObject({ queued: 1 });
    const { queued, counts } = await job.end(await job.next(), { entries: ['a/0', 'a/1', 'a/1'] });
    expect({ queued, counts }).toEqual({ queued: 1, counts: { duplicates: 2 } });
  });

  test('a lossy set estimates what it skipped', async () => {
    const job = await start({ seen: { kind: 'bloom', capacity: 4000, errorRate: 0.3 } });
    const { queued, possiblySkipped } = await job.add(series('a/', 4000));
    expect(possiblySkipped).toBeGreaterThan((4000 - queued) / 3);
    expect(possiblySkipped).toBeLessThan((4000 - queued) * 5);
  });

  test('an entry without a key is always queued, and marks nothing as seen', async () => {
    const job = await start();
    const unkeyed = (digit) => ({ ...entry('a/0'), id: digit.repeat(32), key: undefined });
    expect((await job.add([unkeyed('1'), 'a/0', unkeyed('2')])).queued).toBe(3);
  });

  test('a claimed page belongs to one request through its retries, and is never queued', async () => {
    const job = await start();
    await job.add(['a/0', 'b/0']);
    const [first, other] = await job.lease();
    expect(await job.store.claim(first, 'pages', printOf('c/final'))).toBe(true);
    expect(await job.store.claim(other, 'pages', printOf('c/final'))).toBe(false);
    expect(await job.store.claim(first, 'pages', printOf(nameOf(other)))).toBe(false);
    await job.end(first, again(first));
    expect(await job.store.claim(await job.next(), 'pages', printOf('c/final'))).toBe(true);
    expect((await job.end(other, { entries: ['c/final'] })).queued).toBe(0);
  });

  test.each(['pages', 'items'])('without a lease, a claim of %s is true only the first time', async (space) => {
    const job = await start();
    await job.add(['a/0']);
    const claim = (lease?) => job.store.claim(lease, space, printOf('x/0'));
    expect([await claim(), await claim(), await claim(await job.next())]).toEqual([true, false, false]);
  });

  test('a key keeps the first value that it was given, until a restart', async () => {
    const { store } = await start();
    const answers = [store.remember('k', '汉'), store.remember('k', 'b'), store.remember('e', '')];
    expect([...(await Promise.all(answers)), await store.remember('e', 'c')]).toEqual(['汉', '汉', '', '']);
    await store.finish();
    await store.restart('second');
    expect(await store.remember('k', 'b')).toBe('b');
  });

  test('item values have a set of their own, which outlasts their page', async () => {
    const job = await start();
    await job.add(['a/0', 'b/0']);
    const [first, other] = await job.lease();
    expect(await job.store.claim(first, 'items', printOf('a/0'))).toBe(true);
    await job.end(first);
    expect(await job.store.claim(other, 'items', printOf('a/0'))).toBe(false);
  });
}

export function ends(start) {
  test('the end comes only when nothing is queued, delayed or leased', async () => {
    const job = await start();
    await job.add(['a/0']);
    const held = await job.next();
    job.store.release(held, FREE);
    expect((await job.store.lease(1)).end).toBeUndefined();
    await job.settle(held, again(held, 50));
    expect((await job.store.lease(0)).end).toBeUndefined();
    await job.end(await job.next());
    expect((await job.store.lease(0)).end).toBe('empty');
  });

  test('maxPages counts the leases out, and a failure gives its place back', async () => {
    const job = await start({ maxPages: 2 });
    await job.add(['a/0', 'b/0', 'c/0', 'd/0']);
    const leases = await job.lease();
    expect(leases).toHaveLength(2);
    await job.end(leases[0], failed(leases[0]));
    await job.end(leases[1], { counts: { pages: 1 } });
    expect(await job.drain()).toHaveLength(1);
    expect((await job.store.lease(1)).end).toBe('max-pages');
  });

  test('maxItems admits exactly so many, and room that was not used comes back', async () => {
    const job = await start({ maxItems: 5 });
    await job.add(['a/0', 'b/0', 'c/0', 'd/0']);
    const [a, b] = await job.lease(2);
    expect([await job.store.admit(a, 3), await job.store.admit(b, 3)]).toEqual([3, 2]);
    expect(await job.lease()).toEqual([]);
    await job.end(a, { counts: { items: 2 } });
    await job.end(b, { counts: { items: 2 } });
    const c = await job.next();
    expect(await job.store.admit(c, 3)).toBe(1);
    await job.end(c, { counts: { items: 1 } });
    expect(await job.store.lease(1)).toMatchObject({ leases: [], end: 'max-items' });
  });

  test('a lease that is no longer held changes nothing', async () => {
    const job = await start();
    await job.add(['a/0']);
    const held = await job.next();
    await job.end(held);
    expect(await job.store.admit(held, 1)).toBeUndefined();
    const result = await job.commit([{ lease: held, outcome: DONE, entries: [entry('a/1')], counts: { pages: 1 } }]);
    expect([result.lost, result.queued, result.counts]).toEqual([1, 0, {}]);
  });

  test('failed requests can be queued again, with their claims', async () => {
    const job = await start();
    await job.add(['a/0']);
    const held = await job.next();
    await job.store.claim(held, 'pages', printOf('a/final'));
    await job.end(held, failed(held));
    await job.store.finish();
    const { queued, finished, counts } = await job.store.retryFailed();
    expect([queued, finished, counts.failed ?? 0, counts['failed/timeout'] ?? 0]).toEqual([1, false, 0, 0]);
    expect((await job.store.retryFailed()).queued).toBe(1);
    expect(await job.store.claim(await job.next(), 'pages', printOf('a/final'))).toBe(true);
  });

  test('a page can queue its links in steps, and keeps its lease meanwhile', async () => {
    const job = await start();
    await job.add(['a/0']);
    const held = await job.next();
    const step = (entries) => job.settle(held, { outcome: { kind: 'continues' }, entries, counts: { links: 2 } });
    expect(await step(['b/0', 'a/0'])).toMatchObject({ lost: 0, queued: 1, counts: { links: 2, duplicates: 1 } });
    expect(await job.drain()).toEqual(['b/0']);
    expect((await job.store.lease(1)).end).toBeUndefined();
    expect((await job.end(held)).lost).toBe(0);
    expect(await step(['c/0', 'a/0'])).toMatchObject({ lost: 1, queued: 0, counts: { links: 2, duplicates: 1 } });
  });

  test('what a request gave earlier comes back with it, after a retry and after a failure', async () => {
    const job = await start();
    await job.add(['a/0']);
    const earlier = { rows: series('汉\ud800', 10_000), none: null, list: [] };
    let held = await job.next();
    expect(held.earlier).toBeUndefined();
    await job.end(held, { outcome: { ...again(held, 1).outcome, earlier } });
    held = await job.next();
    expect(held.earlier).toEqual(earlier);
    await job.end(held, { outcome: { ...failed(held).outcome, earlier: 0 } });
    await job.store.retryFailed();
    expect(await job.next()).toMatchObject({ earlier: 0, request: { attempt: 0 } });
  });

  test('a page whose items failed is queued again, and stays on the counts', async () => {
    const job = await start();
    await job.add(['a/0']);
    const held = await job.next();
    const { outcome, counts } = failed(held);
    await job.end(held, { outcome: { ...outcome, failure: { ...outcome.failure, kind: 'item' } }, counts });
    expect(await job.store.retryFailed()).toMatchObject({ queued: 1, counts });
  });

  test('a run ends when all that waits is under a long pause', async () => {
    const job = await start();
    await job.add(['a/0', 'a/1', 'b/0']);
    const [a, b] = await job.lease();
    const end = async () => (await job.store.lease(0)).end;
    job.store.release(a, { ...FREE, pauseMs: LONG_PAUSE_MS + 1 });
    await job.settle(a);
    expect(await end()).toBeUndefined();
    await job.end(b, again(b, 30));
    expect(await end()).toBeUndefined();
    await job.end(await job.next());
    expect(await job.store.lease(9)).toMatchObject({ leases: [], end: 'paused' });
    job.store.pace('c.test', { ...FREE, pauseMs: LONG_PAUSE_MS });
    await job.add(['c/0']);
    expect(await end()).toBeUndefined();
  });

  test('a restart empties a finished job', async () => {
    const job = await start();
    await job.add(['a/0']);
    const held = await job.next();
    await job.store.claim(held, 'items', printOf('x/0'));
    await job.end(held, { ...failed(held), metadata: { position: '1' } });
    await job.store.finish();
    const state = await job.store.restart('second');
    expect([state.runId, state.finished, state.counts, state.metadata]).toEqual(['second', false, {}, new Map()]);
    expect((await job.store.retryFailed()).queued).toBe(0);
    await job.add(['b/0', 'a/0']);
    const leases = await job.lease();
    expect(leases).toHaveLength(2);
    expect(
      await job.store.claim(
        leases.find(({ host }) => host === 'b.test'),
        'items',
        printOf('x/0'),
      ),
    ).toBe(true);
  });
}

export function resuming(newJob, kinds) {
  test('queues, counts and metadata are kept, and unsettled leases return with their claims', async () => {
    const open = await newJob();
    const first = await open();
    const longKey = 'k'.repeat(5000);
    await first.add(series('a/', 3));
    await first.commit([], { kept: '汉', gone: 'x', empty: '', [longKey]: 'long' });
    await first.end(await first.next(), { counts: { pages: 1 }, metadata: { gone: undefined } });
    await first.store.claim(await first.next(), 'items', printOf('x/0'));
    await first.store.close();

    const second = await open();
    expect(second.state).toMatchObject({ runId: first.state.runId, queued: 2, counts: { pages: 1 }, finished: false });
    expect(Object.fromEntries(second.state.metadata)).toEqual({ kept: '汉', empty: '', [longKey]: 'long' });
    const leases = await second.leaseAll();
    expect(leases.map(nameOf)).toEqual(['a/1', 'a/2']);
    expect(await second.store.claim(leases[1], 'items', printOf('x/0'))).toBe(false);
    expect(await second.store.claim(leases[0], 'items', printOf('x/0'))).toBe(true);
  });

  test.each(kinds)('the %s set is kept, without being named again', async (kind) => {
    const open = await newJob();
    const first = await open({ seen: { kind } });
    await first.add(series('a/', 50));
    await first.store.close();
    expect((await (await open()).add(series('a/', 60))).queued).toBe(60);
  });

  test('another kind of seen set is refused', async () => {
    const open = await newJob();
    const first = await open({ seen: { kind: 'bloom' } });
    await first.add(['a/0']);
    await first.store.close();
    await expect(open({ seen: { kind: 'exact' } })).rejects.toThrow(/bloom/);
  });

  test('a short pause and remembered values are there for the next run, and a long pause is not', async () => {
    const open = await newJob();
    const first = await open();
    await first.store.remember('k', 'first');
    first.store.pace('a.test', { ...FREE, pauseMs: LONG_PAUSE_MS + 1 });
    await first.lease(0);
    first.store.pace('a.test', { ...FREE, pauseMs: LONG_PAUSE_MS - 1 });
    first.store.pace('b.test', { ...FREE, pauseMs: 60_000 });
    await first.add(['a/0', 'b/0']);
    await first.store.close();
    const second = await open();
    expect(await second.drain()).toEqual(['a/0']);
    expect(await second.store.remember('k', 'second')).toBe('first');
  });

  test('a delayed retry still waits', async () => {
    const open = await newJob();
    const first = await open();
    await first.add(['a/0']);
    const held = await first.next();
    const before = Date.now();
    await first.end(held, again(held, 300));
    await first.store.close();
    expect((await (await open()).next()).id).toBe(held.id);
    expect(Date.now() - before).toBeGreaterThanOrEqual(290);
  });

  test('limits count over all runs, and a job is finished only with nothing left', async () => {
    const open = await newJob();
    for (const [maxPages, pages, finished] of [
      [2, 2, false],
      [3, 1, false],
      [9, 2, false],
      [9, 0, true],
    ]) {
      const job = await open({ maxPages });
      expect(job.state.finished).toBe(finished);
      await job.add(series('a/', 5));
      expect(await job.drain()).toHaveLength(pages);
      await job.store.finish();
      await job.store.close();
    }
  });
}
