import { defineSpider } from 'crawlpipe';
import { job } from '../lib/job.mjs';

export const spider = defineSpider({
  name: 'bench',
  startUrls: job.startUrls,
  allowedDomains: job.domains,
  rules: [{ allow: new RegExp(job.allow), callback: 'parse', follow: true }],
  *parse(page) {
    yield { url: page.url, title: page.text('title'), h2: Array.from(page.css('h2'), (heading) => heading.text()) };
  },
  settings: { concurrency: job.concurrency, perHost: job.perHost },
});
