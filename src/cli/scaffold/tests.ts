/** The test of a new project's spider, and the page that it reads, by path. */
export const TEST_FILES = {
  'test/blog.test.ts': `import { existsSync, readFileSync } from 'node:fs';
import { crawl, layerOptions, pageOf, runCallback } from 'crawlpipe';
import { expect, test } from 'vitest';
import config from '../crawlpipe.config.ts';
import blog from '../spiders/blog.ts';

const RECORDED = 'test/recorded/blog';

test('a saved post gives its fields', async () => {
  const page = pageOf({ url: 'https://blog.example/posts/1', body: readFileSync('test/post.html') });
  const { items } = await runCallback(blog, page, { callback: 'post' });
  expect(items).toEqual([
    { url: page.url, title: 'Sowing tomatoes', published: new Date('2024-03-01T08:00:00Z'), tags: ['Seeds'] },
  ]);
});

// npm run record crawls the site once and keeps its pages. Commit them: from then on this test sends no request.
test.skipIf(!existsSync(RECORDED))('the recorded site gives the same posts as before', async () => {
  const spider = { ...blog, settings: layerOptions(config, blog.settings) };
  const posts = [];
  for await (const post of crawl(spider, { cache: { dir: RECORDED, policy: 'offline' } })) posts.push(post);
  expect(posts).not.toHaveLength(0);
  expect(posts.toSorted((a, b) => a.url.localeCompare(b.url))).toMatchSnapshot();
});
`,
  'test/post.html': `<!doctype html>
<h1>Sowing tomatoes</h1>
<time datetime="2024-03-01T08:00:00Z">1 March</time>
<a class="tag" href="/tags/seeds">Seeds</a>
`,
};
