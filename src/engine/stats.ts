import { CrawlError, type PageError } from '../model/errors.js';
import type { Counts, Stats } from '../model/stats.js';

const TOTALS = ['pages', 'items', 'duplicates', 'failed', 'links', 'retries', 'bytes'] as const;
const GROUPS = {
  failed: 'failures',
  dropped: 'dropped',
  'dropped-items': 'droppedItems',
  status: 'statuses',
  stored: 'stored',
} as const;

type Sorted = Pick<Stats, (typeof TOTALS)[number] | (typeof GROUPS)[keyof typeof GROUPS] | 'counts'>;

/** Sorts flat counters into the totals and groups of `Stats`. */
export function sortCounts(counts: Readonly<Counts>): Sorted {
  const totals = Object.fromEntries(TOTALS.map((name) => [name, counts[name] ?? 0]));
  const groups = Object.fromEntries(Object.values(GROUPS).map((name) => [name, {}]));
  const sorted = { ...totals, ...groups, counts: {} } as Sorted;
  for (const [name, count] of Object.entries(counts)) {
    if (count === 0 || Object.hasOwn(totals, name)) continue;
    const group = name.slice(0, Math.max(0, name.indexOf('/')));
    if (Object.hasOwn(GROUPS, group))
      sorted[GROUPS[group as keyof typeof GROUPS]][name.slice(group.length + 1)] = count;
    else sorted.counts[name] = count;
  }
  return sorted;
}

/** The first of some errors of one kind, and how many there were. */
export interface Trouble {
  url: string;
  error: PageError;
  count: number;
}

/** Why a crawl that ran to its end is an error all the same, if it is. */
export function verdictOn(
  stats: Stats,
  minItems: number,
  thrown: Trouble | undefined,
  unfetched: Trouble | undefined,
): CrawlError | undefined {
  if (thrown !== undefined) {
    const where = thrown.count === 1 ? thrown.url : `${thrown.count} pages, first on ${thrown.url}`;
    return new CrawlError('callback-threw', `a callback threw on ${where}: ${thrown.error.message}`, {
      cause: thrown.error.cause,
    });
  }
  if (stats.reason === 'finished' && stats.pages === 0 && unfetched !== undefined) {
    const { url, error } = unfetched;
    return new CrawlError('no-start-url', `no start URL could be fetched. ${url}: ${error.message}`, { cause: error });
  }
  if (stats.items < minItems && !['interrupted', 'already-finished', 'output-closed'].includes(stats.reason ?? '')) {
    return new CrawlError('min-items', `the crawl gave ${stats.items} items, and at least ${minItems} were expected.`);
  }
  return undefined;
}
