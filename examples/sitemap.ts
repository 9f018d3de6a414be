// Starts from the sitemaps that robots.txt names, and reads each page's own metadata and main text.
//   crawlpipe crawl examples/sitemap.ts
import { defineSpider } from 'crawlpipe';

export default defineSpider({
  name: 'sitemap',
  startUrls: ({ site = 'http://127.0.0.1:8780/' }) => [site],
  sitemap: { discover: true, rules: [{ allow: /\/posts?\//, callback: 'article' }] },
  callbacks: {
    article: (page) => ({ title: page.meta()['og:title'], facts: page.jsonLd()[0], text: page.markdown() }),
  },
});
