import { type Bits, BLOCK_BYTES } from '../../seen/bits.js';
import { lossySet } from '../../seen/create.js';
import type { Members } from '../storage.js';
import type { Database } from './database.js';
import type { DiskHeader } from './disk-header.js';
import { counterKey, SPACE } from './keys.js';

/** A key for each fingerprint, with the text that it stands for as the value if that is kept. */
export function exactMembers(database: Database, space: string, keepsText: boolean): Members {
  return {
    possiblySkipped: 0,
    add({ id, key }) {
      const place = space + id;
      if (database.get(place) !== undefined) return false;
      database.set(place, keepsText ? key : '');
      return true;
    },
  };
}

/** The seen set of the kind that the job was made with. */
export function seenPages(database: Database, header: DiskHeader): Members {
  const { kind } = header.seen;
  if (kind === 'exact' || kind === 'urls') return exactMembers(database, SPACE.pages, kind === 'urls');
  const bits = new DiskBits(database);
  const set = lossySet(header.seen, bits, header.tally);
  return {
    get possiblySkipped() {
      return set.possiblySkipped;
    },
    add(fingerprint) {
      if (!set.add(fingerprint)) return false;
      bits.store();
      header.tally = { size: set.size, possiblySkipped: set.possiblySkipped };
      return true;
    },
  };
}

/** A value for each block that has a bit set. One block is at hand at a time. */
class DiskBits implements Bits {
  readonly bytes = BLOCK_BYTES;
  readonly #database: Database;
  #index = -1;
  readonly #block = Buffer.alloc(BLOCK_BYTES);

  constructor(database: Database) {
    this.#database = database;
  }

  has(block: number, bit: number): boolean {
    return (this.#load(block)[bit >> 3]! & (1 << (bit & 7))) !== 0;
  }

  set(block: number, bit: number): void {
    this.#load(block)[bit >> 3]! |= 1 << (bit & 7);
  }

  /** Hands over the block at hand, which is the one that `add` has changed. */
  store(): void {
    this.#database.set(SPACE.pages + counterKey(this.#index), this.#block.toString('base64'));
  }

  #load(index: number): Buffer {
    if (index !== this.#index)
      this.#block.fill(0).write(this.#database.get(SPACE.pages + counterKey(index)) ?? '', 'base64');
    this.#index = index;
    return this.#block;
  }
}
