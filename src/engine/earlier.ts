import type { Counts } from '../model/stats.js';
import { toJson } from '../model/to-json.js';
import { idOf } from '../url/fingerprint.js';

/**
 * What a request gave before it returned to the queue or was kept for `retryFailed`, so that its next visit gives only
 * the rest. Jobs store it: mind their formats.
 */
export type Earlier = {
  /** Whether it has been counted as a page. */
  counted?: boolean;
  /** For each place in the callback's output, a digest of the item that stood there; empty for an invalid one. */
  digests?: string[];
  /** For each row that was sent to the sinks, the place of its item. A row's index here is in its id. */
  rows?: string[];
  /** The rows that a sink refused, which have not been counted as items. */
  refused?: string[];
  /** For each branch, its sink and the rows that it holds. */
  sinks?: [key: string, rows: string[]][];
  /** Whether the rows lack media files. */
  lacksMedia?: boolean;
  /** How many of its requests with `dedupe: false` have been queued. */
  repeats?: number;
  /** What its own failure, and those of its items and media, added to the counts. Another visit takes them off. */
  pageCounts?: Counts;
  itemCounts?: Counts;
  /** Whether its writes to the state have been committed, so that another visit's do not count. */
  wroteState?: boolean;
  /** From format 1: the first so many items of its callback, and of its errback, were delivered. */
  callback?: number;
  errback?: number;
};

function digestOf(item: object): string {
  try {
    return idOf(toJson(item)).slice(0, 12);
  } catch {
    return '';
  }
}

/** `known`, with the digests of the items that have these places. */
export function withDigests(known: readonly string[], items: readonly object[], places?: readonly number[]): string[] {
  const digests = [...known];
  items.forEach((item, index) => {
    const place = places?.[index] ?? index;
    digests[place] ||= digestOf(item);
  });
  return Array.from(digests, (digest) => digest ?? '');
}

/**
 * Gives a page's items the places that they had in an earlier visit. A list may have shifted since, so an equal item
 * keeps its old place. The spider may have been mended since, so a changed item takes the place where it stands if no
 * other has. Any other item is new.
 */
export function placesAfter(
  digests: readonly string[],
  items: readonly object[],
  places?: readonly number[],
): number[] {
  const byDigest = new Map<string, number[]>();
  digests.forEach((digest, place) => {
    if (digest !== '' && byDigest.get(digest)?.push(place) === undefined) byDigest.set(digest, [place]);
  });
  const equal = items.map((item) => byDigest.get(digestOf(item))?.shift());
  const taken = new Set(equal);
  let unused = Math.max(digests.length, (places?.at(-1) ?? items.length - 1) + 1);
  return equal.map((old, index) => {
    const own = places?.[index] ?? index;
    return old ?? (taken.has(own) ? unused++ : own);
  });
}
