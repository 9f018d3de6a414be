import { pageOf } from 'crawlpipe';
import { expect, test } from 'vitest';

const PROSE = 'The mill stands where the two streams meet, and its wheel has turned for nearly three hundred years.';
const read = (body: string, url = 'https://www.acme.test/a') =>
  pageOf({ url, body: `${body}<p>${PROSE}<p>${PROSE}`, headers: { 'content-type': 'text/html' } }).article();
const jsonLd = (value: object) => `<script type="application/ld+json">${JSON.stringify(value)}</script>`;
const under = (byline: string, language = '') =>
  read(`<html lang="${language}"><title>Mill</title><h1>Mill</h1><div>${byline}</div>`);

test('gives what a page declares', () => {
  const graph = [
    {
      '@type': 'NewsArticle',
      headline: 'Mill &amp; wheel',
      author: [{ '@id': '#ann' }, { name: 'Bo Chen' }],
      image: { url: '/m.jpg' },
    },
    { '@type': 'WebPage', datePublished: '2024-05-01T09:30:00.000+0800', dateModified: '2024-05-02' },
    { '@type': 'Person', '@id': '#ann', name: 'Ann Lee' },
    { '@type': 'WebSite', name: 'The Gazette' },
  ];
  expect(
    read(`<html lang=en_gb><title>Mill & wheel | The Gazette</title>${jsonLd({ '@graph': graph })}`),
  ).toStrictEqual({
    title: 'Mill & wheel',
    authors: ['Ann Lee', 'Bo Chen'],
    published: '2024-05-01T09:30:00+08:00',
    modified: '2024-05-02',
    siteName: 'The Gazette',
    language: 'en-GB',
    image: 'https://www.acme.test/m.jpg',
    text: `${PROSE}\n\n${PROSE}`,
    markdown: `# Mill & wheel\n\n${PROSE}\n\n${PROSE}`,
  });
});

test('leaves out what a page does not have, and takes nothing from its story, comments or footer', () => {
  const html = `<h1>Mill</h1><p>On 3 May 2019 the wheel was mended. By Monday it turned again, as it had done for years.<p>${PROSE}
    <div class=comments><div><span class=author>Bo Chen</span> 2024-05-01</div></div><footer>© 2001-2024 Acme</footer>`;
  expect(Object.keys(read(html))).toEqual(['title', 'authors', 'text', 'markdown']);
  expect(read(html).authors).toEqual([]);
});

test.each([
  ['<title>Old mills of Kent - Acme</title>', 'Old mills of Kent'],
  ['<title>Acme: Old mills of Kent</title>', 'Old mills of Kent'],
  ['<title>Acme | Mills</title>', 'Mills'],
  ['<title>Four Rivers » Blog Archive » Old mills of Kent and Sussex</title>', 'Old mills of Kent and Sussex'],
  ['<title>Mills - a history | Acme</title>', 'Mills - a history'],
  ['<title>Water-mills and wind_mills</title>', 'Water-mills and wind_mills'],
  ['<title>老磨坊重新开放_国内新闻_新闻网</title>', '老磨坊重新开放'],
  ['<title>老磨坊重新开放-新闻网</title><h1>新闻网</h1><div class=bt>老磨坊重新开放</div>', '老磨坊重新开放'],
  ['<title>Old mills | The Gazette</title><h1><a href=/>The Gazette</a></h1><h2>Old mills</h2>', 'Old mills'],
  [
    '<title>Ten mills to see in 2024 | Acme</title><article><h1>Where wheels still turn</h1>',
    'Where wheels still turn',
  ],
  ['<title>Old mills of Kent</title><h1><span>History</span> <span>Old mills of Kent</span></h1>', 'Old mills of Kent'],
  ['<svg><title>Icon</title></svg>', undefined],
])('the title of %s', (html, title) => expect(read(html).title).toBe(title));

test.each([
  ['来源：晚报 作者：张三 李四 2024年5月1日', ['张三', '李四'], '2024-05-01'],
  ['发布时间：2024-05-01 09:30 作者：王小明 责任编辑：赵六', ['王小明'], '2024-05-01T09:30'],
  ['<span>作者：张三</span><span>来源：晚报</span><span>2024/5/1 09:30:15</span>', ['张三'], '2024-05-01T09:30:15'],
  ['2024年05月01日09:30 来源：晚报 作者： 编辑：赵六', [], '2024-05-01T09:30'],
  ['文/张三、李四', ['张三', '李四'], undefined],
  ['By Ann Lee and Bo van Dam | May 1, 2024 at 3:05 pm EDT', ['Ann Lee', 'Bo van Dam'], '2024-05-01T15:05-04:00'],
  ['By Ann Lee May 1, 2024', ['Ann Lee'], '2024-05-01'],
  ['Posted on 1st May 2024 by <a rel=author href=/u>ann</a>', ['ann'], '2024-05-01'],
  ['<time datetime="2024-05-01T09:30Z">3 hours ago</time>', [], '2024-05-01T09:30Z'],
  ['Von Jörg Müller, 01.05.2024', ['Jörg Müller'], '2024-05-01'],
  ['3 hours ago', [], undefined],
  ['03/04/2024', [], undefined],
  ['2024-02-30', [], undefined],
])('the byline %s', (byline, authors, published) => {
  const article = under(byline);
  expect([article.authors, article.published]).toEqual([authors, published]);
});

