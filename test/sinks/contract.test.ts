import { output } from 'crawlpipe/pipelines';
import { describe, expect, test } from 'vitest';
import { hasMongo, mongoDatabase } from '../support/mongo.ts';
import { scratch } from '../support/scratch.ts';
import { numbered, openDriver, readItems, store, TEXT_FILES } from './support.ts';

async function outputOf(kind: string) {
  if (kind === 'mongodb') {
    const { target, read } = await mongoDatabase();
    return { sink: () => output(target('items')), read: () => read('items') };
  }
  const path = scratch()('new', 'folder', kind);
  return { sink: () => output(path), read: async () => readItems(path) };
}

describe.each([...TEXT_FILES, 'out.sqlite', ...(hasMongo ? ['mongodb'] : [])])('every sink: %s', (kind) => {
  test('stores plain items from any stream, past its buffers', async () => {
    const { sink, read } = await outputOf(kind);
    await store(sink(), numbered(2500));
    expect(await read()).toEqual(numbered(2500));
  });

  test('is valid after an empty run, and takes a run after it', async () => {
    const { sink, read } = await outputOf(kind);
    await store(sink(), []);
    expect(await read()).toEqual([]);
    await store(sink(), numbered(2));
    expect(await read()).toEqual(numbered(2));
  });

  test('keeps text as it is, and never changes an item', async () => {
    const { sink, read } = await outputOf(kind);
    const item = Object.freeze({ 标题: '中, "x"\r\ny\u2028😀\0', 'a.b': '007', $set: "'; DROP TABLE items; --" });
    const odd = JSON.parse('{ "__proto__": "own" }');
    await store(sink(), [item, odd]);
    expect(JSON.stringify(await read())).toBe(JSON.stringify([item, odd]));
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
    expect(await read()).toEqual(numbered(2));
  });

  test('can be read after every batch', async () => {
    const { sink, read } = await outputOf(kind);
    const opened = await openDriver(sink());
    for (const [index, item] of numbered(3).entries()) {
      await opened.write(item);
      expect(await read()).toEqual(numbered(index + 1));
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
      await again.write(...numbered(2, kept));
      await again.write(...numbered(3, kept + 2));
      await again.close(committed);
    }
    expect(await read()).toEqual(numbered(kept + 5));
  });

  test('opens again after a crash before the first commit', async () => {
    const { sink, read } = await outputOf(kind);
    await (await openDriver(sink())).close(false);
    const again = await openDriver(sink());
    await again.write(...numbered(1));
    await again.close();
    expect(await read()).toEqual(numbered(1));
  });

  test('appends, and resumes an append', async () => {
    const { sink, read } = await outputOf(kind);
    await store(sink(), numbered(2));
    const crashed = await openDriver(sink(), { existing: 'append' });
    const { position } = crashed;
    await crashed.write(...numbered(1, 2));
    await crashed.close(false);
    const resumed = await openDriver(sink(), { existing: 'append', position });
    await resumed.write(...numbered(2, 2));
    await resumed.close();
    expect(await read()).toEqual(numbered(4));
    expect(resumed.warnings).toEqual([]);
  });
});
