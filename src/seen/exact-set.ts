import type { Fingerprint, SeenKind } from '../model/store.js';
import { scale, type SeenSet, wordsOf } from './seen-set.js';

/** Each shard grows alone, so no pause is longer than it takes to move a thousandth of the set. */
const SHARDS = 1024;
const MAX_LOAD = 0.85;
const GROWTH = 1.4;
const FIRST_SLOTS = 4;

/** 128-bit fingerprints in typed arrays, with linear probing. A slot is four words, and empty if the first is 0. */
export class ExactSet implements SeenSet {
  readonly kind: SeenKind = 'exact';
  readonly possiblySkipped = 0;
  size = 0;
  readonly #shards = Array.from<Int32Array>({ length: SHARDS }).fill(new Int32Array(0));
  readonly #sizes = new Uint32Array(SHARDS);
  /** Each shard's slots, before rounding. */
  readonly #room = new Float64Array(SHARDS);

  get bytes(): number {
    return this.#shards.reduce((sum, slots) => sum + slots.byteLength, 0);
  }

  add(key: Fingerprint | string): boolean {
    const words = wordsOf(key);
    const shard = takeShard(words);
    if (this.#sizes[shard]! + 1 > (this.#shards[shard]!.length / 4) * MAX_LOAD) this.#grow(shard);
    const slots = this.#shards[shard]!;
    const at = find(slots, words, 0);
    if (slots[at] !== 0) return false;
    copy(words, 0, slots, at);
    this.#sizes[shard]!++;
    this.size++;
    return true;
  }

  has(key: Fingerprint | string): boolean {
    const words = wordsOf(key);
    const slots = this.#shards[takeShard(words)]!;
    return slots.length > 0 && slots[find(slots, words, 0)] !== 0;
  }

  #grow(shard: number): void {
    const old = this.#shards[shard]!;
    // Shards fill at one rate. Giving them different sizes spreads their growth, and its garbage, evenly over time.
    const room = (this.#room[shard] = GROWTH * (this.#room[shard]! || FIRST_SLOTS * GROWTH ** (shard / SHARDS)));
    const slots = new Int32Array(4 * Math.ceil(room));
    for (let at = 0; at < old.length; at += 4) if (old[at] !== 0) copy(old, at, slots, find(slots, old, at));
    this.#shards[shard] = slots;
    // The old array would wait for a full collection. Moved into a new object, its memory goes at the next quick one.
    if (old.length > 0) structuredClone(old.buffer, { transfer: [old.buffer as ArrayBuffer] });
  }
}

/** The low bits of the first word choose the shard. That frees them to mark the slot as used. */
function takeShard(words: Int32Array): number {
  const shard = words[0]! & (SHARDS - 1);
  words[0]! |= SHARDS - 1;
  return shard;
}

/** Where the fingerprint at `words[from]` is, or the empty slot where it belongs. */
function find(slots: Int32Array, words: Int32Array, from: number): number {
  const first = words[from]!;
  for (let at = 4 * scale(words[from + 1]!, slots.length / 4); ; at = at + 4 === slots.length ? 0 : at + 4) {
    const found = slots[at];
    if (found === 0) return at;
    if (found !== first || slots[at + 1] !== words[from + 1]) continue;
    if (slots[at + 2] === words[from + 2] && slots[at + 3] === words[from + 3]) return at;
  }
}

function copy(source: Int32Array, from: number, target: Int32Array, to: number): void {
  for (let index = 0; index < 4; index++) target[to + index] = source[from + index]!;
}
