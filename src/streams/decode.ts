import type { Duplex } from 'node:stream';
import { PackedResponse } from '../http/packed-response.js';
import { decode as decodeStep } from '../page/steps.js';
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
    step(visit, { settings }) {
      const { response, record } = visit;
      // A body that is still packed is decoded by the step that unpacks it, perhaps in a thread.
      if (!record.isPage || response === undefined || response instanceof PackedResponse || settings.parallel) return;
      visit.parsed = { content: decodeStep(response, settings), tree: undefined };
    },
  });
}
