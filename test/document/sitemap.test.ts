import { readSitemap } from '#src/document/sitemap';
import { expect, test } from 'vitest';

const read = (body: string | Buffer, path = '/map') => readSitemap(Buffer.from(body), `http://a.test${path}`);

const URLSET =
  '<urlset><url><loc>http://a.test/书?x=1&amp;y=2</loc></url><url><loc>http://a.test/b</loc></url></urlset>';
const [A, B] = ['http://a.test/%E4%B9%A6?x=1&y=2', 'http://a.test/b'];

test.each(
  Object.entries({
    plain: URLSET,
    'UTF-16': Buffer.from(`\ufeff${URLSET}`, 'utf16le'),
    GBK: Buffer.from(`<?xml version="1.0" encoding="GBK"?>${URLSET.replace('书', '\xca\xe9')}`, 'latin1'),
    "a script's warning first": `\ufeff\n<br><b>Warning</b>: oops<?xml version="1.0"?>${URLSET}`,
    'a comment that names a root': `<!-- no <feed> here -->${URLSET}`,
    'a bare ampersand': URLSET.replace('&amp;', '&'),
    'prefixes, CDATA and extensions': `<s:urlset><s:url><i:loc>/picture</i:loc><s:loc>\n<![CDATA[${A}]]> </s:loc></s:url>
      <s:url><s:loc>/b#top</s:loc></s:url><s:url><s:loc>file:///etc/hosts</s:loc></s:url><s:url/></s:urlset>`,
    text: `\ufeff${A}\r\n\r\n# more\r\n ${B} `,
    RSS: `<rss><channel><link>/</link><item><atom:link href="/self"/><link>${A}</link></item><item><guid>${B}</guid></item>
      <item><guid isPermaLink="false">http://a.test/?p=3</guid></item></channel></rss>`,
    Atom: `<feed><link href="/"/><entry><link rel="edit" href="/edit"/><link href="${A}"/></entry>
      <entry xml:base="/b"><link rel="alternate" href="#top"/></entry></feed>`,
  }),
)('reads a sitemap: %s', (_name, body) => {
  expect(read(body)).toEqual({ sitemaps: [], pages: [{ url: A }, { url: B }] });
});

test.each(['', '<url><loc>http://a.test/hal', '<url><loc><![CDATA[http://a.test/hal', '<b>Fatal error</b>'])(
  'a sitemap that stops at %j gives what came before, and says so',
  (end) => {
    const { pages, cut } = read(URLSET.replace('</urlset>', end));
    expect(pages).toEqual([{ url: A }, { url: B }]);
    expect(cut).toMatchObject({ code: 'cut-sitemap', message: expect.stringContaining('entry 2') });
  },
);

test('reads an index, and dates', () => {
  const index = `<sitemapindex><sitemap><loc>/1.xml</loc><lastmod> 2001-06-01 </lastmod></sitemap>
    <sitemap><loc>/2.xml</loc><lastmod>0000-00-00</lastmod></sitemap></sitemapindex>`;
  const sitemaps = [
    { url: 'http://a.test/1.xml', lastmod: new Date('2001-06-01T23:59:59.999Z') },
    { url: 'http://a.test/2.xml' },
  ];
  expect(read(index)).toEqual({ sitemaps, pages: [] });
  const feed = '<rss><item><link>/a</link><pubDate>Fri, 01 Jun 2001 08:00:00 +0800</pubDate></item></rss>';
  expect(read(feed).pages[0]!.lastmod).toEqual(new Date('2001-06-01'));
  const month = '<urlset><url><loc>/a</loc><lastmod>2001-12</lastmod></url></urlset>';
  expect(read(month).pages[0]!.lastmod).toEqual(new Date('2001-12-31T23:59:59.999Z'));
  expect(read('<urlset/>')).toEqual({ sitemaps: [], pages: [] });
});

test('reads the sitemaps that a robots.txt names', () => {
  const robots =
    '# our <rss> feed\nUser-agent: *\rSITEMAP : http://b.test/1.xml # main\n# Sitemap: /old\nsitemap:/2.xml';
  const sitemaps = [{ url: 'http://b.test/1.xml' }, { url: 'http://a.test/2.xml' }];
  expect(read(robots, '/robots.txt')).toEqual({ sitemaps, pages: [] });
  expect(read('<html>Not found', '/robots.txt')).toEqual({ sitemaps: [], pages: [] });
});

test('says what is wrong with anything else', () => {
  expect(() => read('<!doctype html>\nhttp://a.test/')).toThrow('is an HTML page');
  expect(() => read('')).toThrow('is empty');
  expect(() => read('{"urls":[]}')).toThrow('lists no URLs');
});

test('reads 50,000 entries', () => {
  const entry = (_: unknown, at: number) =>
    `<url><loc>/${at}</loc><lastmod>${new Date(at * 1000).toISOString()}</lastmod></url>`;
  const { pages } = read(`<urlset>${Array.from({ length: 50_000 }, entry).join('')}</urlset>`);
  expect(pages).toHaveLength(50_000);
  expect(pages.at(-1)).toEqual({ url: 'http://a.test/49999', lastmod: new Date(49_999_000) });
}, 60_000);
