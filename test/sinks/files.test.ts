import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { gzipSync } from 'node:zlib';
import { branch } from 'crawlpipe';
import { json, jsonl, output } from 'crawlpipe/pipelines';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/scratch.ts';
import { numbered, openDriver, readItems, store, TEXT_FILES } from './support.ts';

describe.each([...TEXT_FILES, 'out.sqlite'])('a file with content: %s', (name) => {
  test('is refused by name, and replaced only on request', async () => {
    const path = scratch()(name);
    await store(output(path), numbered(2));
    const message = expect.stringMatching(new RegExp(`${name}.*--append.*--overwrite`));
    await expect(store(output(path), numbered(1))).rejects.toMatchObject({ code: 'output-exists', message });
    expect(readItems(path)).toEqual(numbered(2));
    await (await openDriver(output(path), { existing: 'overwrite' })).close();
    expect(readItems(path)).toEqual([]);
  });

  test('is missed by its job if it is gone, unless that appends', async () => {
    const path = scratch()(name);
    const first = await openDriver(output(path));
    await first.write(...numbered(2));
    await first.close();
    const { position } = first;
    fs.rmSync(path);
    await expect(openDriver(output(path), { position })).rejects.toMatchObject({ code: 'output-changed' });
    const rest = await openDriver(output(path), { position, existing: 'append' });
    await rest.write(...numbered(1, 2));
    await rest.close();
    expect(readItems(path)).toEqual(numbered(1, 2));
    expect(rest.warnings).toHaveLength(1);
  });
});

describe.each(TEXT_FILES)('resuming %s', (name) => {
  /** Commits two rows, then writes two batches more unless the stop is clean. */
  async function stopped(clean: boolean) {
    const file = scratch();
    const path = file(name);
    const opened = await openDriver(output(path));
    await opened.write(...numbered(2));
    const { position } = opened;
    let beforeLast = Buffer.alloc(0);
    for (const item of clean ? [] : numbered(2, 2)) {
      beforeLast = fs.readFileSync(path);
      await opened.write(item);
    }
    await opened.close(clean);
    return { file, path, position, beforeLast };
  }

  const changes: Record<string, (path: string) => unknown> = {
    'added to': (path) => fs.appendFileSync(path, 'x\n'),
    edited: (path) => fs.writeFileSync(path, fs.readFileSync(path).fill('X', 14, 15)),
    shortened: (path) => fs.truncateSync(path, 12),
    replaced: (path) => fs.writeFileSync(path, 'other rows\n'.repeat(50)),
    async 'added to by another job that crashed'(path) {
      const other = await openDriver(output(path), { existing: 'append' });
      await other.write({ name: 'theirs' });
      await other.close(false);
    },
  };

  test.each(Object.keys(changes))('never cuts a file that was %s', async (change) => {
    for (const clean of [true, false]) {
      const { path, position } = await stopped(clean);
      await changes[change]!(path);
      const changed = fs.readFileSync(path);
      for (const existing of ['refuse', 'overwrite'] as const)
        await expect(openDriver(output(path), { position, existing })).rejects.toMatchObject({
          code: 'output-changed',
        });
      expect(fs.readFileSync(path)).toEqual(changed);
    }
  });

  test('cuts a write that was torn at any byte, and leaves nothing beside the file', async () => {
    const { file, path, position, beforeLast } = await stopped(false);
    const whole = fs.readFileSync(path);
    for (let written = position.mark.size; written <= whole.length; written += 3) {
      fs.writeFileSync(path, Buffer.concat([whole.subarray(0, written), beforeLast.subarray(written)]));
      await (await openDriver(output(path), { position })).close(false);
      expect(readItems(path)).toEqual(numbered(2));
    }
    await (await openDriver(output(path), { position })).close();
    expect(fs.readdirSync(file())).toEqual([name]);
  });
});

