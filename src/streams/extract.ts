import type { Duplex } from 'node:stream';
import { extractVisit } from '../engine/extract-step.js';
import type { Visit } from '../engine/visit.js';
import { Scraper } from '../page/scraper.js';
import type { Spider } from '../spider/spider.js';
import { returnsToQueue, Stage } from './stage.js';

/**
 * Runs the spider on each page: its rules, and the callback that the request names, or its errback. The visit gains
 * `items` and `requests`.
 *
 * @example
 * await pipeline(frontier(blog), dedupe(), fetcher(), decode(), parse(), extract(blog), jsonl());
 */
export function extract(spider: Spider<unknown>): Duplex {
  const scraper = new Scraper(spider);
  return new Stage({
    name: 'extract',
    role: 'visits',
    spider,
    limit: ({ settings, pool }) => (settings.parallel && pool.isRequired ? pool.capacity : Infinity),
    open: ({ pool, settings }) => pool.open(spider, (spider.rules?.length ?? 0) > 0 && settings.maxDepth > 0),
    endsHere: returnsToQueue,
    work(chunk, crawl, pass) {
      const working = extractVisit(chunk as Visit, scraper, crawl);
      return working === undefined ? pass(chunk) : working.then(() => pass(chunk));
    },
  });
}
