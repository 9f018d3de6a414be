import type { Json, Row } from '../../src/index.js';
import type { Refusal } from '../failures.js';
import type { Content, Source } from './content.js';
import type { SharedHeader } from './stdout-header.js';

/** Turns rows into text. All its text so far, followed by `ending()`, is a whole document. */
export interface Format {
  /** All that it needs to go on where it is. Replaced, never changed, since a job saves it. */
  state: Json;
  encode(rows: readonly Row[]): { text: string; refused: Refusal[] };
  ending(): string;
  /** Prepares to add to a file. Resolves to the length of its ending in bytes; rejects if it is not of this format. */
  adopt(content: Content): Promise<number>;
  readonly revision?: Revision;
}

/** For a format in which a row can outdate the text before it, as a new column does a CSV header. */
export interface Revision {
  isDue(): boolean;
  /** The whole text again, brought up to date. */
  apply(source: Source): AsyncIterable<string>;
  /** Whether the file is what `apply` makes of one in `state`. If so, the format is ready to add to it. */
  recognise(content: Content, state: Json): Promise<boolean>;
}

/** Where a format's text goes. */
export interface Destination {
  /** Whether it is a pipe or a device, where nothing that was written can be revised. */
  readonly streamed: boolean;
  /** Whether the text is the start of a file on disk, as that of a redirected stdout may be. */
  readonly startsFile: boolean;
  /** Whether rows may wait in memory, because no job counts them as stored and nobody watches. */
  readonly mayHold: boolean;
  /** Whether a person reads it on a terminal. */
  readonly watched: boolean;
  readonly header?: SharedHeader | undefined;
}

export const FILE: Destination = { streamed: false, startsFile: true, mayHold: false, watched: false };

export type MakeFormat = (destination: Destination) => Format | Promise<Format>;
