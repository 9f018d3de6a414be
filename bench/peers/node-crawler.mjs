import { createWriteStream } from 'node:fs';
import Crawler from 'crawler';
import { job } from '../lib/job.mjs';
import { lineFor } from './cheerio-item.mjs';

const allow = new RegExp(job.allow);
const output = createWriteStream(job.output);
// node-crawler finds no links itself. A Set is cheaper than its `skipDuplicates`.
const seen = new Set(job.startUrls);

function follow(pageUrl, $) {
  const base = URL.parse($('base[href]').attr('href') ?? '', pageUrl)?.href ?? pageUrl;
  for (const link of $('a[href], area[href]')) {
    const url = URL.parse(link.attribs.href, base)?.href.split('#')[0];
    if (url === undefined || !allow.test(url) || seen.has(url)) continue;
    seen.add(url);
    crawler.add(url);
  }
}

const crawler = new Crawler({
  maxConnections: job.concurrency,
  timeout: 60_000,
  callback(error, response, done) {
    if (!error && response.statusCode === 200) {
      output.write(lineFor(response.options.url, response.$));
      follow(response.options.url, response.$);
    }
    done();
  },
});
crawler.on('drain', () => output.end());
crawler.add(job.startUrls);
