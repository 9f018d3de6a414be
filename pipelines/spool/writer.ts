import { existsSync, renameSync, rmSync } from 'node:fs';
import { CrawlError, type Json, type Receipt, type Row } from '../../src/index.js';
import { EMPTY } from '../exports/marked-file.js';
import { encodeEach } from '../failures.js';
import { hasParts, nameOfPart } from '../names.js';
import type { Writer } from '../on-demand.js';
import { checksumOf } from '../storage/folder.js';
import type { Storage } from '../storage/storage.js';
import type { SpoolFormat } from './format.js';
import type { Segment, Spool } from './spool.js';

/** A file, or a series of parts, and where its rows wait. */
export interface SpooledOutput {
  /** For messages. */
  readonly name: string;
  /** Its name in the storage, which may have `{part}`. */
  readonly file: string;
  readonly storage: Storage;
  readonly spool: Spool;
  readonly format: SpoolFormat;
  readonly rotateRows: number;
  readonly durable: boolean;
}

/** How far an output has come. */
export type Progress = {
  /** The rows that no published file has yet, oldest first. */
  readonly segments: readonly Segment[];
  /** The number of the next segment. */
  readonly next: number;
  /** The checksum of the file that the rows are to be added to. */
  readonly base: string | null;
};

export type SpoolPosition = Progress & { readonly version: number; readonly format: Json };

export const POSITION_VERSION = 1;

/**
 * Spools rows, and makes a file of them when a part is full or the run ends. Only committed rows are ever published,
 * so no reader sees a row that a crash takes back.
 */
export class SpoolWriter implements Writer {
  readonly #output: SpooledOutput;
  readonly #segments: Segment[];
  readonly #base: string | null;
  #next: number;
  #failed = false;

  constructor(output: SpooledOutput, { segments, next, base }: Progress) {
    this.#output = output;
    this.#segments = [...segments];
    this.#next = next;
    this.#base = base;
    // A single file is made even of no rows.
    if (!hasParts(output.file) && segments.length === 0) this.#startSegment();
  }

  get receipt(): Receipt {
    if (!this.#output.durable) return {};
    const progress = { segments: [...this.#segments], next: this.#next, base: this.#base };
    return { position: { version: POSITION_VERSION, ...progress, format: this.#output.format.state } };
  }

  async write(rows: readonly Row[]): Promise<Receipt> {
    const { format, spool, rotateRows } = this.#output;
    const { encoded, refused } = encodeEach(rows, (row) => format.encode(row.item));
    for (let at = 0; at < encoded.length;) {
      if ((this.#segments.at(-1)?.rows ?? Infinity) >= rotateRows) this.#startSegment();
      const last = this.#segments.at(-1)!;
      const lines = encoded.slice(at, at + rotateRows - last.rows);
      this.#segments[this.#segments.length - 1] = await spool.add(last, lines);
      at += lines.length;
    }
    return { ...this.receipt, refused, afterCommit: this.#hasFullPart() ? () => this.#publishFullParts() : undefined };
  }

  async close(committed: boolean): Promise<void> {
    const { spool, storage, durable } = this.#output;
    try {
      if (this.#failed || (durable && !committed)) return;
      while (this.#segments.length > 0) await this.#publishOldest();
      spool.remove();
    } finally {
      spool.close();
      storage.close();
    }
  }

  #startSegment(): void {
    this.#segments.push({ number: this.#next++, rows: 0, mark: EMPTY });
  }

  #hasFullPart(): boolean {
    return this.#segments.length > 1 || (this.#segments[0]?.rows ?? 0) >= this.#output.rotateRows;
  }

  async #publishFullParts(): Promise<Receipt> {
    while (this.#hasFullPart()) await this.#publishOldest();
    return this.receipt;
  }

  async #publishOldest(): Promise<void> {
    const segment = this.#segments[0]!;
    this.#failed = true;
    if (segment.rows > 0 || this.#base === null) await this.#publish(segment);
    await this.#output.spool.drop(segment);
    this.#segments.shift();
    this.#failed = false;
  }

  async #publish(segment: Segment): Promise<void> {
    const { name, file, storage, spool, format } = this.#output;
    const path = nameOfPart(file, segment.number);
    const [draft, spare] = [spool.pathOf('draft'), spool.pathOf('base')];
    if (!(await spool.has(segment)))
      throw new CrawlError('output-changed', `the rows for ${name} in ${spool.folder} were deleted or changed.`);
    try {
      const base = this.#base === null ? undefined : await storage.fetch(path, spare);
      await format.build({ draft, base, lines: spool.lines(segment), rows: segment.rows });
      await this.#moveIn(segment, draft).catch((error: unknown) => {
        if (this.#output.durable || !(error instanceof Error) || !existsSync(draft)) throw error;
        // Without a job, no later run will publish these rows.
        renameSync(draft, spool.pathOf(path));
        error.message += ` Our rows are kept in ${spool.pathOf(path)} until the next run.`;
        throw error;
      });
    } finally {
      for (const leftover of [draft, spare]) rmSync(leftover, { force: true });
    }
  }

  async #moveIn(segment: Segment, draft: string): Promise<void> {
    const { name, file, storage, spool } = this.#output;
    const path = nameOfPart(file, segment.number);
    if (((await (await storage.find(path))?.checksum()) ?? null) !== this.#base) {
      const problem = `${nameOfPart(name, segment.number)} was written by another program during the crawl`;
      throw new CrawlError('output-changed', `${problem}, so it is left as it is.`);
    }
    const checksum = await checksumOf(draft);
    await spool.notePublishing(segment, checksum);
    await storage.publish(draft, path, { checksum, durable: true });
    await storage.sync([path]);
  }
}
