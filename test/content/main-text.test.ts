import { pageOf } from 'crawlpipe';
import fc from 'fast-check';
import { expect, test } from 'vitest';

const read = (body: string, url = 'https://site.test/a') =>
  pageOf({ url, body, headers: { 'content-type': 'text/html' } }).article();
const times = (count: number, make: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => make(at)).join('');
const prose = (count: number, name = 'Wheel') =>
  times(
    count,
    (at) =>
      `<p>${name} ${at} stands where the two streams meet, and it has turned, with few pauses, for nearly three hundred years.</p>`,
  );
const site = (main: string, head = '') => `<title>Mill notes - Acme</title>${head}
  <div class=top-menu>${times(8, (at) => `<a href=/${at}>Section ${at}</a> `)}</div>${main}
  <div class=footer><p>Acme is a registered charity, and all of its work is paid for by visitors.</div>`;
const NEWS = '<meta property=og:type content=article>';

function expectText(html: string, has: string[], lacks: string[] = []) {
  const { text, markdown } = read(html);
  for (const found of [text, markdown]) {
    expect(has.filter((part) => !found.includes(part))).toEqual([]);
    expect(['Section 1', 'charity', ...lacks].filter((part) => found.includes(part))).toEqual([]);
  }
}

test.each(['layout-sidebar-right', 'content has-comments', 'ad-margins', 'share-wrap', 'widget', 'nav-offset'])(
  'an article after its teaser is kept, though its wrapper is called %s',
  (name) => {
    const teaser = `<div class=intro><p>${'A mill that still grinds, and the family that keeps it going. '.repeat(3)}</div>`;
    expectText(site(`<h1>Mill notes</h1>${teaser}<div class="${name}">${prose(6)}</div>`), ['Wheel 0', 'Wheel 5']);
  },
);

test.each(['', NEWS])(
  'an article in two containers is whole, without what stands between and after them %s',
  (head) => {
    const part = (body: string) => `<div class=grid><div class=cell><div class=inner>${body}</div></div></div>`;
    const comments = times(5, (at) => `<div class=comment><b>Reader ${at}</b>${prose(1, `Remark${at}`)}</div>`);
    const html = `<article><h1>Mill notes</h1>${part(prose(8))}<div class=newsletter><p>Get our stories in your inbox.</div>
    ${part(prose(1, 'Ending'))}<div class=share><a href=/x>Post this</a></div></article><div id=comments>${comments}</div>`;
    expectText(site(html, head), ['Wheel 7', 'Ending 0'], ['inbox', 'Post this', 'Remark']);
  },
);

test('the comments are the text of a page that has none of its own', () => {
  const comments = times(5, (at) => `<div class=comment><b>Reader ${at}</b>${prose(1, `Remark${at}`)}</div>`);
  const post = '<article><h1>Mill notes</h1><img src=/mill.jpg><p>Seen on my walk today, and still turning.</article>';
  expectText(site(`${post}<div id=comments>${comments}</div>`, NEWS), ['my walk', 'Remark0', 'Remark4']);
});

test('a short story is kept beside a long feed of others, whatever the wrappers around it are called', () => {
  const teaser = (at: number) =>
    `<li><h4><a href=/s/${at}>Another story, number ${at}</a></h4>${prose(2, `Other${at}`)}`;
  const story = `<div class="ads-on"><article><h1>Mill notes</h1><div>${prose(4)}</div></article></div>`;
  expectText(site(`${story}<ul>${times(15, teaser)}</ul>`, NEWS), ['Wheel 0', 'Wheel 3'], ['Other']);
});

test.each(['paywall', 'subscriber-only'])('the paragraphs of class %s are kept', (name) => {
  const rest = prose(3, 'Ending').replaceAll('<p>', `<p class=${name}>`);
  expectText(
    site(`<article><h1>Mill notes</h1><div>By Ann Lee, 1 May 2024</div>${prose(6)}${rest}</article>`),
    ['Ending 2'],
    ['Ann Lee'],
  );
});

