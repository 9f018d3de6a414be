import { usageError } from '../model/errors.js';
import { type Check, checkOptions, is } from '../model/options.js';
import type { SeenKind, SeenOptions } from '../model/store.js';
import { BitmapSet } from './bitmap-set.js';
import { type Bits, MemoryBits, NO_TALLY, type Tally } from './bits.js';
import { BloomSet } from './bloom-set.js';
import { ExactSet } from './exact-set.js';
import type { SeenSet } from './seen-set.js';
import { UrlSet } from './url-set.js';

const BLOOM_CAPACITY = 10_000_000;
const BITMAP_CAPACITY = 1_000_000_000;
const ERROR_RATE = 0.001;

export const SEEN_KIND = is.oneOf('exact', 'urls', 'bloom', 'bitmap');
const capacity: Check = {
  wanted: 'a whole number from 1 to 100 billion',
  accepts: (value) => is.integer(1).accepts(value) && Number(value) <= 1e11,
};
const errorRate: Check = {
  wanted: 'a number from 1e-12 to 0.5, such as 0.001',
  accepts: (value) => is.number(1e-12).accepts(value) && Number(value) <= 0.5,
};

/** Checks the choice of a seen set, and fills in the defaults of its kind. */
export function resolveSeen(choice: SeenKind | SeenOptions = 'exact'): SeenOptions {
  const options = typeof choice === 'string' ? { kind: choice } : choice;
  checkOptions<SeenOptions>('seen', options, { kind: SEEN_KIND, capacity, errorRate });
  if (options.kind === undefined) throw usageError(`seen needs a "kind": ${SEEN_KIND.wanted}.`);
  if (options.kind === 'bloom')
    return { kind: 'bloom', capacity: options.capacity ?? BLOOM_CAPACITY, errorRate: options.errorRate ?? ERROR_RATE };
  if (options.errorRate !== undefined) throw usageError(`seen: "errorRate" is for bloom, not for ${options.kind}.`);
  return options.kind === 'bitmap'
    ? { kind: 'bitmap', capacity: options.capacity ?? BITMAP_CAPACITY }
    : { kind: options.kind };
}

/** A `bloom` or `bitmap` set with resolved options, on bits that may already hold keys. */
export function lossySet(options: SeenOptions, bits: Bits, tally: Tally): SeenSet {
  return options.kind === 'bloom'
    ? new BloomSet(options.capacity!, options.errorRate!, bits, tally)
    : new BitmapSet(options.capacity!, bits, tally);
}

/**
 * Makes a seen set in memory. `exact` and `urls` never err, and `urls` can be listed; `bloom` and `bitmap` are far
 * smaller, and take a few new keys for seen ones.
 *
 * @example
 * const seen = createSeenSet({ kind: 'bloom', capacity: 100_000_000, errorRate: 0.001 });
 * if (seen.add(url)) console.log('new:', url);
 */
export function createSeenSet(options: 'urls' | { kind: 'urls' }): SeenSet & Iterable<string>;
export function createSeenSet(options?: SeenKind | SeenOptions): SeenSet;
export function createSeenSet(options?: SeenKind | SeenOptions): SeenSet {
  const resolved = resolveSeen(options);
  if (resolved.kind === 'exact') return new ExactSet();
  return resolved.kind === 'urls' ? new UrlSet() : lossySet(resolved, new MemoryBits(), NO_TALLY);
}
