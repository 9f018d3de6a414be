import type { Counts } from './stats.js';

/** What one round of a recrawl found. */
export interface RoundStats {
  /** From 1. */
  round: number;
  /** Items. */
  added: number;
  changed: number;
  removed: number;
  unchanged: number;
  /** Items that seemed gone and were not removed, because they were more than `maxRemovedShare`. */
  withheld: number;
  /** Items that were left out because a different item has their key. */
  conflicts: number;
  /** Pages that ran no callback: those that were asked for and had not changed, and those that were not asked for. */
  pagesUnchanged: number;
  pagesSkipped: number;
}

/** The counts of the current round start with this, and those of an earlier one go on with its number. */
export const ROUND_COUNT = 'recrawl/';
export const EARLIER_ROUNDS = `${ROUND_COUNT}earlier`;
/** The note that makes a job a recrawl. It says how its items are compared. */
export const RECRAWL_NOTE = 'recrawl';
/** A job keeps the counts of so many rounds. */
const ROUNDS_KEPT = 20;

const NAMES = [
  'added',
  'changed',
  'removed',
  'unchanged',
  'withheld',
  'conflicts',
  'pagesUnchanged',
  'pagesSkipped',
] as const;

/** `visits` only shows that a job is a recrawl. */
export type RoundCount = (typeof NAMES)[number] | 'visits';

/**
 * The latest rounds in a job's counts, oldest first. None if the job is no recrawl.
 *
 * @example
 * const last = roundsIn((await jobStatus('jobs/shop')).counts).at(-1);
 */
export function roundsIn(counts: Readonly<Counts>): RoundStats[] {
  const current = (counts[EARLIER_ROUNDS] ?? 0) + 1;
  if (current === 1 && counts[`${ROUND_COUNT}visits`] === undefined) return [];
  const rounds: RoundStats[] = [];
  for (let round = Math.max(1, current - ROUNDS_KEPT + 1); round <= current; round++) {
    const prefix = round === current ? ROUND_COUNT : `${ROUND_COUNT}${round}/`;
    const values = Object.fromEntries(NAMES.map((name) => [name, counts[prefix + name] ?? 0]));
    rounds.push({ round, ...values } as RoundStats);
  }
  return rounds;
}

/** The counts that the round after these starts with. */
export function countsAfter(rounds: readonly RoundStats[]): Counts {
  const counts: Counts = rounds.length === 0 ? {} : { [EARLIER_ROUNDS]: rounds.at(-1)!.round };
  for (const stats of rounds.slice(1 - ROUNDS_KEPT))
    for (const name of NAMES) if (stats[name] !== 0) counts[`${ROUND_COUNT}${stats.round}/${name}`] = stats[name];
  return counts;
}
