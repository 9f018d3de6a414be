// Where the guards against traps meet a visit. They bind only what rules found.
import type { LinkGroup } from '../model/link-group.js';
import { addCount } from '../model/stats.js';
import type { PageOutput } from '../page/spider-output.js';
import type { Evidence } from '../traps/evidence.js';
import type { TrapGuards } from '../traps/guards.js';
import { fingerprint } from '../url/fingerprint.js';
import type { Crawl } from './crawl.js';
import type { Job } from './job.js';
import type { Visit } from './visit.js';

/** Drops a link that was queued before its site's session ids were known, if another id has led to its page. */
export function dropIfRead(visit: Visit, { traps, store }: Job): Promise<void> | void {
  const { lease } = visit.record;
  const { request } = lease;
  const key = request.source === 'rule' && request.dedupe ? traps.keyOf(request.url) : request.url;
  if (key === request.url) return undefined;
  const dropUnless = (isFirst: boolean): void => (isFirst ? undefined : visit.drop('session-id'));
  if (traps.wasRead(request.url)) return dropUnless(false);
  const print = fingerprint(request.with({ url: key }));
  if (print.id === lease.id) return undefined;
  return store.claim(lease, 'pages', print).then(dropUnless);
}

/** Drops a page that the site has given under its other name, and says so. */
export function isTwin(visit: Visit, evidence: Evidence | undefined, traps: TrapGuards): boolean {
  if (evidence === undefined || !traps.isTwin(visit.url, evidence) || visit.request.source !== 'rule') return false;
  visit.record.isPage = false;
  visit.drop('www-twin');
  return true;
}

/** A page's links, without those that lead into a trap. */
export function withoutTraps(
  { links, evidence }: PageOutput,
  visit: Visit,
  { job, events }: Pick<Crawl, 'job' | 'events'>,
): readonly LinkGroup[] {
  const traps = evidence && job.traps.trapsOn(visit.url, evidence);
  if (!traps?.size) return links;
  for (const [url, trap] of traps) {
    addCount(visit.record.counts, `dropped/${trap}`);
    events.dropped('request', url, trap);
  }
  return links.map(({ template, urls }) => ({
    template,
    urls: template.source === 'rule' ? urls.filter((url) => !traps.has(url)) : urls,
  }));
}
