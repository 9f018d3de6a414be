import { selector } from 'crawlpipe';
import { selectAll } from 'css-select';
import { parseDocument } from 'htmlparser2';
import { describe, expect, test } from 'vitest';
import { seeded } from '../support/seeded.js';

const page = selector(`<!doctype html><div id=a class="post  n&#101;w"><h2>Big <em>red</em> lamp</h2><p>one<br>two</p>
<p lang=en title='say "hi"'>1 &lt; 2</p></div><div id=b class=poster><input type=checkbox checked><i></i></div>
<noscript><img alt=real></noscript><template><h2>later</h2></template><svg viewBox=v><linearGradient id=g /></svg>`);

test.each([
  ['h2::text', ['Big ', ' lamp']],
  ['h2 ::text', ['Big ', 'red', ' lamp']],
  ['h2 *::text', ['Big ', 'red', ' lamp']],
  ['#a > *::text', ['Big ', ' lamp', 'one', 'two', '1 < 2']],
  ['em::text, H2::text, em::text', ['Big ', 'red', ' lamp']],
  ['.post::attr(id)', ['a']],
  ['.new.post::attr(id)', ['a']],
  ['div ::attr(id)', ['a', 'b']],
  ['[class^=post]::attr(id)', ['a', 'b']],
  ['div:contains("red lamp")::attr(id)', ['a']],
  ['body:contains(two) > div:not(:contains(two))::attr(id)', ['b']],
  ['div:has(> :checked)::attr(id)', ['b']],
  ['div > :nth-child(2 of p, h2)::text', ['one', 'two']],
  ['p:lang(en)', [`<p lang="en" title='say "hi"'>1 &lt; 2</p>`]],
  ['#b > :empty', ['<input type="checkbox" checked>', '<i></i>']],
  ['noscript img::attr(alt)', ['real']],
  ['template h2::text', ['later']],
  ['svg::attr(viewBox), linearGradient::attr(id)', ['v', 'g']],
  ['[title="a. #"], p:contains(1. ), .a\\.', []],
])('%s', (query, results) => {
  expect(page.css(query).getAll()).toEqual(results);
});

test('a class may hold any character', () => {
  const odd = selector('<p class="a w-1/2 md:[x] 价格">');
  expect(odd.css('.w-1\\/2.md\\:\\[x\\].价格')).toHaveLength(1);
  expect(odd.css('.w-1, .价')).toHaveLength(0);
});

test('a chained query starts at the node itself, and sees nothing above it', () => {
  const post = page.css('.post');
  expect(post.css('div::attr(id)').getAll()).toEqual(['a']);
  expect(post.css('body p')).toHaveLength(0);
  expect(post.css(':scope > p')).toHaveLength(2);
  expect(post.css('> p')).toHaveLength(2);
  expect(post.css('div + div').attr('id')).toBe('b');
  expect(post.css('h2::text').css('*')).toHaveLength(0);
});

test('a list is an array with defaults for no match', () => {
  expect(page.css('div').map((div) => div.attr('id'))).toEqual(['a', 'b']);
  expect(page.css('#b')[0]!.attrs()).toEqual({ id: 'b', class: 'poster' });
  expect([page.css('q').get(), page.css('q').get(null), page.text('q')]).toEqual([undefined, null, undefined]);
  expect(JSON.stringify(page.css('em::text'))).toBe('["red"]');
});

test('random selectors find what css-select finds in an object tree', () => {
  const random = seeded(1);
  const pick = (list: string) => list.split('|')[random(list.split('|').length)]!;
  let id = 0;
  const element = (depth: number): string => {
    const name = pick('x|y|z');
    const children = Array.from({ length: depth === 0 ? 0 : random(5) }, () => element(depth - 1));
    return `<${name} id="${id++}" class="${pick('a|b|a b|ab')}">${pick('|t|u')}${children.join(pick('|t'))}</${name}>`;
  };
  const simple = `|||.a|.b|[class=ab]|:first-child|:last-of-type|:only-child|:only-of-type|:nth-child(2n)|:empty|:nth-last-child(-n+2)|:nth-of-type(odd)|:contains(tu)`;
  const compound = (nesting: number): string => {
    if (nesting === 0 || random(3) > 0) return pick('x|y|z|*') + pick(simple);
    return `${pick('x|y|*')}:${random(2) ? `has(${pick('> |+ |~ ')}${complex(0)})` : `${pick('is|not')}(${complex(0)})`}`;
  };
  const complex = (nesting: number): string =>
    compound(nesting) + (random(2) ? '' : pick(' | > | + | ~ ') + complex(nesting));

  let found = 0;
  for (let round = 0; round < 40; round++) {
    const markup = `<r id="r">${element(4)}${element(4)}</r>`;
    const [ours, theirs] = [selector(markup, { type: 'xml' }), parseDocument(markup, { xmlMode: true })];
    for (let count = 0; count < 50; count++) {
      const query = complex(1);
      const expected = selectAll(query, theirs, { xmlMode: true, cacheResults: false }) as unknown as {
        attribs: { id: string };
      }[];
      expect(
        ours.css(query).map((match) => match.attr('id')),
        query,
      ).toEqual(expected.map(({ attribs }) => attribs.id));
      found += expected.length;
    }
  }
  expect(found).toBeGreaterThan(5000);
});

