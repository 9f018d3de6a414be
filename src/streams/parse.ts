import type { Duplex } from 'node:stream';
import { parseVisit } from '../engine/parse-step.js';
import { checkCrawlOptions, type CrawlOptions } from '../spider/options.js';
import { visitStage } from './stage.js';

/**
 * Builds the tree of each HTML or XML page: in worker threads, once the crawl is large enough to gain by them.
 *
 * @example
 * await pipeline(frontier(blog), dedupe(), fetcher(), decode(), parse({ threads: 0 }), extract(blog), jsonl());
 */
export function parse(options: Pick<CrawlOptions, 'threads'> = {}): Duplex {
  checkCrawlOptions(options, 'parse()');
  // With `parallel`, a page's tree is built where its callback runs.
  return visitStage({
    name: 'parse',
    options,
    step: (visit, crawl) => (crawl.settings.parallel ? undefined : parseVisit(visit, crawl)),
  });
}
