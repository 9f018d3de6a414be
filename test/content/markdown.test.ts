import { pageOf } from 'crawlpipe';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';

const markdownOf = (body: string, options?) =>
  pageOf({ url: 'https://site.test/blog/post', body, headers: { 'content-type': 'text/html' } }).markdown(options);

const PROSE = 'Streams carry one page at a time, so that memory stays flat, however large the site is. '
  .repeat(4)
  .trim();

const articleWith = (html: string) =>
  markdownOf(`<title>On streams | My blog</title><nav><a href="/">Home</a></nav><div class="sidebar">Popular posts</div>
      <article><h1>On streams</h1><p>${PROSE}</p>${html}</article><footer>All rights reserved</footer><script>x()</script>`);

// oxfmt-ignore
test.each([
  ['headings', '<h2 id="related-work">Related work<a href="#related-work">¶</a></h2><p>Some.', '## Related work\n\nSome.'],
  ['lists', '<ol start=3><li>a<ul><li><b>b</b></ul><li>c</ol>', '3.  a\n    -   **b**\n4.  c'],
  ['links', '<p>See <a href="../a (1)">this</a> or <a href="javascript:x()">that</a> for more.', 'See [this](https://site.test/a%20\\(1\\)) or that for more.'],
  ['lazy images', '<p><img src="data:," data-src="c.png" alt="a [cat]">', '![a \\[cat\\]](https://site.test/blog/c.png)'],
  ['code', '<pre><code class="language-js"><span class="comment">// ```</span>\n  a &lt; b_c</code></pre>', '````js\n// ```\n  a < b_c\n````'],
  ['tables', '<table><tr><th>A<th>B<tr><td rowspan=2>x|y<td>1<br>2<tr><td><code>z</code></table>', '| A | B |\n| --- | --- |\n| x\\|y | 1 2 |\n| x\\|y | `z` |'],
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
  ['KaTeX', '<p>It is <span class=katex><span class=katex-mathml><math><semantics><mi>x</mi><annotation encoding="application/x-tex">a_1 &lt; \\frac{b}{2}</annotation></semantics></math></span><span class=katex-html aria-hidden=true>a1b2</span></span> here.', 'It is $a_1 < \\frac{b}{2}$ here.'],
  ['MathJax 2', '<span class=MathJax_Preview>x2</span><div class=MathJax_Display>x2</div><script type="math/tex; mode=display">x^2</script>', '$$x^2$$'],
  ['MathJax 3', '<p>So <mjx-container class=MathJax><mjx-math aria-hidden=true>x</mjx-math><mjx-assistive-mml><math><msqrt><mi>x</mi></msqrt></math></mjx-assistive-mml></mjx-container> is.', 'So $\\sqrt{x}$ is.'],
  ['MediaWiki formulas', '<p>So <span class=mwe-math-element><span style="display: none"><math alttext="e^x"><mi>e</mi></math></span><img src=f.svg alt="e^x"></span> is.', 'So $e^x$ is.'],
  ['MathML', '<math display=block><mfrac><msup><mi>a</mi><mn>2</mn></msup><mi>b</mi></mfrac></math>', '$$\\frac{a^{2}}{b}$$'],
  ['TeX source', '<p>So <span class="math notranslate">\\(a*b_{c}\\)</span> is.', 'So $a*b_{c}$ is.'],
  ['ruby', '<p>この<ruby>水車<rp>(</rp><rt>すいしゃ</rt><rp>)</rp></ruby>は古いです。', 'この水車は古いです。'],
  ['chapters', '<h1>Grinding</h1><p>Slowly.<h2>Stones</h2><p>Round.', '## Grinding\n\nSlowly.\n\n### Stones\n\nRound.'],
  ['closed tabs', '<div role=tablist><button role=tab>A</button></div><div role=tabpanel hidden><pre>a.exe</pre></div>', '```\na.exe\n```'],
  ['closed accordions', '<h3><button aria-expanded=false>Why?</button></h3><div style="display:none"><p>It is old.</div>', '### Why?\n\nIt is old.'],
  ['lines of code as blocks', '<pre data-language=py><div>a = 1<br></div><div><br></div><div>b = 2</div><button>Copy</button></pre>', '```py\na = 1\n\nb = 2\n```'],
  ['code in a list', '<ul><li><p>Run:<pre>a\nb</pre><li>Wait.</ul>', '-   Run:\n\n    ```\n    a\n    b\n    ```\n-   Wait.'],
  ['quotations', '<blockquote><p>One.<p>Two<br>lines.</blockquote><blockquote>Three.</blockquote>', '> One.\n>\n> Two  \n> lines.\n\n> Three.'],
  ['two rows of headings', '<table><thead><tr><th rowspan=2>Flour<th colspan=2>Price<tr><th>Bag<th>Sack<tbody><tr><td colspan=9>Fine<tr><td>Rye<td colspan=2>3</table>', '| Flour | Price Bag | Price Sack |\n| --- | --- | --- |\n| Fine |  |  |\n| Rye | 3 | 3 |'],
  ['figures', '<figure><img src=/w.jpg alt=Wheel><figcaption>The wheel in May</figcaption></figure>', '![Wheel](https://site.test/w.jpg)\n\nThe wheel in May'],
  ['text that looks like a list', '<p>1. of May<br># one<br>- two, and snake_case.', '1\\. of May  \n\\# one  \n\\- two, and snake_case.'],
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
  expect(markdownOf(html)).toBe(`# 爬虫入门\n\n${text}\n\n${text}`);
});

