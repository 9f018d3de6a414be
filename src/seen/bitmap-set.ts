import type { Fingerprint } from '../model/store.js';
import { type Bits, BLOCK_BITS, type Tally } from './bits.js';
import { type SeenSet, wordsOf } from './seen-set.js';

/** `capacity` bits and one hash. A new key is lost as often as the share of the bits that are set. */
export class BitmapSet implements SeenSet {
  readonly kind = 'bitmap';
  size: number;
  possiblySkipped: number;
  readonly #capacity: number;
  readonly #bits: Bits;

  constructor(capacity: number, bits: Bits, tally: Tally) {
    this.#capacity = capacity;
    this.#bits = bits;
    this.size = tally.size;
    this.possiblySkipped = tally.possiblySkipped;
  }

  get bytes(): number {
    return this.#bits.bytes;
  }

  add(key: Fingerprint | string): boolean {
    const place = placeOf(key, this.#capacity);
    const block = Math.floor(place / BLOCK_BITS);
    if (this.#bits.has(block, place % BLOCK_BITS)) return false;
    this.#bits.set(block, place % BLOCK_BITS);
    // For each key that finds a clear bit, this many are expected to have found a set one.
    this.possiblySkipped += this.size / (this.#capacity - this.size);
    this.size++;
    return true;
  }

  has(key: Fingerprint | string): boolean {
    const place = placeOf(key, this.#capacity);
    return this.#bits.has(Math.floor(place / BLOCK_BITS), place % BLOCK_BITS);
  }
}

/** The one bit of a key. */
export function placeOf(key: Fingerprint | string, capacity: number): number {
  const words = wordsOf(key);
  return ((words[0]! >>> 11) * 2 ** 32 + (words[1]! >>> 0)) % capacity;
}
