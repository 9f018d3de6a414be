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
  ['links after a !', '<p>It is out now!<a href=/a>Get it</a>', 'It is out now\\![Get it](https://site.test/a)'],
  ['twins of lazy images', '<p><img class=lazy src=blank.gif> <noscript><img src=c.png></noscript>', '![](https://site.test/blog/c.png)'],
  ['powers', '<p>The 1<sup>st</sup> is 10<sup>6</sup> or 2<sup>n+1</sup>.', 'The 1st is 10^6 or 2^(n+1).'],
  ['markup in inline code', '<p>Call <code><a href=/f>a_b</a></code> with <code>x=<em>1</em></code>.', 'Call [`a_b`](https://site.test/f) with `x=1`.'],
  ['numbered lines of code', '<table><tr><td class=gutter><pre>1\n2</pre><td><pre><ol><li>a<li>b</ol></pre></table>', '```\na\nb\n```'],
  ['sublists beside their item', '<ul><li>a</li><ul><li>b</ul><li>c</ul>', '-   a\n    -   b\n-   c'],
  ['details', '<details><summary>Why?</summary>Because.</details>', 'Why?\n\nBecause.'],
  ['Chinese emphasis', '<p><b>注意：</b>这是<em>“重点”</em>内容', '**注意**：这是“*重点*”内容'],
  ['words with telling classes', '<p>As <span class=author>Ann</span> says, send <code class=header>Accept</code>.', 'As Ann says, send `Accept`.'],
  ['anchors with telling ids', '<h2><a id="an_extra_user"/>Users</h2><p>Add one.', '## Users\n\nAdd one.'],
  ['notes', '<div class="admonition warning"><p>Not <a href=/a>for strangers</a></div>', 'Not [for strangers](https://site.test/a)'],
  ['footnotes', '<aside class=footnote-list><aside class=footnote><p>Mostly.</aside></aside>', 'Mostly.'],
  ['blocks with some links', '<div><h3>Speed</h3><p>It is quicker than <a href=/a>the older reader</a> was.</div>', '### Speed\n\nIt is quicker than [the older reader](https://site.test/a) was.'],
])('gives the article alone, with its %s', (_name, html, markdown) => {
  expect(articleWith(html)).toBe(`# On streams\n\n${PROSE}\n\n${markdown}`);
});

test('leaves out the teasers of other stories', () => {
  const teaser = '<h3><a href=/a>Rivers rise in the north</a></h3><p>The water is at its highest for ten years.</p>';
  expect(articleWith(`<div><h2>More stories</h2>${teaser.repeat(3)}</div>`)).toBe(`# On streams\n\n${PROSE}`);
});

test('finds a Chinese article in a layout table', () => {
  const text = '爬虫从起始网址出发，逐页下载，提取链接，并把结果写入数据库。'.repeat(3);
  const links = '<a href="/news">新闻频道</a> '.repeat(30);
  const html = `<title>爬虫入门_技术网</title><table><tr><td>${links}<td><h1>爬虫入门</h1><p>${text}<p>${text}<tr><td>版权所有</table>`;
  expect(markdownOf(documentOf(html))).toBe(`# 爬虫入门\n\n${text}\n\n${text}`);
});

test.each([
  ['aria-hidden=true', true],
  ['style="visibility: hidden"', true],
  ['hidden id="S:0"', true],
  ['hidden', false],
  ['aria-hidden=true class=modal', false],
  ['aria-hidden=true style="display: none"', false],
])('a text marked %s is one that readers see: %s', (mark, isSeen) => {
  expect(markdownOf(documentOf(`<div ${mark}><p>${PROSE}</div><p>Wait`)).includes(PROSE)).toBe(isSeen);
});

test("a short page goes without the site's header and footer", () => {
  const html = '<title>Contact</title><header><a href=/>Home</a></header><p>Call us.<div class=footer>Acme</div>';
  expect(markdownOf(documentOf(html))).toBe('# Contact\n\nCall us.');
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