test.each([
  ['en-US', '03/04/2024', '2024-03-04'],
  ['fr', '03/04/2024', '2024-04-03'],
  ['de', '3. März 2024', '2024-03-03'],
  ['es', '14 de agosto de 2024', '2024-08-14'],
  ['not a language', '3 May 2024', '2024-05-03'],
])('a page in %s reads %s', (language, text, day) => expect(under(text, language).published).toBe(day));

test('tells an update from the first date', () => {
  expect(under('Updated 3 May 2024 · Published 1 May 2024')).toMatchObject({
    published: '2024-05-01',
    modified: '2024-05-03',
  });
  expect(under('最后更新：2024-05-03')).not.toHaveProperty('published');
});

test('reads meta tags, microdata and the URL, and passes over placeholders', () => {
  const authors = '<meta name=citation_author content="Lee, Ann"><meta name=citation_author content="Chen, Bo">';
  expect(read(authors).authors).toEqual(['Lee, Ann', 'Chen, Bo']);
  expect(read('<meta property=article:author content=https://social.test/ann>').authors).toEqual([]);
  expect(read('<meta name=pubdate content="Wed, 01 May 2024 09:30:00 GMT">').published).toBe('2024-05-01T09:30:00Z');
  expect(read('<h1>Mill</h1><span itemprop=datePublished content=2024-05-01>Wednesday</span>').published).toBe(
    '2024-05-01',
  );
  const placeholder = jsonLd({
    '@type': 'Article',
    datePublished: '0001-01-01T00:00:00Z',
    author: 7,
    image: 'javascript:x',
  });
  expect(read(placeholder, 'https://acme.test/2024/05/01/mill')).toMatchObject({
    published: '2024-05-01',
    authors: [],
  });
  expect(read(placeholder)).not.toHaveProperty('image');
});

test.each([
  ['en', '12. Okt. 2024', '2024-10-12'],
  ['', '3 мая 2024', '2024-05-03'],
  ['de', '3. Mrz 2024', '2024-03-03'],
  ['fi', '3. marraskuuta 2024', '2024-11-03'],
  ['fr', '1er août 2024', '2024-08-01'],
  ['', 'Sept. 5, 2024', '2024-09-05'],
  ['en', 'Published on 01/25/24', '2024-01-25'],
  ['zh-CN', '24/05/12', undefined],
  ['xx', '03/04/2024', undefined],
  ['', 'Chapter 12, 2024', undefined],
])('a page that says it is in "%s" reads %s', (language, text, day) => {
  expect(under(text, language).published).toBe(day);
});

test("finds an author and a date in a post's footer of links, but not in a listing or a sidebar", () => {
  const credit = (name: string, day: string) =>
    `<a href=/p><time class=entry-date datetime=${day}>Wednesday</time></a> <a rel=author href=/u>${name}</a>`;
  const footer = (name: string, day: string) => `<footer>${credit(name, day)}</footer>`;
  const post = `<article><h1>Mill</h1><p>${PROSE}</p>${footer('Ann Lee', '2024-05-01')}</article>`;
  const sidebar = `<aside>${credit('Bo Chen', '2024-06-01')}</aside>`;
  expect(read(post + sidebar)).toMatchObject({ authors: ['Ann Lee'], published: '2024-05-01' });
  for (const html of [`<h1>Mill</h1>${sidebar}`, post + footer('Bo Chen', '2024-06-01')])
    expect([read(html).authors, read(html).published]).toEqual([[], undefined]);
});

test('takes the day that a page shows for that of a time in UTC only if some zone has it', () => {
  const published = (utc: string) =>
    read(`<meta name=date content=${utc}><h1>Mill</h1><div>1 May 2024</div><p>${PROSE}`).published;
  for (const utc of ['2024-04-30T23:00:00Z', '2024-05-02T03:00:00Z']) expect(published(utc)).toBe('2024-05-01');
  for (const utc of ['2024-04-30T03:00:00Z', '2024-05-02T23:00:00Z']) expect(published(utc)).toBe(utc);
});

test('reads a byline that is marked up as a menu', () => {
  const byline = '<ul class="nav meta"><li><a href=/2024>1 May 2024</a></ul>';
  expect(read(`<h1>Mill</h1>${byline}<p>${PROSE}`).published).toBe('2024-05-01');
});

test('prefers a person to the name of the site, however that is spelled', () => {
  const head = '<meta property=og:site_name content="Mills & Wheels"><meta name=author content="MILLS & WHEELS">';
  expect(read(`${head}<h1>Mill</h1><div>By Ann Lee</div>`).authors).toEqual(['Ann Lee']);
  expect(read(`${head}<h1>Mill</h1>`).authors).toEqual(['MILLS & WHEELS']);
});
