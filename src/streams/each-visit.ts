import type { Duplex } from 'node:stream';
import type { Visit } from '../engine/visit.js';
import { CrawlError, messageOf, usageError } from '../model/errors.js';
import { Stage, visitsAtOnce } from './stage.js';

/**
 * The easy way to stand between two stages. `change` gets each visit, failed ones too, and may be async: many run at
 * once, and each visit goes on when its call has ended. A throw ends the crawl.
 *
 * @example
 * const noAds = eachVisit((visit) => {
 *   if (visit.url.includes('/ads/')) visit.drop('advert');
 * });
 */
export function eachVisit(change: (visit: Visit) => unknown): Duplex {
  if (typeof change !== 'function') throw usageError('eachVisit() takes a function.');
  const name = change.name || 'eachVisit';
  return new Stage({
    name,
    role: 'visits',
    showsVisits: true,
    limit: visitsAtOnce,
    async work(chunk, _crawl, pass) {
      const visit = chunk as Visit;
      try {
        await change(visit);
      } catch (cause) {
        throw new CrawlError('stage-failed', `the stage "${name}" failed on ${visit.url}: ${messageOf(cause)}`, {
          cause,
        });
      }
      pass(visit);
    },
  });
}
