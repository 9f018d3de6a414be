import type { Crawl } from '../engine/crawl.js';
import type { Visit } from '../engine/visit.js';
import { ROUND_COUNT, type RoundCount } from '../model/rounds.js';
import { addCount } from '../model/stats.js';
import type { Outcome, Write } from '../model/store.js';
import type { Comparison } from './comparison.js';

/** What the parts of a round share. */
export interface RoundContext {
  readonly crawl: Crawl;
  readonly number: number;
  readonly comparison: Comparison;
  /** Stands for the spider's code and arguments. Without it, every page is read. */
  readonly version: string | undefined;
  readonly maxAgeMs: number;
  readonly maxRemovedShare: number;
  readonly additionsOnly: boolean;
  /** Counts an item that is left out because a different one has its key, and warns of the first few. */
  reportConflict(visit: Visit, key: string, url?: string): void;
}

/** What a round does with one visit. */
export interface RoundVisit {
  /** After the item stages: replaces the visit's items by the changes. */
  findChanges(): Promise<void>;
  /** What the history gains with the visit's commit. */
  writes(outcome: Outcome): Write[];
}

export function count({ record }: Visit, name: RoundCount, amount = 1): void {
  if (amount !== 0) addCount(record.counts, ROUND_COUNT + name, amount);
}
