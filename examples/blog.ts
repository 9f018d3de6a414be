// A blog whose list pages show each cover, and pass it on to the article.
//   crawlpipe crawl examples/blog.ts --images-store images -o posts.jsonl
import { defineSpider, type Page, parseDate } from 'crawlpipe';

export default defineSpider({
  name: 'blog',
  startUrls: ({ site = 'http://127.0.0.1:8780/' }) => [site],

  *parse(page) {
    for (const post of page.css('.post')) {
      yield* page.followAll(post.css('h2 a'), { callback: 'article', data: { covers: post.urls('img') } });
    }
    yield* page.followAll('a.next');
  },

  callbacks: {
    article: (page: Page<{ covers: string[] }>) => ({
      url: page.url,
      title: page.text('h1'),
      published: parseDate(page.text('.date') ?? '', { now: page.fetchedAt, timeZone: 'Asia/Shanghai' }),
      tags: page.css('.tag::text').getAll(),
      image_urls: page.data.covers,
    }),
  },
});
