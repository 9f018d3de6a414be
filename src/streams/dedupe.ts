import type { Duplex } from 'node:stream';
import { checkCrawlOptions, type CrawlOptions } from '../spider/options.js';
import { fingerprint } from '../url/fingerprint.js';
import { visitStage } from './stage.js';

/**
 * Drops requests that were seen before. Those that the frontier queued are claimed already and pass; it checks those
 * that come from a plain stream, and those that an earlier stage rewrote.
 *
 * @example
 * await pipeline(Readable.from(urls), dedupe(), fetcher(), decode(), parse(), extract(blog), jsonl());
 */
export function dedupe(options: Pick<CrawlOptions, 'seen'> = {}): Duplex {
  checkCrawlOptions(options, 'dedupe()');
  return visitStage({
    name: 'dedupe',
    options,
    omitsDropped: true,
    advance(visit, crawl) {
      const { request, lease } = visit;
      if (request === lease?.request || !request.dedupe) return;
      const print = fingerprint(request);
      if (print.id === lease?.id) return;
      const judge = (isNew: boolean): void => (isNew ? undefined : visit.drop('duplicate'));
      const claim = crawl.visits.claim(visit, 'pages', print);
      return typeof claim === 'boolean' ? judge(claim) : claim.then(judge, (error: unknown) => crawl.abort(error));
    },
  });
}
