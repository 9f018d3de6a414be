import type { Duplex } from 'node:stream';
import { checkCrawlOptions, type CrawlOptions } from '../spider/options.js';
import { fingerprint } from '../url/fingerprint.js';
import { visitStage } from './stage.js';

/**
 * Drops requests that were seen before. Those that the frontier queued are claimed already and pass; it checks those
 * that an earlier stage rewrote. In a pipeline without `frontier()`, it is what makes the URLs unique.
 *
 * @example
 * await pipeline(Readable.from(urls), dedupe(), fetcher(), decode(), parse(), extract(blog), jsonl());
 */
export function dedupe(options: Pick<CrawlOptions, 'seen'> = {}): Duplex {
  checkCrawlOptions(options, 'dedupe()');
  return visitStage({
    name: 'dedupe',
    options,
    endsHere: ({ result }, { layout }) => result.kind === 'dropped' && !layout.hasFrontier,
    step(visit, crawl) {
      const { request, record } = visit;
      if (request === record.lease.request || !request.dedupe) return;
      const print = fingerprint(request);
      if (print.id === record.lease.id) return;
      return crawl.job.store.claim(record.lease, 'pages', print).then(
        (isNew) => (isNew ? undefined : visit.drop('duplicate')),
        (error: unknown) => crawl.abort(error),
      );
    },
  });
}