test.each([
  ['aria-hidden=true', true],
  ['style="visibility: hidden"', true],
  ['hidden id="S:0"', true],
  ['hidden', false],
  ['aria-hidden=true class=modal', false],
  ['aria-hidden=true style="display: none"', false],
])('a text marked %s is one that readers see: %s', (mark, isSeen) => {
  expect(markdownOf(`<div ${mark}><p>${PROSE}</div><p>Wait`).includes(PROSE)).toBe(isSeen);
});

test("a short page goes without the site's header and footer", () => {
  const html = '<title>Contact</title><header><a href=/>Home</a></header><p>Call us.<div class=footer>Acme</div>';
  expect(markdownOf(html)).toBe('# Contact\n\nCall us.');
});

test('keeps every section of a manual', () => {
  const section = (title: string, paragraphs: number) =>
    `<div class="section"><div class="titlepage"><div><h2><a id="x"/>${title}</h2></div></div>${`<p>${PROSE}</p>`.repeat(paragraphs)}</div>`;
  const html = `<title>Manual</title><div>${section('Short', 1)}<div class="sect1">${section('Long', 30)}</div></div>`;
  expect(markdownOf(html).match(/^#.*/gm)).toEqual(['# Manual', '## Short', '## Long']);
});

test('copes with pages that hold little, or too much', () => {
  expect(markdownOf('')).toBe('');
  expect(markdownOf('<title>Hi</title><p>Short.')).toBe('# Hi\n\nShort.');
  expect(markdownOf(`${'<div>'.repeat(3000)}<o:p a"b=1>${PROSE}`)).toBe(PROSE);
  expect(markdownOf(`<p>${'<b>word</b> '.repeat(100_001)}`).match(/word/g)).toHaveLength(100_001);
});

test.each(['<main>%</main>', '<div role=main>%</div>', '<div>%</div>'])('keeps a table of contents in %s', (frame) => {
  const list = `<div class=toc><dl>${'<dt><a href=/a>One more chapter</a>'.repeat(60)}</dl></div>`;
  const html = `<title>Guide</title><a href=/>Home</a>${frame.replace('%', `<h1>Guide</h1><p>${PROSE}</p>${list}`)}`;
  const markdown = markdownOf(html);
  expect(markdown.match(/^# Guide|Home/gm)).toEqual(['# Guide']);
  expect(markdown).toContain(PROSE);
  expect(markdown.match(/One more chapter/g)).toHaveLength(60);
});

test('the whole body has its menus, hidden parts and readings, and no scripts', () => {
  const html = `<title>Tab</title><nav><a href=/>Home</a></nav><h1>Mill</h1><p hidden>Later<p><ruby>水<rt>みず</rt></ruby>
    <button>Buy</button><footer>© Acme</footer><script>x()</script><style>p{}</style>`;
  expect(markdownOf(html, { whole: true })).toBe(
    '[Home](https://site.test/)\n\n# Mill\n\nLater\n\n水(みず) Buy\n\n© Acme',
  );
  expect(() => markdownOf(html, { hole: true })).toThrow('whole');
});

test.each([
  ['spans', `<table>${'<tr><td colspan=1000 rowspan=0>x<td>y'.repeat(300)}</table>`],
  [
    'a long cell over many rows',
    `<table><tr><td rowspan=0>${'x '.repeat(5000)}${'<tr><td>a<td>b'.repeat(500)}</table>`,
  ],
  ['nested lists', '<ul><li>x<blockquote>'.repeat(1000)],
])('Markdown stays within a multiple of a page of %s', (_name, html) => {
  expect(markdownOf(html, { whole: true }).length).toBeLessThan(html.length * 10);
});

const renderer = new MarkdownIt({ html: true });
const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const marks = fc.constantFrom(
  ...'a b 1 . ) ( [ ] ! * _ ` ~ # > - + = | : \\ $ & ; < <img> <b> ](x) &amp; 字'.split(' '),
  ' ',
);
const runs = { seed: 17, numRuns: Number(process.env.RUNS ?? 500) };

test('a Markdown reader shows any text as it was', () => {
  const line = fc.array(marks, { minLength: 1 }).map((parts) => parts.join('').replaceAll(/ +/g, ' ').trim());
  const property = fc.property(line.filter(Boolean), fc.constantFrom('p', 'h2', 'li', 'code'), (text, tag) => {
    const shown = renderer.render(markdownOf(`<${tag}>${escaped(text)}`, { whole: true }));
    expect(pageOf({ url: 'https://site.test/', body: shown }).text(tag)).toBe(text);
  });
  fc.assert(property, runs);
});

test('no text becomes HTML or a link of its own, whatever markup is around it', () => {
  const names = 'b i s sup code p br li blockquote h2 pre table tr td math'.split(' ');
  const tags = fc.constantFrom(...names.flatMap((name) => [`<${name}>`, `</${name}>`]), '<a href=/ok>', '</a>');
  const property = fc.property(fc.array(fc.oneof(tags, marks.map(escaped)), { size: 'medium' }), (parts) => {
    const tokens = renderer
      .parse(markdownOf(parts.join(''), { whole: true }), {})
      .flatMap((token) => token.children ?? token);
    expect(tokens.filter(({ type }) => /html|image/.test(type))).toEqual([]);
    for (const link of tokens.filter(({ type }) => type === 'link_open'))
      expect(link.attrGet('href')).toBe('https://site.test/ok');
  });
  fc.assert(property, runs);
});