test('a manual is no thread, whatever its URL says', () => {
  const html = site(`<h1>Mill notes</h1>${prose(3)}<dl><dt class=signature>grind(grain)<dd>${prose(1, 'Stone')}</dl>`);
  expect(read(html, 'https://site.test/topics/mills').text).toContain('grind(grain)');
});

test('numbers that markup keeps apart stay apart', () => {
  expect(read(`${prose(2)}<p>It ground 10<sup>6</sup> grains for <s>20</s>15 pounds.`).text).toContain(
    '10⁶ grains for 20 15',
  );
});

const writer = (at: number) =>
  `<div class=meta><a href=/u/${at}>user${at}</a> <span>2024-05-0${at + 1} 10:00</span></div>`;
const REPLIES = [
  'Try a softer stone first, and dress it again after a week of grinding.',
  'Thanks, that worked!',
  '同问，我的磨也有这个问题。',
];
test.each([
  ['posts', 'post', (at, text) => `<div class=post>${writer(at)}<div class=content>${text}</div></div>`],
  ['replies', 'topic', (at, text) => `<div class="reply">${writer(at)}<div class=reply-body><p>${text}</div></div>`],
  ['answers', 'question', (at, text) => `<div class=answer>${writer(at)}<div class=text><p>${text}</div></div>`],
  [
    'messages',
    'message',
    (at, text) => `<article class="message comment">${writer(at)}<div><p>${text}</div></article>`,
  ],
])('a thread keeps its %s, however short', (_name, first, reply) => {
  const opening = `<div class=${first}>${writer(5)}<div class=content>${prose(3)}</div></div>`;
  const replies = times(3, (at) => reply(at, REPLIES[at]));
  expectText(site(`<h1>Mill notes</h1>${opening}<div>${replies}</div>`), ['Wheel 0', ...REPLIES]);
});

test.each(['$7.40', '7,40 €', '¥52.00', '52元'])(
  'a product keeps its price of %s, its stock and its facts',
  (price) => {
    const html = `<main><div class=top><h1>Mill notes</h1><form class=buy><span class=price>${price}</span><div>In stock</div>
    <button>Add to basket</button></form></div><div class=details><div class=description>${prose(3)}</div>
    <table><tr><th>Weight<td>1 kg<tr><th>Origin<td>Kent</table></div></main>`;
    expectText(site(html), [price, 'In stock', 'Wheel 2', '1 kg', 'Kent'], ['basket']);
  },
);

test('a listing keeps every entry', () => {
  const card = (at: number) =>
    `<li class=card><h3><a href=/p/${at}>Stoneground flour number ${at}</a></h3><span>$${at}.50</span>`;
  expectText(site(`<main><h1>Mill notes</h1><ul>${times(12, card)}</ul></main>`), [
    'number 0',
    '$0.50',
    'number 11',
    '$11.50',
  ]);
});

test('no price is kept without the name of its product', () => {
  const card = (
    at: number,
  ) => `<li><div class=photo><a href=/p/${at}><img src=/${at}.jpg></a></div><div><strong><a href=/p/${at}>Rye ${at}</a></strong>
    <div class=price-box>Special Price $1${at}.00 You Save $2.00 Regular Price $2${at}.00</div></div>`;
  const { text } = read(site(`<h1>Mill notes</h1>${prose(6)}<ol>${times(9, card)}</ol>`));
  expect(text.match(/Rye \d\s+Special/g)).toHaveLength(9);
});

test('a manual keeps its signatures, tables and long listings', () => {
  const row = (at: number) =>
    `<tr><td><p class=func_signature><code>acosh${at}(x)</code><p>Inverse cosine<td><a href=/t>real</a>`;
  const html = `<div class=sect1><h2>Mill notes</h2>${prose(2)}<div class=table><table>${times(30, row)}</table></div>
    <div class=sect2 id=user-comments><h3>Example</h3><pre>${times(200, (at) => `grind(${at});\n`)}</pre></div></div>`;
  expectText(site(html), ['acosh0', 'acosh29', 'real', 'Example', 'grind(199)']);
});

