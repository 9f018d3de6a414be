import { writeFileSync } from 'node:fs';
import { readStartUrls } from 'crawlpipe';
import { describe, expect, test } from 'vitest';
import { command, parseLines } from '../support/command.ts';
import { hasReaders, runPython } from '../support/readers.ts';
import { scratch } from '../support/scratch.ts';
import { page, serve } from '../support/site.ts';

async function read(path: string, options = {}) {
  const [rows, problems] = [[], []];
  const onBadRow = ({ message }) => problems.push(message.slice(path.length));
  for await (const { url, data } of readStartUrls(path, { onBadRow, ...options })) rows.push({ url, ...data });
  return { rows, problems };
}

describe.runIf(hasReaders)('a workbook', () => {
  /** Saves sheets, each given as Python's list of its rows. */
  function workbook(...sheets: string[]) {
    const path = scratch()('urls.XLSX');
    const script = `import openpyxl, datetime
book = openpyxl.Workbook(write_only=True)
for rows in [${sheets.join()}]:
    sheet = book.create_sheet()
    for row in rows: sheet.append(row)
book.save(sys.argv[1]); show(0)`;
    runPython(script, path);
    return path;
  }

  test('gives the rows of its first sheet with URLs, under a title, with its own row numbers', async () => {
    const path = workbook(
      "[['About this list']]",
      `[[], [None, 'Shops, 2024'], [], [None, '名称', '网址', 'price', 'since'],
        [None, '书店😀\\n"a", b\\tc', 'http://a.test/1,2', 0.1 + 0.2, datetime.date(2024, 5, 1)], [],
        [None, 'B', 'b.test'], [None, 'C', ' http://c.test/ ', 13800000000, datetime.datetime(2024, 5, 1, 8, 30)]]`,
      "[['http://old.test/']]",
    );
    expect(await read(path)).toEqual({
      rows: [
        { url: 'http://a.test/1,2', 名称: '书店😀\n"a", b\tc', price: '0.3', since: '2024-05-01' },
        { url: 'http://c.test/', 名称: 'C', price: '13800000000', since: '2024-05-01T08:30:00' },
      ],
      problems: [expect.stringMatching(/"Sheet2" has URLs too/), expect.stringMatching(/line 7: "b.test"/)],
    });
  });

  test('may be a plain list', async () => {
    const { rows } = await read(workbook("[['http://a.test/a,b'], ['http://b.test/c,d']]"));
    expect(rows).toEqual([{ url: 'http://a.test/a,b' }, { url: 'http://b.test/c,d' }]);
  });
});

test('a file that is no workbook is refused by name', async () => {
  const path = scratch()('urls.xlsx');
  writeFileSync(path, 'http://a.test/');
  await expect(read(path)).rejects.toMatchObject({ code: 'usage', message: expect.stringContaining('urls.xlsx') });
});

test('a CSV in GBK is refused with the flag that reads it', async () => {
  const path = scratch()('urls.csv');
  const site = await serve({ '/': page('home') });
  writeFileSync(path, `\xc3\xfb\xb3\xc6,url\r\n\xca\xe9\xb5\xea,${site.url()}\r\n`, 'latin1');
  const crawl = (...flags: string[]) => command(['crawl', '-i', path, ...flags]);
  expect(await crawl()).toMatchObject({ code: 2, stderr: expect.stringContaining('--input-encoding gbk') });
  expect(parseLines((await crawl('--input-encoding', 'GB2312')).stdout)).toMatchObject([{ 名称: '书店' }]);
  await expect(read(path, { encoding: 'gkb' })).rejects.toMatchObject({
    code: 'usage',
    message: expect.stringContaining('gkb'),
  });
  writeFileSync(path, '\uFEFF名称,url\n书店,http://a.test/\n');
  expect((await read(path, { encoding: 'gbk' })).rows).toEqual([{ url: 'http://a.test/', 名称: '书店' }]);
});
