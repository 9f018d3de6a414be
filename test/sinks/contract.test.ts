import { describe, expect, test } from 'vitest';
import { inOrder } from '../support/crawling.ts';
import { KINDS, outputOf } from './kinds.ts';
import { numbered, openDriver, store } from './support.ts';

const collator = new Intl.Collator('en', { numeric: true });

describe.each(KINDS)('every sink: %s', (kind) => {
  const isServer = !kind.includes('.');
  /** Files keep their rows in order, and servers in none. */
  const sorted = async (read) =>
    isServer ? (await read()).toSorted((a, b) => collator.compare(a.name, b.name)) : read();

  test('stores plain items from any stream, past its buffers', async () => {
    const { sink, read } = await outputOf(kind);
    await store(sink(), numbered(2500));
    expect(await sorted(read)).toEqual(numbered(2500));
  });

  test('is valid after an empty run, and takes a run after it', async () => {
    const { sink, read } = await outputOf(kind);
    await store(sink(), []);
    expect(await sorted(read)).toEqual([]);
    await store(sink(), numbered(2));
    expect(await sorted(read)).toEqual(numbered(2));
  });

  test('can be closed without having been opened', async () => {
    const { driver } = (await outputOf(kind)).sink();
    await expect(driver.close(false)).resolves.toBeUndefined();
  });

  test('keeps text as it is, and never changes an item', async () => {
    const { sink, read } = await outputOf(kind);
    const nul = kind === 'postgres' ? '' : '\0';
    const item = Object.freeze({ 标题: `中, "x"\r\ny\u2028😀${nul}`, 'a.b': '007', $set: "'; DROP TABLE items; --" });
    // Node's MySQL client cannot read a column of that name, so there it gets another.
    const odd = JSON.parse(`{ "${kind === 'mysql' ? 'constructor' : '__proto__'}": "own" }`);
    await store(sink(), [item, odd]);
    const asText = (items) => inOrder(items.map((one) => JSON.stringify(one)));
    expect(asText(await read())).toEqual(asText([item, odd]));
  });

  test('refuses what it cannot hold, naming the field, at no cost to other rows', async () => {
    const { sink, read } = await outputOf(kind);
    const circular: Record<string, unknown> = {};
    circular.loop = circular;
    const opened = await openDriver(sink());
    expect(await opened.write({ when: new Date(Number.NaN) })).toEqual([expect.stringContaining('when')]);
    const refused = await opened.write(...numbered(1), circular, { action() {} }, ...numbered(1, 1));
    await opened.close();
    expect(refused).toEqual([expect.stringContaining('loop'), expect.stringContaining('action')]);
    expect(await sorted(read)).toEqual(numbered(2));
  });

  test.skipIf(/parquet|xlsx|part|s3/.test(kind))('can be read after every batch', async () => {
    const { sink, read } = await outputOf(kind);
    const opened = await openDriver(sink());
    for (const [index, item] of numbered(3).entries()) {
      await opened.write(item);
      expect(await sorted(read)).toEqual(numbered(index + 1));
    }
    await opened.close();
  });

  test.each([0, 2])('holds each row once when all but %i are replayed, again and again', async (kept) => {
    const { sink, read } = await outputOf(kind);
    const first = await openDriver(sink());
    if (kept > 0) await first.write(...numbered(kept));
    const { position } = first;
    await first.close(false);
    for (const committed of [false, false, true]) {
      const again = await openDriver(sink(), { position }, kept);
      await again.writeUncommitted(...numbered(2, kept));
      await again.writeUncommitted(...numbered(3, kept + 2));
      await again.close(committed);
    }
    expect(await sorted(read)).toEqual(numbered(kept + 5));
  });

  test('opens again after a crash before the first commit', async () => {
    const { sink, read } = await outputOf(kind);
    await (await openDriver(sink())).close(false);
    const again = await openDriver(sink());
    await again.write(...numbered(1));
    await again.close();
    expect(await sorted(read)).toEqual(numbered(1));
  });

  test('goes on after a stop in order, as often as it is resumed', async () => {
    const { sink, read } = await outputOf(kind);
    let position;
    let count = 0;
    for (const more of [2, 0, 1]) {
      const opened = await openDriver(sink(), { position }, count);
      if (more > 0) await opened.write(...numbered(more, count));
      await opened.close();
      position = opened.position;
      expect(await sorted(read)).toEqual(numbered((count += more)));
    }
  });

  test('appends, and resumes an append', async () => {
    const { sink, read } = await outputOf(kind);
    await store(sink(), numbered(2));
    const crashed = await openDriver(sink(), { existing: 'append' });
    const { position } = crashed;
    await crashed.writeUncommitted(...numbered(1, 2));
    await crashed.close(false);
    const resumed = await openDriver(sink(), { existing: 'append', position });
    await resumed.write(...numbered(2, 2));
    await resumed.close();
    expect(await sorted(read)).toEqual(numbered(4));
    expect(resumed.warnings).toEqual([]);
  });
});
