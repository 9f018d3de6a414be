// Rules find the links, and a schema checks each item.
//   crawlpipe crawl examples/rules.ts
import { defineSpider } from 'crawlpipe';
import { z } from 'zod';

export default defineSpider({
  name: 'rules',
  startUrls: ({ site = 'http://127.0.0.1:8780/' }) => [site],
  rules: [{ allow: /\/page\/\d+/ }, { restrictCss: '.post', deny: /draft/, callback: 'article' }],
  schema: z.object({ title: z.string().min(1), tags: z.array(z.string()) }),
  callbacks: {
    article: (page) => ({ title: page.text('h1') ?? '', tags: page.xpath('//li[has-class("tag")]/text()').getAll() }),
  },
});
