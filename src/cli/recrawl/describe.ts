import type { RoundStats, Stats } from '../../index.js';
import { count, number } from '../text.js';

/** Whether a crawl found no item. A round without changes has found those that are as they were. */
export function foundNothing({ items, rounds }: Stats): boolean {
  return items + (rounds?.at(-1)?.unchanged ?? 0) === 0;
}

/** One round's counts, as a line. */
export function describeRound(stats: RoundStats): string {
  const { round, added, changed, removed, unchanged, withheld, conflicts, pagesUnchanged, pagesSkipped } = stats;
  const items = Object.entries({ added, changed, removed, unchanged }).map(
    ([name, value]) => `${number(value)} ${name}`,
  );
  const notes = [
    pagesUnchanged > 0 && `${count(pagesUnchanged, 'page')} as before`,
    pagesSkipped > 0 && `${count(pagesSkipped, 'page')} not requested`,
    withheld > 0 && `${count(withheld, 'removal')} withheld`,
    conflicts > 0 && `${count(conflicts, 'item')} with another's key`,
  ].filter(Boolean);
  return `Round ${round}: ${items.join(', ')}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}.`;
}
