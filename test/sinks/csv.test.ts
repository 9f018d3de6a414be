import { chmodSync, lstatSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { csv } from 'crawlpipe/pipelines';
import { expect, test } from 'vitest';
import { scratch } from '../support/scratch.ts';
import { openDriver, readItems, store } from './support.ts';

test('writes values readably, after a BOM for Excel', async () => {
  const path = scratch()('out.csv');
  await store(csv(path), [
    { 名: '中文', on: new Date(0), ok: false, n: -1.5, no: null, tags: ['a', 'b'], by: { id: 1 } },
  ]);
  expect(readFileSync(path, 'utf8')).toBe(
    '\uFEFF名,on,ok,n,no,tags,by\r\n中文,1970-01-01T00:00:00.000Z,false,-1.5,,"[""a"",""b""]","{""id"":1}"\r\n',
  );
});

test('no text becomes a formula, and negative numbers stay numbers', async () => {
  const path = scratch()('out.csv');
  const formulas = ['=1+1', '+1', '-1+1', '-A1', '@SUM(A1)', '\t=1', '\r=1', '  =1', '＝1', "-2+3+cmd|' /C calc'!A0"];
  const harmless = ['-5', '-3.14', '-1,234.50', '-1e3', '-20%', '-', 'a=b', '007'];
  await store(
    csv(path),
    [...formulas, ...harmless].map((text) => ({ '=name': text })),
  );
  const expected = [...formulas.map((text) => `'${text}`), ...harmless];
  expect(readItems(path)).toEqual(expected.map((text) => ({ "'=name": text })));
});

test('a file for programs can keep text that looks like a formula', async () => {
  const path = scratch()('out.csv');
  await store(csv(path, { escapeFormulas: false }), [{ '@id': '+86 138 0000 0000' }]);
  expect(readItems(path)).toEqual([{ '@id': '+86 138 0000 0000' }]);
});

test.each(['out.csv', 'out.csv.gz'])('with a job, no row of %s is ever wider than the header', async (name) => {
  const file = scratch();
  const first = await openDriver(csv(file(name)));
  await first.write({ a: '1' });
  await first.write({ b: '2' });
  expect(readItems(file(name))).toEqual([{ a: '1' }, { b: '2' }]);

  // The job dies when the row is committed, and its column is not yet in the file.
  await first.writeUncommitted({ c: '3' });
  const { position } = first;
  await first.writeUncommitted({ d: 'lost' });
  await first.close(false);
  expect(readItems(file(name))).toEqual([{ a: '1' }, { b: '2' }]);

  await (await openDriver(csv(file(name)), { position })).close();
  expect(readItems(file(name))).toEqual([{ a: '1' }, { b: '2' }, { c: '3' }]);
  expect(readdirSync(file())).toEqual([name]);
});

test('a job of 0.1.0 that left rows wider than the header is resumed, and its file mended', async () => {
  const path = scratch()('out.csv');
  // The file and the position as that version wrote them.
  writeFileSync(path, '\uFEFFa\r\n1\r\n,2\r\n');
  const position = {
    owner: '74f12411-5a65-40a5-8bf2-860364ba8f74',
    mark: { size: 13, crc: 1_903_336_498, trailer: '' },
    member: null,
    format: { delimiter: ',', newline: '\r\n', columns: ['a', 'b'], headerAt: 0, records: 3, headed: 1, lead: '' },
  };
  const opened = await openDriver(csv(path), { position });
  await opened.write({ a: '3' });
  expect(readItems(path)).toEqual([{ a: '1' }, { b: '2' }, { a: '3' }]);
  await opened.close();
});

test('rows that waited for their column are missed if they are gone, and kept if their file is', async () => {
  for (const gone of ['.out.csv.held', 'out.csv']) {
    const file = scratch();
    const first = await openDriver(csv(file('out.csv')));
    await first.write({ a: '1' });
    await first.writeUncommitted({ b: 'waiting' });
    await first.close(false);
    rmSync(file(gone));
    const { position } = first;
    await expect(openDriver(csv(file('out.csv')), { position })).rejects.toMatchObject({ code: 'output-changed' });
    if (gone !== 'out.csv') continue;
    const again = await openDriver(csv(file('out.csv')), { position, existing: 'append' });
    await again.close();
    expect(readFileSync(/kept in (.*)\.$/.exec(again.warnings[1])[1], 'utf8')).toContain('waiting');
  }
});

test('writes only the columns that are named, even with no rows', async () => {
  const file = scratch();
  const options = { columns: ['b', 'a'], delimiter: ';', bom: false } as const;
  await store(csv(file('empty.csv'), options), []);
  await store(csv(file('out.csv'), options), [{ a: 1, c: 3 }]);
  expect(readFileSync(file('empty.csv'), 'utf8')).toBe('b;a\r\n');
  expect(readFileSync(file('out.csv'), 'utf8')).toBe('b;a\r\n;1\r\n');
});

test('a row with one empty cell is still a row', async () => {
  const path = scratch()('out.csv');
  await store(csv(path), [{ a: '' }, { a: null }, { a: 'x' }]);
  expect(readFileSync(path, 'utf8')).toBe('\uFEFFa\r\n""\r\n""\r\nx\r\n');
});

test('columns that keep appearing all get their names, and the file is not copied for each', async () => {
  const path = scratch()('out.csv');
  const items = Array.from({ length: 100 }, (_, index) => ({ text: 'x'.repeat(20_000), [`c${index}`]: 'y' }));
  const opened = await openDriver(csv(path), { durable: false });
  for (const item of items) await opened.write(item);
  const early = readItems(path);
  expect(early.length).toBeLessThan(90);
  expect(early).toEqual(items.slice(0, early.length));
  await opened.close();
  expect(readItems(path)).toEqual(items);
});

test('refuses a row that would pass the limit of columns, or has no fields', async () => {
  const path = scratch()('out.csv');
  const wide = Object.fromEntries(Array.from({ length: 16_385 }, (_, index) => [`c${index}`, 1]));
  const opened = await openDriver(csv(path));
  const refused = await opened.write({}, wide, ['a list'], { a: 'x' });
  await opened.close();
  expect(refused.join('\n')).toMatch(/no fields\n.*16384 columns.*\n.*not an object/);
  expect(readItems(path)).toEqual([{ a: 'x' }]);
});

test.each([
  ['another order', 'title,url\r\nold,u0\r\n', 'title,url,n\r\nold,u0,\r\nnew,u1,1\r\n'],
  ['a BOM, quotes and LF', '\uFEFF"url","title"\n"u0","a\r\nb"', '\uFEFF"url","title",n\n"u0","a\r\nb",\nu1,new,1\n'],
  ['CR', 'url,title\ru0,old\r', 'url,title,n\ru0,old,\ru1,new,1\r'],
  ['semicolons', 'url;title\nu0;a, b, c\n', 'url;title;n\nu0;a, b, c;\nu1;new;1\n'],
  ['tabs', 'url\ttitle\n', 'url\ttitle\tn\nu1\tnew\t1\n'],
  ['a sep line', 'sep=;\nurl;title\n', 'sep=;\nurl;title;n\nu1;new;1\n'],
  ['other case and spacing', 'URL, Title \nu0,old\n', 'URL, Title ,n\nu0,old,\nu1,new,1\n'],
  ['a title and empty rows', 'Posts,\n\nurl,title\n\nu0,old\n', 'Posts,\n\nurl,title,n\n\nu0,old,\nu1,new,1\n'],
  ['a column of notes with no name', 'url,title\nu0,old,mine\n', 'url,title,,n\nu0,old,mine,\nu1,new,,1\n'],
  ['one column', 'title\nA | B\nC | D\n', 'title,url,n\nA | B,,\nC | D,,\nnew,u1,1\n'],
  ['an index column', ',url\n0,u0\n', ',url,title,n\n0,u0,,\n,u1,new,1\n'],
  ['commas at the ends of rows', 'url,title\na,b,\nc,d,\n', 'url,title,,n\na,b,,\nc,d,,\nu1,new,,1\n'],
  ['only empty rows', '\n\n', '\n\nurl,title,n\r\nu1,new,1\r\n'],
])('appends by column name to a file with %s', async (_what, before, after) => {
  const path = scratch()('out.csv');
  writeFileSync(path, before);
  await store(csv(path, { append: true }), [{ url: 'u1', title: 'new', n: 1 }]);
  expect(readFileSync(path, 'utf8')).toBe(after);
});

test('a file of one column gets the chosen separator when a later run widens it', async () => {
  const path = scratch()('out.tsv');
  for (const item of [{ a: 1 }, { a: 2, b: 3 }]) await store(csv(path, { delimiter: '\t', append: true }), [item]);
  expect(readFileSync(path, 'utf8')).toBe('\uFEFFa\tb\r\n1\t\r\n2\t3\r\n');
});

test('fields that differ only in case keep a column each', async () => {
  const path = scratch()('out.csv');
  writeFileSync(path, 'Name\nold\n');
  await store(csv(path, { append: true }), [{ name: 'lower', Name: 'upper' }]);
  expect(readItems(path)).toEqual([{ Name: 'old' }, { Name: 'upper', name: 'lower' }]);
});

test.skipIf(process.platform === 'win32')('a new column keeps a link and the mode of its file', async () => {
  const file = scratch();
  writeFileSync(file('real.csv'), 'a\n1\n');
  chmodSync(file('real.csv'), 0o640);
  symlinkSync(file('real.csv'), file('link.csv'));
  await store(csv(file('link.csv'), { append: true }), [{ b: 2 }]);
  expect(lstatSync(file('link.csv')).isSymbolicLink()).toBe(true);
  expect(statSync(file('real.csv')).mode & 0o777).toBe(0o640);
  expect(readItems(file('real.csv'))).toEqual([{ a: '1' }, { b: '2' }]);
});
