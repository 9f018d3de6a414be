import { statSync } from 'node:fs';
import { appendFile, truncate } from 'node:fs/promises';

const MAX_EXTRA_BYTES = 2 ** 24;
const ZEROS = Buffer.alloc(2 ** 20);

export interface Usage {
  readonly pageSize: number;
  readonly lastPageNumber: number;
}

/**
 * Grows the database's file ahead of LMDB. So a full disk is met here, between transactions and under its own name:
 * LMDB would call it an I/O error, and print a stack trace.
 */
export class SpareRoom {
  readonly #path: string;
  readonly #usage: () => Usage;
  #pageBytes = 0;
  /** At least so many bytes of the file are unused. */
  #spare = 0;

  constructor(path: string, usage: () => Usage) {
    this.#path = path;
    this.#usage = usage;
  }

  /** Makes room for a transaction. */
  async take(changes: number, characters: number): Promise<void> {
    // Each change may copy a leaf and the branches above it, and pages are left half full.
    const forValues = 4 * characters + 128 * changes;
    const most = forValues + (16 + 3 * changes) * this.#pageBytes;
    this.#spare -= most;
    if (this.#spare >= 0) return;

    const { pageSize, lastPageNumber } = this.#usage();
    const used = (lastPageNumber + 1) * pageSize;
    const needed = used + forValues + (16 + Math.min(3 * changes, lastPageNumber)) * pageSize;
    const { size } = statSync(this.#path);
    const wanted = size >= needed ? size : needed + Math.min(Math.floor(needed / 2), MAX_EXTRA_BYTES);
    await this.#grow(size, wanted);
    this.#pageBytes = pageSize;
    this.#spare = wanted - needed;
  }

  async #grow(from: number, to: number): Promise<void> {
    try {
      for (let at = from; at < to; at += ZEROS.length) await appendFile(this.#path, ZEROS.subarray(0, to - at));
    } catch (error) {
      // The outputs may need the room to close well.
      await truncate(this.#path, from);
      throw error;
    }
  }
}
