import { usageError } from '../model/errors.js';
import { describeKind } from '../model/json.js';
import type { Fingerprint, SeenKind } from '../model/store.js';
import { canonicalUrl, idOf } from '../url/fingerprint.js';

/**
 * Remembers which URLs, or other keys, it was given.
 *
 * @example
 * const seen: SeenSet = createSeenSet('exact');
 */
export interface SeenSet {
  readonly kind: SeenKind;
  /** How many times `add` has returned true. */
  readonly size: number;
  /** The memory that the set has taken. */
  readonly bytes: number;
  /** A lossy set's estimate of the new keys that it took for seen ones. */
  readonly possiblySkipped: number;
  /** True if `key` is new. A string that is an HTTP URL is compared in canonical form, any other as it is. */
  add(key: Fingerprint | string): boolean;
  has(key: Fingerprint | string): boolean;
}

/** A string has the fingerprint that a GET request for it would have. */
export function toFingerprint(value: Fingerprint | string): Fingerprint {
  if (typeof value !== 'string') {
    if (value?.id?.length === 32) return value;
    throw usageError(`A seen set takes a string or a fingerprint, not ${describeKind(value)}.`);
  }
  const href = /^https?:/i.test(value) ? URL.parse(value)?.href : undefined;
  const key = href === undefined ? value : canonicalUrl(href);
  return { id: idOf(key), key };
}

const words = new Int32Array(4);

/** The 128 bits of a fingerprint. The array is reused by the next call. */
export function wordsOf(value: Fingerprint | string): Int32Array {
  const { id } = toFingerprint(value);
  for (let index = 0, at = 0; index < 4; index++) {
    let word = 0;
    for (const end = at + 8; at < end; at++) {
      const code = id.charCodeAt(at);
      word = (word << 4) | ((code & 15) + 9 * (code >> 6));
    }
    words[index] = word;
  }
  return words;
}

/** Maps 32 random bits evenly to a whole number below `range`. */
export function scale(word: number, range: number): number {
  return Math.floor(((word >>> 0) / 2 ** 32) * range);
}