test('sibling queries cope with 50,000 rows', () => {
  const table = selector(`<table>${'<tr><td>a<td>b'.repeat(50_000)}<tr class=last><td>c`);
  const counts = [
    'tr:nth-child(2n)',
    'tr:nth-last-of-type(3)',
    'tr ~ tr',
    '.last ~ tr',
    'tr:has(~ .last)',
    ':contains(c)',
  ];
  expect(counts.map((query) => table.css(query).length)).toEqual([25_000, 1, 50_000, 0, 50_000, 6]);
  expect(selector(`<select>${'<option>a'.repeat(50_000)}`).css('option:checked')).toHaveLength(1);
  expect(table.css('tr').css('td:nth-child(2):not(.last td)')).toHaveLength(50_000);
});

test.each([
  ['p $ a', 3, 'unexpected "$"'],
  ['div..a', 4, 'a name is missing'],
  ['ul > a[href', 7, "didn't terminate"],
  ['a >', 4, 'nothing follows'],
  ['p a:foo', 4, ':foo'],
  ['h1:text', 3, 'two colons'],
  ['a::text b', 3, 'can only end'],
  ['a::attr()', 2, 'needs a name'],
  ['li:nth-child(x)', 3, 'not a position'],
  ['//a', 1, 'XPath'],
  ['item > dc:creator', 10, 'write dc|creator'],
  ['', 1, 'empty'],
])('the error for %j points at character %i', (query, place, reason) => {
  for (const from of [page, page.css('nothing')]) {
    expect(() => from.css(query)).toThrow(`\n  ${query}\n  ${' '.repeat(place - 1)}^`);
    expect(() => from.css(query)).toThrow(reason);
  }
});

test.each([
  ['<p> a\n\t<b>b</b>c&nbsp;d </p>', 'a bc d'],
  ['a<br>b<div>c</div>d<table><tr><td>1<td>2</table>', 'a b c d 1 2'],
  ['a<script>x</script><style>y</style><!--z--><template>t</template>b', 'ab'],
])('the text of %j', (html, text) => {
  expect(selector(html).text('body')).toBe(text);
});

test('a script that is asked for gives its text, and is written back unescaped', () => {
  const script = selector('<script>a < b &amp;</script>').css('script');
  expect([script.text(), script.get()]).toEqual(['a < b &amp;', '<script>a < b &amp;</script>']);
});

test('bare rows and cells keep their tags', () => {
  expect(selector('<!-- rows -->\n<tr><td>1<td>2<tr><td>3').css('tr').texts()).toEqual(['1 2', '3']);
  expect(selector('<TD>1</TD>').text('td')).toBe('1');
});

test.each([
  [/\d+/, ['12', '3']],
  [/(\d)(\d)?/y, ['1', '2', '3', '']],
  [/(?<n>\d+)(?<unit>元)/, ['12', '元']],
  [/(\d)(?<extract>\d)?/, ['2']],
  ['(?i)(?P<word>X\\-)', ['x-']],
  ['\\p{Script=Han}+', ['价格', '元']],
  [new RegExp('\\p{Script=Han}+'), ['价格', '元']],
])('re(%s)', (regex, results) => {
  const text = selector('<p>价格 12元 x-3').css('p::text');
  expect([text.re(regex), text.reFirst(regex), text[0]!.re(regex)]).toEqual([results, results[0], results]);
});

test.each([
  ['<a href=" ../x#y ">', 'a', ['/x#y']],
  ['<a href=x></a><a></a><a href="javascript:0"></a><a href="http://[">', 'a', ['/d/x']],
  ['<p data-next=x>', 'p::attr(data-next)', ['/d/x']],
  ['<img src=a.jpg><img src=""><img src="data:image/gif,x">', 'img', ['/d/a.jpg']],
  ['<img src=a.jpg data-original="{{item.cover}}">', 'img', ['/d/a.jpg']],
  ['<img src=blank.gif data-src=a.jpg><img src=b.jpg data-lazy=true>', 'img', ['/d/a.jpg', '/d/b.jpg']],
  ['<img src=s.jpg srcset="w_1,h_1/m.jpg 400w,w_2,h_2/l.jpg 800w, s.jpg 100w">', 'img', ['/d/w_2,h_2/l.jpg']],
  ['<img srcset="data:image/gif;base64,x" data-srcset="a.jpg, b.jpg 2x">', 'img', ['/d/b.jpg']],
  ['<picture><source srcset=a.webp><img src=a.jpg></picture>', 'picture', ['/d/a.jpg']],
  ['<picture><source srcset=a.webp><img></picture>', 'img', ['/d/a.webp']],
  ['<meta property=og:image content=/a.jpg><video><source src=v.mp4></video>', 'meta, video', ['/a.jpg', '/d/v.mp4']],
  [
    '<video src="blob:x"><source src=v.mp4></video><audio data-src=a.mp3></audio>',
    'video, audio',
    ['/d/v.mp4', '/d/a.mp3'],
  ],
])('the URLs in %j', (html, query, paths) => {
  expect(selector(html, { url: 'http://h/d/' }).urls(query)).toEqual(paths.map((path) => `http://h${path}`));
});

