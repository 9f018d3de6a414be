import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { brotliDecompressSync } from 'node:zlib';
import { pageOf } from 'crawlpipe';
import { search, sqlite } from 'crawlpipe/pipelines';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/scratch.ts';
import { numbered, openDriver, query, readItems, store } from './support.ts';

async function indexOf(items: object[]) {
  const path = scratch()('site.sqlite');
  await store(sqlite(path), items);
  return {
    path,
    urls: async (words: string) => (await search(path, words)).map(({ url }) => url),
    snippet: async (words: string) =>
      (await search(path, words))[0]!.snippet.map(({ text, match }) => (match ? `«${text}»` : text)).join(''),
  };
}

describe('the sink', () => {
  test('a key replaces rows and their words, over runs and within a batch', async () => {
    const file = scratch();
    const path = file('site.sqlite');
    const item = (id: unknown, text: string) => ({ site: 'a', "it's": { id }, text });
    await store(sqlite(path), [item(1, 'stale'), item('1', 'other')]);
    const opened = await openDriver(sqlite(path, { key: ['site', "it's.id"] }));
    const refused = await opened.write(item(1, 'passing'), item(1, 'fresh'), { site: 'a' });
    await opened.close();
    expect(refused).toEqual([expect.stringContaining('is missing')]);
    expect(readItems(path)).toEqual([item(1, 'fresh'), item('1', 'other')]);
    expect(
      await Promise.all(['stale', 'passing', 'fresh'].map(async (word) => (await search(path, word)).length)),
    ).toEqual([0, 0, 1]);
    expect(readdirSync(file())).toEqual(['site.sqlite']);
    await expect(store(sqlite(path, { key: 'site' }), [])).rejects.toThrow(/cannot use site as the key/);
  });

  test('a replayed page that lists other items costs no keyed row', async () => {
    const path = scratch()('site.sqlite');
    for (const urls of ['ab', 'bc']) {
      const opened = await openDriver(sqlite(path, { key: 'url' }));
      await opened.write(...Array.from(urls, (url) => ({ url })));
      await opened.close();
    }
    expect(readItems(path)).toEqual([{ url: 'a' }, { url: 'b' }, { url: 'c' }]);
  });

  test('key values of different types are different keys', async () => {
    const path = scratch()('site.sqlite');
    const keys = [1, true, '1', 0, false, { a: 1 }, '{"a":1}', 'a\0"中\uD800', 1e21, 0.1];
    const round = (turn: number) => keys.map((id) => ({ id, turn }));
    for (const turn of [1, 2]) await store(sqlite(path, { key: 'id' }), round(turn));
    expect(readItems(path)).toEqual(round(2));
  });

  test('rows without the key field do not stand in the way of a key', async () => {
    const path = scratch()('site.sqlite');
    await store(sqlite(path), [{}, {}, { url: null }, { url: null }]);
    await store(sqlite(path, { key: 'url' }), [{ url: 'a' }, { url: 'a' }]);
    expect(readItems(path)).toHaveLength(5);
  });

  test("an earlier run's key does not bind a run with another key, or with none", async () => {
    const path = scratch()('site.sqlite');
    const variants = [1, 2].map((sku) => ({ url: 'a', sku }));
    await store(sqlite(path, { key: 'url' }), variants.slice(0, 1));
    await store(sqlite(path, { key: 'sku' }), variants);
    await store(sqlite(path, { append: true }), variants);
    expect(readItems(path)).toEqual([...variants, ...variants]);
  });

  test("an item's own _id wins, and a row that breaks the key costs no other", async () => {
    const path = scratch()('site.sqlite');
    const opened = await openDriver(sqlite(path, { key: 'url' }));
    const refused = await opened.write({ _id: 1, url: 'a' }, { _id: 2, url: 'a' }, { _id: 1, url: 'b' });
    await opened.close();
    expect(refused).toEqual([expect.stringContaining('UNIQUE')]);
    expect(readItems(path)).toEqual([{ _id: 1, url: 'b' }]);
  });

  test('a job refuses an older copy of its file', async () => {
    const file = scratch();
    const first = await openDriver(sqlite(file('a.sqlite')));
    await first.close();
    copyFileSync(file('a.sqlite'), file('old.sqlite'));
    const second = await openDriver(sqlite(file('a.sqlite')), { position: first.position });
    await second.write(...numbered(1));
    await second.close();
    const { position } = second;
    await expect(openDriver(sqlite(file('old.sqlite')), { position })).rejects.toMatchObject({
      code: 'output-changed',
    });
  });

  test('a newer format is refused', async () => {
    const { path } = await indexOf(numbered(1));
    query(path, 'PRAGMA user_version = 99');
    await expect(store(sqlite(path, { append: true }), [])).rejects.toThrow(/format 99.*Upgrade/);
    await expect(search(path, 'item')).rejects.toThrow(/format 99.*Upgrade/);
  });
});

