import { writeFileSync } from 'node:fs';
import { PassThrough, Readable } from 'node:stream';
import { type Failure, readStartUrls } from 'crawlpipe';
import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { startNode } from '../support/command.js';
import { scratch } from '../support/scratch.js';

async function read(content: string | Buffer, { column = undefined as string | undefined, chunkSize = 7 } = {}) {
  const bytes = Buffer.from(content);
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunkSize) chunks.push(bytes.subarray(at, at + chunkSize));
  const failures: Failure[] = [];
  const requests = readStartUrls(Readable.from(chunks), { column, onBadRow: (failure) => failures.push(failure) });
  const rows = [];
  for await (const { url, data } of requests) rows.push({ url, ...(data as object) });
  return { rows, problems: failures.map((failure) => failure.message) };
}

test('reads a URL a line', async () => {
  expect(await read('# shops, by size\nHTTP://A.test#top\r\n\n  http://b.test/1,2;3 \r"http://c.test/书 1"')).toEqual({
    rows: [{ url: 'http://a.test/' }, { url: 'http://b.test/1,2;3' }, { url: 'http://c.test/%E4%B9%A6%201' }],
    problems: [],
  });
  expect(await read('URL\nhttp://a.test/1,2\n')).toEqual({ rows: [{ url: 'http://a.test/1,2' }], problems: [] });
  expect(await read('')).toEqual({ rows: [], problems: [] });
});

const CLEAN = 'name,url\n书店,http://a.test/\nB,http://b.test/\n';

test.each(
  Object.entries({
    clean: CLEAN,
    'a BOM and CRLF': `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`,
    'UTF-16 with tabs': Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le'),
    "Excel's separator line": `sep=;\n${CLEAN.replaceAll(',', ';')}`,
    'titles above the header': `Links,\nSource,http://source.test/\n\n${CLEAN}`,
    'empty rows and columns': CLEAN.replaceAll(/^(.+)$/gm, ',$1,\n,,,'),
    'padding and quotes': 'name , URL\n "书店" , "http://a.test/"\nB ,http://b.test/',
    'a repeated header': CLEAN.replace('B,', 'name,url\nB,'),
    'an unusual column name': `Shops\n${CLEAN.replace('url', 'home page')}`,
    'the URL first, under an unusual name': 'home,name\nhttp://a.test/,书店\nhttp://b.test/,B',
  }),
)('reads a CSV file: %s', async (_name, content) => {
  const rows = [
    { url: 'http://a.test/', name: '书店' },
    { url: 'http://b.test/', name: 'B' },
  ];
  expect(await read(content)).toEqual({ rows, problems: [] });
});

test('a bad row costs no other', async () => {
  const { rows, problems } = await read(
    Buffer.concat([
      Buffer.from('url,name\nhttp://a.test/,"never closed\nhttp://b.test/,5" disk\nhttp://c.test/,"two\nlines"\n'),
      Buffer.from('d.test,D\n,E\nhttp://f.test/,F,G\nftp://me:secret@g.test/,G\nhttp://h.test/,caf\xe9\n', 'latin1'),
      Buffer.from('http://i.test/,"open\nhttp://j.test/'),
    ]),
  );
  expect(rows).toEqual([
    { url: 'http://b.test/', name: '5" disk' },
    { url: 'http://c.test/', name: 'two\nlines' },
    { url: 'http://j.test/', name: '' },
  ]);
  const reasons = [
    /2: a quote/,
    /6: .*Put https/,
    /7: .*empty/,
    /8: .*3 cells/,
    /9: "ftp:..g/,
    /10: .*UTF-8/,
    /11: a q/,
  ];
  expect(problems).toEqual(reasons.map((reason) => expect.stringMatching(reason)));
});

test('reports columns in a list, and an endless line', async () => {
  const text = `http://a.test,A\nhttp://b.test/\tB\nhttp://c.test/${'x'.repeat(2 ** 21)}\nhttp://d.test/`;
  const { rows, problems } = await read(text, { chunkSize: 2 ** 16 });
  expect(rows).toEqual([{ url: 'http://d.test/' }]);
  expect(problems).toEqual([/not an HTTP URL/, /needs a header/, /long/].map((part) => expect.stringMatching(part)));
});

test.each([',Name', ';书店', '|a|b', ',,', '?id=1,Name'])(
  'asks for a header when every URL ends in %j',
  async (end) => {
    const text = `http://a.test/x${end}\n\nhttp://b.test/y${end}\n`;
    await expect(read(text)).rejects.toThrow('line 1: there seem to be columns but no header');
    expect((await read(`url\n${text}`)).rows).toHaveLength(2);
  },
);

test.each(['Paris,_Texas', 'a,b.html', 'a,b/c', 'a;id=1', '@1.5,-2.5', '?ids=1,2'])(
  '%j is part of a URL',
  async (end) => {
    expect((await read(`http://a.test/${end}`)).rows).toEqual([{ url: `http://a.test/${end}` }]);
  },
);

test('asks rather than guess the column', async () => {
  const text = 'home,logo\nhttp://a.test/,http://a.test/a.png';
  await expect(read(text)).rejects.toThrow('cannot tell which column');
  await expect(read(text, { column: 'hom' })).rejects.toThrow('no column "hom". Did you mean "home"?');
  expect((await read(text, { column: 'Home' })).rows).toEqual([{ url: 'http://a.test/', logo: 'http://a.test/a.png' }]);
  await expect(read('A,http://a.test/')).rejects.toThrow('no header');
  await expect(read('PK\x03\x04\0\0')).rejects.toThrow('not UTF-8 text');
});

test('gives each URL as it arrives, and lets go of the stream', async () => {
  const input = new PassThrough();
  input.write('http://a.test/\n');
  for await (const request of readStartUrls(input)) {
    expect(request.url).toBe('http://a.test/');
    break;
  }
  expect(input.destroyed).toBe(true);
});

test('warns on stderr, and names a missing file', async () => {
  const path = scratch();
  writeFileSync(path('urls.txt'), 'http://a.test/\n\x1b[2Joops');
  const script = `for await (const { url } of (await import('crawlpipe')).readStartUrls(process.argv[1])) console.log(url)`;
  const { stdout, stderr } = await startNode(['--input-type=module', '-e', script, path('urls.txt')]).ended;
  expect(stdout).toBe('http://a.test/\n');
  expect(stderr).toContain('urls.txt, line 2: "\\u001b[2Joops" is not an HTTP URL');
  await expect(Readable.from(readStartUrls(path('gone'))).toArray()).rejects.toMatchObject({ code: 'usage' });
});

test('reads back what a CSV writer writes', async () => {
  const note = fc.string({ unit: fc.constantFrom(...'a书,;"\n\t #'.split('')) }).map((text) => text.trim());
  const delimiters = fc.constantFrom(',', ';', '\t', '|');
  const property = fc.asyncProperty(fc.array(note, { minLength: 1 }), delimiters, async (notes, delimiter) => {
    const rows = notes.map((text, index) => ({ note: text, url: `http://a.test/${index}` }));
    expect(await read(stringify(rows, { header: true, delimiter }))).toEqual({ rows, problems: [] });
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
