import type { Duplex } from 'node:stream';
import { contentOf } from '../document/content.js';
import { checkCrawlOptions, type CrawlOptions } from '../spider/options.js';
import { visitStage } from './stage.js';

/**
 * Finds each response's kind and charset, as a browser does. The text itself is made only when it is asked for.
 *
 * @example
 * await pipeline(frontier(blog), dedupe(), fetcher(), decode({ encoding: 'gbk' }), parse(), extract(blog), jsonl());
 */
export function decode(options: Pick<CrawlOptions, 'encoding'> = {}): Duplex {
  checkCrawlOptions(options, 'decode()');
  return visitStage({
    name: 'decode',
    options,
    advance(visit, { settings }) {
      if (visit.isPage && visit.response !== undefined) visit.content = contentOf(visit.response, settings.encoding);
    },
  });
}