describe('XML', () => {
  const feed = selector(
    `<?xml version="1.0"?><!DOCTYPE rss [<!ENTITY secret SYSTEM "secret.txt">]><rss xmlns:dc="urn:dc"><item><link>http://h/?a&amp;b</link>
    <pubDate a="1\r\n2&lt;">now</pubDate><dc:creator>&secret;&eacute;</dc:creator><body>a<![CDATA[<b>&amp;]]></body><br/></item></rss>`,
    { type: 'xml' },
  );

  test.each([
    ['link::text', ['http://h/?a&b']],
    ['pubDate::attr(a)', ['1 2<']],
    ['pubdate, pubDate[A]', []],
    ['dc|creator::text', ['&secret;é']],
    ['*|creator::text, dc\\:creator::text', ['&secret;é']],
    ['body::text', ['a<b>&amp;']],
    ['br', ['<br/>']],
  ])('%s', (query, results) => {
    expect(feed.css(query).getAll()).toEqual(results);
  });

  test('a link may be the text of an element', () => {
    expect(feed.urls('link')).toEqual(['http://h/?a&b']);
  });

  test('links resolve against xml:base, and a comment hides none', () => {
    const xml = '<feed xml:base="/blog/"><entry xml:base="1/"><link href="a"/></entry><link><!-- c -->b</link></feed>';
    const atom = selector(xml, { type: 'xml', url: 'http://h/feeds/all' });
    const urls = ['http://h/blog/1/a', 'http://h/blog/b'];
    expect([atom.urls('link'), atom.urls('link::attr(href), link::text')]).toEqual([urls, urls]);
  });

  test('a document that is cut off keeps what came before', () => {
    expect(selector('<a><b>1</b><b>2</b><b x="', { type: 'xml' }).css('a > b').texts()).toEqual(['1', '2']);
  });
});

test.each([
  [String.raw`{"name":"(\w+)"}`, '{"name":"北京"}', ['北京']],
  [String.raw`\[(\w+)]`, '[café]', ['café']],
  [String.raw`\[([^]]+)\]`, '[a b]', ['a b']],
  [String.raw`[^\W\d]+`, '12张三-é', ['张三', 'é']],
  [String.raw`[\w.-]+[(|)]`, 'é.a-b|', ['é.a-b|']],
  [String.raw`(\d+)$`, '1\n2\n', ['2']],
  [String.raw`(?m)^\d$`, '1\n2\n', ['1', '2']],
  [String.raw`\d{,2}x\Z`, '123x', ['23x']],
  [String.raw`\：\w\B`, '：张三', ['：张']],
  [String.raw`(?:"[^"]+",?)+`, 'x "a","b"', ['"a","b"']],
  [String.raw`(?:\W\d.){2}`, '-1a-2b', ['-1a-2b']],
  [String.raw`(?:[\W_]\d)+`, 'é1_2-3', ['_2-3']],
  [String.raw`a\040b`, 'a b', ['a b']],
  [String.raw`(?s)a.b`, 'a\nb', ['a\nb']],
])('the string %s matches what it does in Python', (pattern, text, results) => {
  expect(selector(`<p>${text}`).css('p::text').re(pattern)).toEqual(results);
});

test("a regex given as a string matches words in every script, as Python's does", () => {
  expect(selector('<p>作者：张三</p>').css('p::text').re('作者：(\\w+)')).toEqual(['张三']);
});

test.each([
  [`style="background-image:url('/mill (2).jpg')"`, '/mill%20(2).jpg'],
  ['style="cursor: url(/c.png); BACKGROUND: #fff URL( /a\\(1\\).jpg ) no-repeat, url(/under.jpg)"', '/a(1).jpg'],
  [
    'style="background:url(/old.jpg);/* background:url(/no.jpg) */background-image:linear-gradient(red,blue),url(&quot;/a;b.jpg&quot;)"',
    '/a;b.jpg',
  ],
  ['data-bg=/real.jpg style="background:url(data:image/gif;base64,R0lG)"', '/real.jpg'],
  ['style="background:url(data:image/gif;base64,R0lG); mask:url(/m.svg)"', undefined],
])('an element with %s points to its background', (attributes, path) => {
  expect(selector(`<div ${attributes}></div>`, { url: 'http://h/' }).urls('div')).toEqual(
    path ? [`http://h${path}`] : [],
  );
});

test.each([
  ['$19<sup>99</sup>', '$19⁹⁹'],
  ['<b>10</b><sup><i>2</i></sup>', '10²'],
  ['<del>20</del><ins>15</ins>', '20 15'],
  ['19<small>99</small>', '19 99'],
  ['<i>1</i><i>9</i>.<sup>99</sup> m<sup>2</sup>', '19.99 m2'],
])('the text of %s keeps two numbers apart', (html, text) => expect(selector(`<p>${html}`).text('p')).toBe(text));
