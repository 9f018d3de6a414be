// One spider with one feature turned on. The command runs it as it is, and run.mjs gives it to run().
import { defineSpider } from 'crawlpipe';
import { images, output } from 'crawlpipe/pipelines';

const { feature, startUrls, sitemapUrl, target, rotateRows, store, settings } = JSON.parse(process.env.BENCH_FEATURE);

const post = (page) => ({ url: page.url, title: page.text('title'), h2: page.css('h2').texts() });

const VARIANTS = {
  xpath: () => ({
    parse: (page) => ({
      url: page.url,
      title: page.xpath('//title/text()').get(),
      h2: page.xpath('//h2/text()').getAll(),
    }),
  }),
  restrictCss: () => ({ rules: [{ restrictCss: '.related', callback: 'parse', follow: true }] }),
  sitemap: () => ({ startUrls: [], sitemapUrls: [sitemapUrl], rules: [] }),
  async schema() {
    const { z } = await import('zod');
    return { schema: z.object({ url: z.url(), title: z.string(), h2: z.array(z.string()) }) };
  },
  markdown: () => ({ parse: (page) => ({ url: page.url, text: page.markdown() }) }),
  images: () => ({ parse: (page) => ({ ...post(page), image_urls: page.urls('.cover') }) }),
};

export default defineSpider({
  startUrls,
  rules: [{ callback: 'parse', follow: true }],
  parse: post,
  ...(await VARIANTS[feature]?.()),
  settings: {
    concurrency: 32,
    perHost: 32,
    itemStages: feature === 'images' ? [images({ store, thumbs: { small: [50, 50], big: [270, 270] } })] : [],
    sinks: [output(target, { rotateRows })],
    ...settings,
  },
});
