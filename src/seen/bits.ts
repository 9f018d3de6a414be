/** Bits come in blocks, and one key touches one block, so a set on disk reads and writes little. */
export const BLOCK_BYTES = 1000;
export const BLOCK_BITS = 8 * BLOCK_BYTES;

/** An endless row of bits, all clear at first, in memory or on disk. */
export interface Bits {
  readonly bytes: number;
  has(block: number, bit: number): boolean;
  set(block: number, bit: number): void;
}

/** What a lossy set must save beside its bits. */
export interface Tally {
  readonly size: number;
  readonly possiblySkipped: number;
}

export const NO_TALLY: Tally = { size: 0, possiblySkipped: 0 };

const CHUNK_BLOCKS = 64;

export class MemoryBits implements Bits {
  bytes = 0;
  readonly #chunks: (Uint8Array | undefined)[] = [];

  has(block: number, bit: number): boolean {
    const chunk = this.#chunks[Math.floor(block / CHUNK_BLOCKS)];
    return chunk !== undefined && (chunk[byteOf(block, bit)]! & (1 << (bit & 7))) !== 0;
  }

  set(block: number, bit: number): void {
    const index = Math.floor(block / CHUNK_BLOCKS);
    (this.#chunks[index] ?? this.#allocate(index))[byteOf(block, bit)]! |= 1 << (bit & 7);
  }

  #allocate(index: number): Uint8Array {
    // An array with wide gaps would turn into a slow dictionary.
    while (this.#chunks.length < index) this.#chunks.push(undefined);
    this.bytes += CHUNK_BLOCKS * BLOCK_BYTES;
    return (this.#chunks[index] = new Uint8Array(CHUNK_BLOCKS * BLOCK_BYTES));
  }
}

function byteOf(block: number, bit: number): number {
  return (block % CHUNK_BLOCKS) * BLOCK_BYTES + (bit >> 3);
}
