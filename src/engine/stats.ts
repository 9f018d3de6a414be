import { ROUND_COUNT, roundsIn } from '../model/rounds.js';
import type { Counts, Stats } from '../model/stats.js';
import { filledShares, isFillCount } from './field-fill.js';

const TOTALS = ['pages', 'items', 'media', 'duplicates', 'failed', 'retryable', 'links', 'retries', 'bytes'] as const;
const GROUPS = {
  failed: 'failures',
  lost: 'lost',
  dropped: 'dropped',
  'dropped-items': 'droppedItems',
  status: 'statuses',
  stored: 'stored',
} as const;

type Sorted = Pick<
  Stats,
  (typeof TOTALS)[number] | (typeof GROUPS)[keyof typeof GROUPS] | 'filled' | 'rounds' | 'counts'
>;

/** Sorts flat counters into the totals and groups of `Stats`. */
export function sortCounts(counts: Readonly<Counts>): Sorted {
  const totals = Object.fromEntries(TOTALS.map((name) => [name, counts[name] ?? 0]));
  const groups = Object.fromEntries(Object.values(GROUPS).map((name) => [name, {}]));
  const lost = { pages: 0, items: 0, media: 0 };
  const sorted = { ...totals, ...groups, lost, filled: filledShares(counts), counts: {} } as Sorted;
  const rounds = roundsIn(counts);
  if (rounds.length > 0) sorted.rounds = rounds;
  for (const [name, count] of Object.entries(counts)) {
    if (count === 0 || Object.hasOwn(totals, name) || isFillCount(name) || name.startsWith(ROUND_COUNT)) continue;
    const group = name.slice(0, Math.max(0, name.indexOf('/')));
    if (Object.hasOwn(GROUPS, group))
      (sorted[GROUPS[group as keyof typeof GROUPS]] as Counts)[name.slice(group.length + 1)] = count;
    else sorted.counts[name] = count;
  }
  return sorted;
}
