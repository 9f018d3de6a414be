import { readFileSync, writeFileSync } from 'node:fs';
import { output, parquet, xlsx } from 'crawlpipe/pipelines';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { hasReaders, readTables, runPython } from '../support/readers.ts';
import { scratch } from '../support/scratch.ts';
import { numbered, openDriver, store } from './support.ts';

const typesOf = (path: string) =>
  runPython(
    `import pyarrow.parquet as parquet
show({field.name: str(field.type) for field in parquet.read_schema(sys.argv[1])})`,
    path,
  );

describe.runIf(hasReaders)('Parquet', () => {
  const AT = new Date('2024-05-01T08:00:00.123Z');

  test.each([
    [5, 20_000, [8000, 8000, 4000]],
    [100, 2500, [1000, 1000, 500]],
  ])('keeps the row groups of %d columns small, since each is held in memory', async (columns, rows, sizes) => {
    const path = scratch()('out.parquet');
    const item = Object.fromEntries(Array.from({ length: columns }, (_, index) => [`c${index}`, 1]));
    await store(parquet(path), Array(rows).fill(item));
    const script = `import pyarrow.parquet as parquet
file = parquet.read_metadata(sys.argv[1])
show([file.row_group(index).num_rows for index in range(file.num_row_groups)])`;
    expect(runPython(script, path)).toEqual(sizes);
  });

  test('has typed columns and lists, also for fields that come late or are mixed', async () => {
    const path = scratch()('out.parquet');
    const first = { id: 1, price: 10, mixed: 5, tags: [], sizes: [1], shape: 'x', none: null };
    const last = { id: 2 ** 40, price: 0.5, mixed: 'N/A', tags: ['中', null], sizes: [1.5], shape: { a: [1] } };
    const late = { at: AT, ok: false, ids: [2 ** 40], big: 2n ** 62n };
    await store(parquet(path), [...Array(30_000).fill(first), { ...last, ...late }]);
    expect(typesOf(path)).toEqual({
      id: 'int64',
      price: 'double',
      mixed: 'string',
      tags: 'list<element: string>',
      sizes: 'list<element: double>',
      shape: expect.stringMatching(/string|json/),
      none: 'string',
      at: 'timestamp[ms, tz=UTC]',
      ok: 'bool',
      ids: 'list<element: int64>',
      big: 'int64',
    });
    const rows = readTables(path);
    expect(rows).toHaveLength(30_001);
    expect(rows[0]).toEqual({ id: 1, price: 10, mixed: '5', tags: [], sizes: [1], shape: '"x"' });
    expect(rows.at(-1)).toEqual({
      ...last,
      ...late,
      shape: '{"a":[1]}',
      at: '@2024-05-01T08:00:00.123+00:00',
      big: 2 ** 62,
    });
  });

  test('takes types from the schema and from the columns option, even with no rows', async () => {
    const file = scratch();
    const schema = z.object({ price: z.number().nullable(), tags: z.array(z.int()), at: z.date() });
    const opened = await openDriver(parquet(file('schema.parquet')), { spider: { name: 'shop', schema } });
    await opened.write({ at: AT, price: 1 });
    await opened.close();
    expect(Object.values(typesOf(file('schema.parquet')))).toEqual([
      'double',
      'list<element: int64>',
      'timestamp[ms, tz=UTC]',
    ]);
    await store(parquet(file('empty.parquet'), { columns: { at: 'timestamp', n: 'integer' } }), []);
    expect(typesOf(file('empty.parquet'))).toEqual({ at: 'timestamp[ms, tz=UTC]', n: 'int64' });
  });

  test('any values give the same file in one run and in two', async () => {
    const scalar = fc.oneof(
      fc.integer(),
      fc.double({ noNaN: true, noDefaultInfinity: true }),
      fc.string(),
      fc.boolean(),
    );
    const value = fc.oneof(scalar, fc.array(scalar, { maxLength: 2 }), fc.constantFrom(null, AT, { date: 1 }, [[1]]));
    const items = fc.array(fc.dictionary(fc.constantFrom('a', 'b.c', ''), value, { minKeys: 1 }), { maxLength: 3 });
    const file = scratch();
    const [whole, halves] = [[], []];
    for (const [index, [first, second]] of fc.sample(fc.tuple(items, items), { seed: 3, numRuns: 150 }).entries()) {
      whole.push(file(`whole${index}.parquet`));
      halves.push(file(`halves${index}.parquet`));
      await store(parquet(whole[index]), [...first, ...second]);
      for (const half of [first, second]) await store(parquet(halves[index], { append: true }), half);
    }
    // A number that an earlier run has stored as text stays text inside JSON.
    const unquoted = (rows) => JSON.stringify(rows).replaceAll('\\"', '');
    expect(unquoted(readTables(...halves))).toBe(unquoted(readTables(...whole)));
  });
});