test('a short Chinese report is not mistaken for the list of links beside it', () => {
  const report = '5月20日，磨坊重新开放，游客可以登上阁楼，参观存放粮食的地方，门票与去年持平。';
  const links = times(12, (at) => `<li><a href=/${at}>第${at}座老磨坊修缮完成，专家称水车还能再转一百年</a>`);
  const html = `<title>磨坊重新开放_新闻网</title><h1>磨坊重新开放</h1><div>2024年5月20日 10:00 来源：晚报</div>
    <div class=txt><p>${report}<p>${report.replace('20', '21')}</div><div><ul>${links}</ul></div>`;
  expect(read(html).text).toBe(`${report}\n\n${report.replace('20', '21')}`);
});

test('a text that scripts have drawn is not given again from its <noscript>', () => {
  expect(read(site(`<noscript>${prose(6)}</noscript>`)).text.match(/Wheel 5/g)).toHaveLength(1);
  expect(
    read(site(`<div class=app>${prose(6)}</div><noscript>${prose(6)}</noscript>`)).text.match(/Wheel 5/g),
  ).toHaveLength(1);
});

test('plain text has a line for each item and row, and no captions', () => {
  const html = `<h1>Mill notes</h1>${prose(2)}<ul><li>Rye<li><a href=/o>Oats</a></ul><table><tr><th>Bag<th>Price<tr><td>1 kg<td>3</table>
    <figure><img src=a.jpg><figcaption>The wheel</figcaption></figure>`;
  expect(read(site(`<article>${html}</article>`)).text).toMatch(
    /^Wheel 0 .*\n\nWheel 1 .*\n\nRye\nOats\n\nBag\tPrice\n1 kg\t3$/,
  );
});

test('any markup can be read, and gives only words that it has', () => {
  const tags = 'div p a li ul table tr td h1 h2 pre nav main article math noscript button br img time title'.split(' ');
  const attributes = ['', ' hidden', ' href=/', ' class=comment', ' class=author', ' class=katex', ' colspan=3'];
  const opening = fc
    .tuple(fc.constantFrom(...tags), fc.constantFrom(...attributes))
    .map(([tag, rest]) => `<${tag}${rest}>`);
  const part = fc.oneof(
    opening,
    fc.constantFrom(...tags.map((tag) => `</${tag}>`)),
    fc.constantFrom(' mill ', ' wheel. '),
  );
  const property = fc.property(fc.array(part, { size: 'medium' }), (parts) => {
    const html = parts.join('');
    expect(read(html).text.match(/mill/g)?.length ?? 0).toBeLessThanOrEqual(html.match(/mill/g)?.length ?? 0);
  });
  fc.assert(property, { seed: 17, numRuns: Number(process.env.RUNS ?? 300) });
});

test.each([
  ['class="box siteNav-2"', false],
  ["CLASS='\n\tmain_MENU'", false],
  ['id=p1-sidebar', false],
  ['role=navigation', false],
  ['class="has-menu md:nav"', true],
  ['class="footnote"', true],
  ['class="relative" data-id=menu', true],
  ['class="größe insider"', true],
])('links in a text are kept or not by their name: %s', (attributes, isKept) => {
  const links = `<div ${attributes}><pre><a href=/a>Elsewhere</a></pre></div>`;
  expect(read(site(`<h1>Mill notes</h1>${prose(3)}${links}${prose(3)}`)).text.includes('Elsewhere')).toBe(isKept);
});

test('a thread keeps its shortest replies', () => {
  const post = (body: string) => `<div class=post><div class=author>Ann, 09:30</div><div>${body}</div></div>`;
  const posts = [prose(3), '<p>Thanks', prose(2, 'Race'), '<p>Me too'].map(post).join('');
  expectText(site(`<h1>Mill notes</h1>${posts}`), ['Wheel 2', 'Thanks', 'Race 1', 'Me too']);
});
