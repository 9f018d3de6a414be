import { markdownOf } from '#src/document/markdown';
import { expect, test } from 'vitest';
import { documentOf } from './document-of.js';

const PROSE = 'Streams carry one page at a time, so that memory stays flat, however large the site is. '
  .repeat(4)
  .trim();

const articleWith = (html: string) =>
  markdownOf(
    documentOf(`<title>On streams | My blog</title><nav><a href="/">Home</a></nav><div class="sidebar">Popular posts</div>
      <article><h1>On streams</h1><p>${PROSE}</p>${html}</article><footer>All rights reserved</footer><script>x()</script>`),
  );

// oxfmt-ignore
test.each([
  ['headings', '<h2 id="related-work">Related work<a href="#related-work">¶</a></h2><p>Some.', '## Related work\n\nSome.'],
  ['lists', '<ol start=3><li>a<ul><li><b>b</b></ul><li>c</ol>', '3.  a\n    -   **b**\n4.  c'],
  ['links', '<p>See <a href="../a (1)">this</a> or <a href="javascript:x()">that</a> for more.', 'See [this](https://site.test/a%20\\(1\\)) or that for more.'],
  ['lazy images', '<p><img src="data:," data-src="c.png" alt="a [cat]">', '![a \\[cat\\]](https://site.test/blog/c.png)'],
  ['code', '<pre><code class="language-js"><span class="comment">// ```</span>\n  a &lt; b_c</code></pre>', '````js\n// ```\n  a < b_c\n````'],
  ['tables', '<table><tr><th>A<th>B<tr><td rowspan=2>x|y<td>1<br>2<tr><td><code>z</code></table>', '| A | B |\n| --- | --- |\n| x\\|y | 1 2 |\n|  | `z` |'],
  ['tables with no header', '<table><tr><td>Weight<td>1<tr><td>Size<td>2</table>', '| Weight | 1 |\n| --- | --- |\n| Size | 2 |'],
  ['markup in text', '<p>Write &lt;script&gt; or *this*.', 'Write \\<script> or \\*this\\*.'],
  ['markup split over texts', '<p>Write &lt;<span>img src=x&gt;</span> here.', 'Write \\<img src=x> here.'],
])('gives the article alone, with its %s', (_name, html, markdown) => {
  expect(articleWith(html)).toBe(`# On streams\n\n${PROSE}\n\n${markdown}`);
});

test('finds a Chinese article in a layout table', () => {
  const text = '爬虫从起始网址出发，逐页下载，提取链接，并把结果写入数据库。'.repeat(3);
  const links = '<a href="/news">新闻频道</a> '.repeat(30);
  const html = `<title>爬虫入门_技术网</title><table><tr><td>${links}<td><h1>爬虫入门</h1><p>${text}<p>${text}<tr><td>版权所有</table>`;
  expect(markdownOf(documentOf(html))).toBe(`# 爬虫入门\n\n${text}\n\n${text}`);
});

test('keeps every section of a manual', () => {
  const section = (title: string, paragraphs: number) =>
    `<div class="section"><div class="titlepage"><div><h2><a id="x"/>${title}</h2></div></div>${`<p>${PROSE}</p>`.repeat(paragraphs)}</div>`;
  const html = `<title>Manual</title><div>${section('Short', 1)}<div class="sect1">${section('Long', 30)}</div></div>`;
  expect(markdownOf(documentOf(html)).match(/^#.*/gm)).toEqual(['# Manual', '## Short', '## Long']);
});

test('copes with pages that hold little, or too much', () => {
  expect(markdownOf(documentOf(''))).toBe('');
  expect(markdownOf(documentOf('<title>Hi</title><p>Short.'))).toBe('# Hi\n\nShort.');
  expect(markdownOf(documentOf(`${'<div>'.repeat(3000)}<o:p a"b=1>${PROSE}`))).toBe(PROSE);
  expect(() => markdownOf(documentOf('<br>'.repeat(100_001)))).toThrow('limit of 100000');
});

test.each(['<main>%</main>', '<div role=main>%</div>', '<div>%</div>'])('keeps a table of contents in %s', (frame) => {
  const list = `<div class=toc><dl>${'<dt><a href=/a>One more chapter</a>'.repeat(60)}</dl></div>`;
  const html = `<title>Guide</title><a href=/>Home</a>${frame.replace('%', `<h1>Guide</h1><p>${PROSE}</p>${list}`)}`;
  const markdown = markdownOf(documentOf(html));
  expect(markdown.match(/^# Guide|Home/gm)).toEqual(['# Guide']);
  expect(markdown).toContain(PROSE);
  expect(markdown.match(/One more chapter/g)).toHaveLength(60);
});
