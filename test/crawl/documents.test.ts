import { expect, test } from 'vitest';
import { crawled, titles } from '../support/crawling.js';
import { send, serve } from '../support/site.js';

test('an XHTML page is read past a script that closes itself', async () => {
  const page = '<html><head><script src="a.js"/><title>read</title></head></html>';
  const site = await serve({ '/': send(200, { 'content-type': 'application/xhtml+xml' }, page) });
  expect((await crawled(titles(site.origin))).titles).toEqual(['read']);
});

test('a sitemap that is cut gives its first pages, and a failure', async () => {
  const site = await serve({ '/map': '<urlset><url><loc>/a</loc></url><url><lo', '/a': '<title>a</title>' });
  const crawl = await crawled(titles([], { sitemapUrls: [`${site.origin}/map`] }));
  expect(crawl).toMatchObject({ error: undefined, titles: ['a'], failures: [{ code: 'cut-sitemap' }] });
});
