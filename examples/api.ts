// A JSON API in pages, each of which names the next.
//   crawlpipe crawl examples/api.ts
import { defineSpider } from 'crawlpipe';

interface Answer {
  posts: { id: number; title: string }[];
  next: string | null;
}

export default defineSpider({
  name: 'api',
  startUrls: ({ site = 'http://127.0.0.1:8780/' }) => [new URL('/api/posts', site)],

  *parse(page) {
    const { posts, next } = page.json<Answer>();
    for (const { id, title } of posts) yield { id, title };
    if (next !== null) yield page.follow(next);
  },
});
