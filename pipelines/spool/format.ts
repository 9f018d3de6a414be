import type { Json, SinkContext } from '../../src/index.js';

/** A format whose rows wait in a spool, a line each, until their file is made in one go. */
export interface SpoolFormat {
  /** What it has learned from the rows so far. A job saves it. */
  state: Json;
  /** An item's line. Throws for an item that the file could not hold. */
  encode(item: unknown): string;
  /** Prepares to add to a file, and resolves to whether it has rows. Rejects if it cannot be added to. */
  adopt(file: string): Promise<boolean>;
  build(work: Build): Promise<void>;
}

/** One file to make. */
export interface Build {
  readonly draft: string;
  /** An adopted file, whose rows come first. */
  readonly base: string | undefined;
  /** The spool's lines, some at a time. */
  readonly lines: AsyncIterable<string[]>;
  readonly rows: number;
}

/** `name` is the output's, for messages. */
export type MakeSpoolFormat = (name: string, context: SinkContext) => Promise<SpoolFormat>;