describe('search', () => {
  const pages = [
    { url: 'zh', title: '软件包管理', text: '用 apt-get 安装Debian软件包。网络，设置 𠮷野家' },
    { url: 'ja', title: 'サーバー', text: 'ひらがなとｶﾀｶﾅ 한국어를 배우다' },
    { url: 'en', title: 'Notes', nested: { list: ['She was running to the Café', 'NOT os.path AND <b>ＦＵＬＬ</b>'] } },
    {
      url: 'md',
      markdown: 'See [the guide](https://a.example/hidden).',
      images: [{ path: 'full/hidden.jpg', checksum: '0' }],
    },
  ];

  test('finds Chinese, Japanese, Korean, English and mixed words', async () => {
    const { urls } = await indexOf(pages);
    const expected = {
      zh: ['包', '网络', '软件包', '安装debian', 'debian 管理', '𠮷野', '用软件包安装', 'apt-get'],
      ja: ['サーバー', 'がな', 'カタカナ', '한국어'],
      en: ['runs', 'cafe', 'full', 'os.path', 'what is the café', 'the café'],
      md: ['guides'],
    };
    for (const [url, queries] of Object.entries(expected))
      for (const words of queries) expect(await urls(words), words).toEqual([url]);
    for (const words of ['件软', '络设', '包管网', 'path.os', 'debian cafe', 'hidden', '', '?!'])
      expect(await urls(words), words).toEqual([]);
  });

  test('no form of Markdown link has its target indexed', async () => {
    const markdown = [
      String.raw`[\[1\]](https://a.example/hidden) [alarm(2)](https://a.example/alarm\(2\)/hidden)`,
      '[Ann](mailto:hidden@a.example) [`a[0]`](https://a.example/hidden?b[]=1)',
      '[![logo](https://a.example/hidden.png)](https://a.example/hidden) calls[0](argument)',
    ].join('\n');
    const { urls } = await indexOf([{ url: 'md', markdown }]);
    expect(await urls('hidden')).toEqual([]);
    expect(await urls('1 alarm ann logo argument')).toEqual(['md']);
  });

  test('a question in Chinese finds pages that lack its question words', async () => {
    const { urls } = await indexOf([{ url: 'zh', text: '先配置好网络，再备份。' }]);
    for (const words of ['怎么配置网络', '如何备份', '什么是网络', '网络的配置', '如何 备份'])
      expect(await urls(words), words).toEqual(['zh']);
    for (const words of ['如何安装', '为什么呢']) expect(await urls(words), words).toEqual([]);
  });

  test('a long page with the word in its title comes before a short one that repeats it', async () => {
    const { urls } = await indexOf([
      { url: 'index', title: 'Index', text: `${'regex '.repeat(8)}${'filler '.repeat(100)}` },
      { url: 'manual', title: 'regex', text: `regex ${'filler '.repeat(400)}` },
      ...Array.from({ length: 9 }, () => ({ url: 'other', text: 'filler '.repeat(100) })),
    ]);
    expect(await urls('regex')).toEqual(['manual', 'index']);
  });

  test('simplified and traditional Chinese find each other, and a snippet stays as it was written', async () => {
    const { urls, snippet } = await indexOf([
      { url: 'cn', text: '这里的网络头发很干净，看着著名的后面' },
      { url: 'tw', text: '這裡的網絡頭髮很乾淨，看著著名的後面，臺灣' },
    ]);
    for (const words of ['网络', '網絡', '头发', '頭髮', '乾淨', '干净', '這裏', '看着', '著名', '后', '怎麼看著'])
      expect(new Set(await urls(words)), words).toEqual(new Set(['cn', 'tw']));
    expect(await snippet('台湾')).toContain('後面，«臺灣»');
  });

  test('the page that defines a name comes before those that mention it or link to it', async () => {
    const filler = 'Other words stand here. '.repeat(60);
    const { urls } = await indexOf([
      { url: 'contents', markdown: '-   [acosh](https://a.example/1)\n-   [work_mem](https://a.example/2)' },
      { url: 'news', markdown: 'We fixed acosh and work_mem, since acosh was slow with little work_mem.' },
      { url: 'table', markdown: `${filler}\n\n| Function | Gives |\n| --- | --- |\n| \`acosh\`(x) | An angle |` },
      { url: 'heading', markdown: `${filler}\n\n## 4.1. work_mem\n\nHow much memory a sort takes.` },
      ...Array.from({ length: 30 }, () => ({ url: 'other', text: `Any parameter. ${filler}` })),
    ]);
    expect(await urls('acosh')).toEqual(['table', 'news', 'contents']);
    expect(await urls('work_mem')).toEqual(['heading', 'news', 'contents']);
    expect((await urls('work_mem parameter'))[0]).toBe('heading');
    for (const words of ['work_mem absent', 'parameter absent', 'angle sort']) expect(await urls(words)).toEqual([]);
  });

  test('a page about a word comes before those that have it as a part of a name', async () => {
    const filler = 'The server keeps them on disk until they are needed again. '.repeat(40);
    const { path: file } = await indexOf([
      { url: 'part', title: 'row_size_limit', markdown: '# row_size_limit\n\nIt bounds max_row and min_row.' },
      { url: 'whole', title: 'Rows', markdown: `# Rows\n\nA *row* is a record. Each row has a key. ${filler}` },
      ...Array.from({ length: 10 }, (_, at) => ({ url: `other${at}`, markdown: 'Nothing of the kind.' })),
    ]);
    expect((await search(file, 'row')).map(({ url }) => url)).toEqual(['whole', 'part']);
    expect((await search(file, 'row', { limit: 1 })).map(({ url }) => url)).toEqual(['whole']);
  });

  test('a page with the query as it was typed comes before one with another form of it', async () => {
    const { urls } = await indexOf([
      { url: 'word', markdown: 'It was created by hand.' },
      { url: 'flag', markdown: 'Pass --create to start anew.' },
    ]);
    expect(await urls('--create')).toEqual(['flag', 'word']);
    expect(await urls('Created')).toEqual(['word', 'flag']);
  });

  test('the page that others link to comes first, and the links of an index do not count', async () => {
    const prose = 'The server keeps them on disk until they are needed again. '.repeat(10);
    const page = (name: string, markdown: string) => ({ url: `https://a.example/${name}`, markdown });
    const { urls } = await indexOf([
      page('listed', `A cursor, and one more cursor. ${prose}`),
      page('cited_(1)', `A cursor. ${prose}`),
      ...[1, 2].map((at) => page(`note${at}`, `See [cursor](https://a.example/cited_\\(1\\)#top). ${prose}`)),
      ...[1, 2, 3, 4].map((at) => page(`index${at}`, '-   [cursor](https://a.example/listed)')),
      ...Array.from({ length: 30 }, (_, at) => page(`other${at}`, prose)),
    ]);
    expect((await urls('cursor')).slice(0, 2)).toEqual(['https://a.example/cited_(1)', 'https://a.example/listed']);
  });

  test("an article's text is searched and shown once, and a text of the user's own is searched too", async () => {
    const body = '<h1>Mill</h1><p>The <b>wheel</b> has turned for three hundred years.';
    const article = pageOf({ url: 'https://mill.test/', body }).article();
    const { path: file } = await indexOf([article, { ...article, text: 'A note about herons.' }]);
    const hits = await search(file, 'wheel');
    expect(hits.map(({ snippet }) => snippet.filter(({ match }) => match).length)).toEqual([1, 1]);
    expect(await search(file, 'herons')).toHaveLength(1);
  });

  test('a file of 0.1.0 is searched as it is, and its index is made anew when it is written to', async () => {
    const path = scratch()('site.sqlite');
    const old = brotliDecompressSync(readFileSync(new URL('fixtures/format-1.sqlite.br', import.meta.url)));
    writeFileSync(path, old);
    const urls = async (words: string) =>
      (await search(path, words)).map(({ url }) => String(url)).toSorted((a, b) => a.localeCompare(b));
    expect([await urls('網絡'), await urls('grinding mills')]).toEqual([['tw'], ['en']]);
    expect(readFileSync(path).equals(old)).toBe(true);

    await store(sqlite(path, { key: 'url' }), [{ url: 'cn', title: '网络设置' }]);
    expect([await urls('網絡'), await urls('grinding mills')]).toEqual([['cn', 'tw'], ['en']]);
    expect(readItems(path)).toHaveLength(3);
  });

  test('a title with a NUL is given whole', async () => {
    const { path } = await indexOf([{ title: 'one\0two' }]);
    expect(await search(path, 'two')).toMatchObject([{ title: 'one\0two' }]);
  });

  test('quotes and operators are only text', async () => {
    const { urls, path } = await indexOf(pages);
    for (const words of ['"running', 'running NOT', 'running -cafe', '(running*', '^running'])
      expect(await urls(words), words).toEqual(['en']);
    for (const words of ['title:notes', 'runn*', 'NEAR(running cafe)', 'running OR cafe'])
      expect(await urls(words), words).toEqual([]);
    const anyText = fc.oneof(fc.string(), fc.string({ unit: 'binary' }), fc.string({ unit: 'grapheme' }));
    const property = fc.asyncProperty(anyText, async (words) => Array.isArray(await search(path, words)));
    await fc.assert(property, { seed: 9, numRuns: Number(process.env.RUNS ?? 100) });
  });

  test('a snippet marks the words as they were written, and its text stays text', async () => {
    const long = { url: 'long', text: `alpha ${'filler '.repeat(99)}Alphas and omega ${'😀'.repeat(200)}` };
    const { snippet } = await indexOf([...pages, long]);
    expect(await snippet('runs cafe full')).toBe('She was «running» to the «Café» NOT os.path AND <b>«ＦＵＬＬ»</b>');
    expect(await snippet('安装debian')).toBe('用 apt-get «安装»«Debian»软件包。网络，设置 𠮷野家');
    expect(await snippet('管理')).toBe('软件包«管理»');
    expect(await snippet('alpha omega')).toMatch(/^…(filler )+«Alphas» and «omega» 😀+…$/u);
  });

  test.each([30, 12_000])('titles count most, then repeats, among %i matches', async (count) => {
    const others = Array.from({ length: count }, (_, index) => ({
      url: 'other',
      title: 'page',
      text: `a common word ${index} 常见`,
    }));
    const best = [
      { url: 'repeats', title: 'page', text: 'common common common 常见 常见' },
      { url: 'title', title: 'common 常见', text: 'some other word' },
    ];
    const { urls, path } = await indexOf([...best, ...others]);
    for (const words of ['common', '常见', '常 common'])
      expect((await urls(words)).slice(0, 3)).toEqual(['title', 'repeats', 'other']);
    expect(await search(path, 'common', { limit: 25 })).toHaveLength(25);
  });

  test('sees the rows of a crawl that is running, and not rows that were deleted', async () => {
    const path = scratch()('site.sqlite');
    const opened = await openDriver(sqlite(path));
    await opened.write(...numbered(2));
    query(path, 'DELETE FROM items WHERE number = 1');
    expect(await search(path, 'item')).toMatchObject([{ url: null, title: 'item 1', item: { name: 'item 1' } }]);
    await opened.close();
  });

  test('says what is wrong with a file', async () => {
    const file = scratch();
    writeFileSync(file('text.sqlite'), 'no database at all');
    await expect(search(file('none.sqlite'), 'a')).rejects.toThrow(/there is no file/);
    await expect(search(file('text.sqlite'), 'a')).rejects.toThrow(/not a database that crawlpipe made/);
    expect(readdirSync(file())).toEqual(['text.sqlite']);
  });
});