describe.runIf(hasReaders)('Excel', () => {
  test('has real numbers and dates, whole text, and no formula', async () => {
    const path = scratch()('out.xlsx');
    const texts = ['=1+1', '+86 138', '007', ' 中文😀 <&> ', 'a\r\nb\x01\uffff', '_x0041_', '#N/A'];
    const kept = [...texts, -1.5, 1e21, true];
    const asText = [2 ** 53 - 1, new Date('1850-01-01'), ['a']];
    const values = [...kept, new Date('2024-05-01T08:00:00.123Z'), ...asText];
    await store(
      xlsx(path),
      values.map((value) => ({ '=name': value })),
    );
    const expected = [...kept, '@2024-05-01T08:00:00.123', '9007199254740991', '1850-01-01T00:00:00.000Z', '["a"]'];
    expect(readTables(path)).toEqual(expected.map((value) => ({ '=name': value })));
    const script =
      "import openpyxl\nshow(''.join(cell.data_type for cell in openpyxl.load_workbook(sys.argv[1]).active['A']))";
    expect(runPython(script, path)).toBe('ssssssssnnbdsss');
  });

  test('refuses a row that a cell or a sheet cannot hold, and cuts nothing', async () => {
    const path = scratch()('out.xlsx');
    const fits = { text: '中'.repeat(32_767) };
    const wide = Object.fromEntries(Array.from({ length: 16_384 }, (_, index) => [`c${index}`, 1]));
    const opened = await openDriver(xlsx(path));
    const refused = await opened.write(fits, { long: `${fits.text}x` }, wide);
    await opened.close();
    expect(refused).toEqual([expect.stringMatching(/"long".*32767/), expect.stringContaining('16384 columns')]);
    expect(readTables(path)).toEqual([fits]);
  });

  test('goes on in a new sheet after the last row', { timeout: 180_000 }, async () => {
    const path = scratch()('out.xlsx');
    const opened = await openDriver(xlsx(path), { durable: false });
    for (let from = 0; from < 2 ** 20; from += 2 ** 14)
      await opened.write(...Array.from({ length: 2 ** 14 }, (_, index) => ({ n: from + index })));
    await opened.close();
    await store(xlsx(path, { append: true }), [{ late: 'x' }]);
    const script = `import openpyxl, zipfile
first, second = openpyxl.load_workbook(sys.argv[1], read_only=True)
show([first.max_row, zipfile.ZipFile(sys.argv[1]).read('xl/worksheets/sheet1.xml').count(b'<row '), list(second.values)])`;
    expect(runPython(script, path)).toEqual([
      2 ** 20,
      2 ** 20,
      [
        ['n', 'late'],
        [2 ** 20 - 1, null],
        [null, 'x'],
      ],
    ]);
  });
});

test.runIf(hasReaders).each([
  ['out.parquet', 'import pyarrow.parquet as p; p.write_table(p.ParquetFile(path).read(), path)'],
  ['out.xlsx', 'import openpyxl; openpyxl.load_workbook(path).save(path)'],
])('%s is not added to once another program has saved it, or if it is cut', async (name, save) => {
  const path = scratch()(name);
  await store(output(path), numbered(2));
  runPython(`path = sys.argv[1]\n${save}\nshow(0)`, path);
  await expect(openDriver(output(path), { existing: 'append' })).rejects.toThrow(/another program/);
  writeFileSync(path, readFileSync(path).subarray(0, 100));
  await expect(openDriver(output(path), { existing: 'append' })).rejects.toThrow(/not a whole/);
  await expect(openDriver(output(path))).rejects.toMatchObject({ code: 'output-exists' });
});