test('any run of batches, crashes, stops and new fields gives the rows that were committed', async () => {
  const item = fc.dictionary(
    fc.constantFrom('a', 'b', 'c', 'd;e', '"f"\n', 'https://g.example/'),
    fc.stringMatching(/^[a-z][a-z ,;"\r\n\0中]{0,8}$/),
    {
      minKeys: 1,
      noNullPrototype: true,
    },
  );
  const batches = fc.array(fc.array(item, { minLength: 1, maxLength: 3 }), { maxLength: 2 });
  const runs = fc.array(fc.record({ committed: batches, lost: batches }), { maxLength: 4 });
  const file = scratch();
  let count = 0;
  const property = fc.asyncProperty(fc.constantFrom(...TEXT_FILES, 'out.csv'), runs, async (name, plan) => {
    const path = file(`${count++}`, name);
    let position;
    for (const { committed, lost } of [...plan, { committed: [], lost: [] }]) {
      const opened = await openDriver(output(path), { position });
      for (const batch of committed) await opened.write(...batch);
      position = opened.position;
      for (const batch of lost) await opened.writeUncommitted(...batch);
      await opened.close(lost.length === 0);
      readItems(path);
    }
    expect(readItems(path)).toEqual(plan.flatMap(({ committed }) => committed.flat()));
  });
  await fc.assert(property, { seed: 7, numRuns: Number(process.env.RUNS ?? 50) });
});

test("one output's refusal leaves the others as they were", async () => {
  const file = scratch();
  for (const name of ['a.jsonl', 'b.jsonl']) await store(jsonl(file(name)), numbered(1));
  const sinks = branch(jsonl(file('a.jsonl'), { overwrite: true }), json(file('c.json')), jsonl(file('b.jsonl')));
  await expect(store(sinks as never, numbered(3))).rejects.toMatchObject({ code: 'output-exists' });
  expect(readItems(file('a.jsonl'))).toEqual(numbered(1));
  expect(fs.existsSync(file('c.json'))).toBe(false);
});

test.each([
  ['out.jsonl', '{"name":"item 0"}', 1],
  ['out.json', '[\r\n  {\r\n    "name": "item 0"\r\n  }\r\n]' + ' '.repeat(99), 1],
  ['out.json', '[ ]', 0],
  ['out.json', '\n', 0],
  ['out.csv', 'name\nitem 0', 1],
])('appends to a %s that holds %j, gzipped or not', async (name, text, count) => {
  const file = scratch();
  for (const [path, bytes] of [
    [file(name), text],
    [file(`${name}.gz`), gzipSync(text)],
  ] as const) {
    fs.writeFileSync(path, bytes);
    const opened = await openDriver(output(path), { existing: 'append' });
    await opened.write(...numbered(1, count));
    await opened.close();
    expect(readItems(path)).toEqual(numbered(count + 1));
  }
});

test.each([
  ['out.json', '{"a":1}\n', /does not hold a JSON array/],
  ['out.json', '[{"a":1},', /no closing/],
  ['out.jsonl', '[\n{"a":1}]', /holds a JSON array/],
  ['out.jsonl', Buffer.from('\uFEFF{"a":1}\n', 'utf16le'), /not UTF-8/],
  ['out.jsonl.gz', gzipSync('{"a":1}\n').subarray(0, 20), /not a whole gzip file/],
  ['out.csv', Buffer.from('name\ncaf\xe9\n', 'latin1'), /not UTF-8/],
  ['out.csv', 'a,b\n1,"open\n', /not valid CSV/],
  ['out.csv', 'https://a.example/,one\n', /no header/],
  ['out.csv', 'tags\na;b\nc;d\n', /header of a single column, or a title/],
  ['out.sqlite', 'some text, and no database', /not a database that crawlpipe made/],
])('says why it cannot append to a %s (%#)', async (name, bytes, message) => {
  const path = scratch()(name);
  fs.writeFileSync(path, bytes);
  await expect(openDriver(output(path), { existing: 'append' })).rejects.toThrow(message);
  expect(fs.readFileSync(path)).toEqual(Buffer.from(bytes));
});

test('gzip compresses rows that come one at a time', async () => {
  const file = scratch();
  const items = numbered(200).map(({ name }) => ({ url: 'https://blog.example/archive/posts/2024/', name }));
  const opened = await openDriver(jsonl(file('out.jsonl.gz')), { durable: false });
  for (const item of items) await opened.write(item);
  await opened.close();
  expect(
    execFileSync('gzip', ['-dc', file('out.jsonl.gz')])
      .toString()
      .split('\n'),
  ).toHaveLength(201);
  expect(fs.statSync(file('out.jsonl.gz')).size).toBeLessThan(JSON.stringify(items).length / 3);
});

test.skipIf(process.platform === 'win32')('writes into a FIFO', async () => {
  const path = scratch()('out.json');
  execFileSync('mkfifo', [path]);
  const [text] = await Promise.all([fs.promises.readFile(path, 'utf8'), store(json(path), numbered(9000))]);
  expect(JSON.parse(text)).toEqual(numbered(9000));
});

test('says what is wrong with a target', async () => {
  expect(() => output('out.xml')).toThrow(/cannot tell the format.*\.jsonl/);
  expect(() => output('ftp://ann:secret@host/db')).toThrow(/^ftp:\/\/ is not a known output/);
  expect(() => jsonl('a.jsonl', { append: true, overwrite: true })).toThrow(/not both/);
  expect(() => jsonl({ append: true } as never)).toThrow(/path first/);
  await expect(store(jsonl(scratch()()), [])).rejects.toThrow(/it is a folder/);
  expect(['OUT.CSV', 'out.txt:jsonl', '-:csv', '/dev/stdout'].map((target) => output(target).driver.name)).toEqual([
    'OUT.CSV',
    'out.txt',
    'stdout',
    'stdout',
  ]);
});
