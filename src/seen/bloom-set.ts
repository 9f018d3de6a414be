import type { Fingerprint } from '../model/store.js';
import { type Bits, BLOCK_BITS, type Tally } from './bits.js';
import { falsePositiveRate, type Layer, nextLayer } from './bloom-layers.js';
import { scale, type SeenSet, wordsOf } from './seen-set.js';

/** How many times, while a layer fills, the chance of a mistake is worked out anew. */
const ESTIMATES_PER_LAYER = 256;

/** A scalable Bloom filter: when one layer is full, new keys go into another. */
export class BloomSet implements SeenSet {
  readonly kind = 'bloom';
  size: number;
  possiblySkipped: number;
  readonly #capacity: number;
  readonly #errorRate: number;
  readonly #bits: Bits;
  readonly #layers: Layer[] = [];
  #lossPerKey = 0;
  #reviewAt = 0;

  constructor(capacity: number, errorRate: number, bits: Bits, tally: Tally) {
    this.#capacity = capacity;
    this.#errorRate = errorRate;
    this.#bits = bits;
    this.size = tally.size;
    this.possiblySkipped = tally.possiblySkipped;
    this.#review();
  }

  get bytes(): number {
    return this.#bits.bytes;
  }

  add(key: Fingerprint | string): boolean {
    const words = wordsOf(key);
    if (this.#holds(words)) return false;
    const layer = this.#layers.at(-1)!;
    const block = blockOf(words, layer);
    for (let hash = 0; hash < layer.hashes; hash++) this.#bits.set(block, bitOf(words, layer, hash));
    this.possiblySkipped += this.#lossPerKey;
    if (++this.size >= this.#reviewAt) this.#review();
    return true;
  }

  has(key: Fingerprint | string): boolean {
    return this.#holds(wordsOf(key));
  }

  #holds(words: Int32Array): boolean {
    for (const layer of this.#layers) {
      const block = blockOf(words, layer);
      let hash = 0;
      while (hash < layer.hashes && this.#bits.has(block, bitOf(words, layer, hash))) hash++;
      if (hash === layer.hashes) return true;
    }
    return false;
  }

  #review(): void {
    let last = this.#layers.at(-1);
    while (last === undefined || this.size >= last.end) {
      last = nextLayer(last, this.#capacity, this.#errorRate);
      this.#layers.push(last);
    }
    this.#lossPerKey = lossPerKey(this.#layers, this.size);
    this.#reviewAt = Math.min(last.end, this.size + (last.end - last.start) / ESTIMATES_PER_LAYER);
  }
}

/** For each key that a set of `size` keys takes in, this many new ones are expected to have passed for seen. */
export function lossPerKey(layers: readonly Layer[], size: number): number {
  let rate = 0;
  for (const { start, end, blocks, hashes } of layers)
    rate += falsePositiveRate((Math.min(size, end) - start) / blocks, hashes);
  return rate / (1 - rate);
}

export function blockOf(words: Int32Array, layer: Layer): number {
  return layer.firstBlock + scale(words[0]!, layer.blocks);
}

/** Every bit is mixed afresh: within so small a block, plain double hashing would put a floor under the error rate. */
export function bitOf(words: Int32Array, layer: Layer, hash: number): number {
  let mixed = (words[1]! + Math.imul(64 * layer.index + hash, words[2]! | 1)) ^ words[3]!;
  mixed = Math.imul(mixed ^ (mixed >>> 16), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return scale(mixed, BLOCK_BITS);
}
