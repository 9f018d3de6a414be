import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { crawled, inOrder, titles } from '../support/crawling.js';
import { page, redirect, send, serve } from '../support/site.js';

const file = (body: string | Buffer) => send(200, {}, body);
const urlset = (...urls: string[]) => `<urlset>${urls.map((url) => `<url><loc>${url}</loc></url>`).join('')}</urlset>`;
const index = (url: string) => `<sitemapindex><sitemap><loc>${url}</loc></sitemap></sitemapindex>`;
const SHOP = { '/listed': page('listed', '/linked'), '/linked': page('linked') };

test.each<[string, (whole: Buffer) => Buffer, string?]>([
  ['plain', (whole) => whole],
  ['twice', (whole) => gzipSync(whole)],
  ['with junk after it', (whole) => Buffer.concat([whole, Buffer.from('\n<!-- cached in 0.2 s -->')])],
  ['cut short', (whole) => whole.subarray(0, 30), 'bad-sitemap'],
  ['too large', () => gzipSync(Buffer.alloc(1e6)), 'body-too-large'],
])('a gzipped sitemap: %s', async (_, change, code) => {
  const site = await serve({ ...SHOP, '/map.xml.gz': file(change(gzipSync(urlset('/listed')))) });
  const end = await crawled(titles([], { sitemapUrls: [site.url('/map.xml.gz')] }), { maxBodyBytes: 10_000 });
  expect([end.titles.length, end.failures[0]?.code]).toEqual([code ? 0 : 2, code]);
});

test('the sitemaps of a site that has moved are read where it is now', async () => {
  const now = await serve({ ...SHOP, '/': page('home'), '/sitemap.xml': file(urlset('/listed')) }, '127.0.0.2');
  const old = await serve({ '/': redirect(now.url(), 301) });
  const end = await crawled(titles(old.url(), { sitemap: { discover: true } }), { allowPrivate: true });
  expect(inOrder(end.titles)).toEqual(['home', 'linked', 'listed']);
});

test.each(['robots.txt', 'the user'])('a sitemap on another host that %s names is read', async (namer) => {
  for (const allowedDomains of [undefined, ['127.0.0.1']]) {
    const shop = await serve(SHOP);
    const cdn = await serve(
      { '/index': file(index('/part')), '/part': file(urlset(shop.url('/listed'))) },
      '127.0.0.2',
    );
    shop.routes['/robots.txt'] = file(`Sitemap: ${cdn.url('/index')}`);
    const sitemapUrls = [namer === 'the user' ? cdn.url('/index') : shop.url('/robots.txt')];
    const end = await crawled(titles([], { sitemapUrls }), { allowPrivate: true, allowedDomains });
    expect(inOrder(end.titles)).toEqual(['linked', 'listed']);
  }
});

test('a site cannot send the crawl to another with its sitemap', async () => {
  const other = await serve(SHOP, '127.0.0.2');
  const site = await serve({ '/': page('home'), '/sitemap.xml': file(urlset(other.url('/listed'))) });
  const end = await crawled(titles(site.url(), { sitemap: { discover: true } }), { allowPrivate: true });
  expect([end.titles, other.log]).toEqual([['home'], []]);
});
