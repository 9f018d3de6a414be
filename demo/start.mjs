// `npm start`: serves the blog, and crawls it into output/.
import { CrawlError, defineSpider, run } from 'crawlpipe';
import { images, jsonl, mongo } from 'crawlpipe/pipelines';
import { serveDemo } from './site.mjs';

const PORT = 8779;
const FILE = 'output/posts.jsonl';
const { IMAGES_STORE, MONGODB_URI } = process.env;
const store = IMAGES_STORE || 'output/images';

// Images are named for their URLs, so on the same port a second run finds them stored.
const demo = await serveDemo({ port: PORT }).catch(() => serveDemo());

const blog = defineSpider({
  name: 'blog',
  startUrls: [demo.url],
  rules: [{ allow: /\/page\/\d+/ }, { restrictCss: '.post', deny: /draft/, callback: 'article' }],
  callbacks: {
    *article(page) {
      yield {
        url: page.url,
        title: page.text('h1'),
        date: page.text('.date'),
        tags: page.css('.tag::text').getAll(),
        image_urls: page.urls('.cover img'),
      };
    },
  },
});

try {
  const sinks = [jsonl(FILE, { overwrite: true })];
  if (MONGODB_URI)
    sinks.push(mongo({ uri: MONGODB_URI, database: 'crawlpipe_demo', collection: 'posts', key: 'title' }));
  const stats = await run(blog, { itemStages: [images({ store, thumbs: { small: [160, 160] } })], sinks });

  console.log(`Crawled ${stats.pages} pages of the demo blog, and found ${stats.items} articles.`);
  console.log(`  Items:   ${FILE}`);
  console.log(`  Images:  ${store}`);
  console.log(`  MongoDB: ${MONGODB_URI ? 'crawlpipe_demo.posts' : 'set MONGODB_URI to store them there too'}`);
} catch (error) {
  if (!(error instanceof CrawlError)) throw error;
  console.error(`crawlpipe: ${error.message}`);
  process.exitCode = 1;
} finally {
  await demo.close();
}
