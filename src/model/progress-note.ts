import type { JobMetadata } from './job-metadata.js';

/** The name of the note that tells a reader of a job when it last moved. Jobs store it: mind their formats. */
export const PROGRESS_NOTE = 'progress';

const SAVE_EVERY_MS = 1000;
/** The rate covers between half of this and all of it. */
const RATE_WINDOW_MS = 60_000;

/** The whole job's pages at a time. */
interface Mark {
  readonly at: number;
  readonly pages: number;
}

interface Saved {
  readonly at: number;
  /** Where the rate is counted from. */
  readonly from: Mark;
}

/** Whether a job is moving. */
export interface Movement {
  /** When a page last ended, to the second, as ISO 8601 text. Before the first, when the job started. */
  readonly lastProgressAt: string | null;
  /** Of all workers, over the last minute or less. 0 if none is at work, or no page ended in that time. */
  readonly pagesPerSecond: number;
}

/** Keeps a job's progress note up to date. */
export class ProgressNote {
  readonly #metadata: JobMetadata;
  #older: Mark;
  #newer: Mark;
  #savedAt = 0;

  constructor(metadata: JobMetadata, pages: number) {
    this.#metadata = metadata;
    this.#older = this.#newer = { at: Date.now(), pages };
    // A job that is started again and again without getting anywhere must not look alive.
    if (metadata.get(PROGRESS_NOTE) === undefined) this.#save(this.#newer.at);
  }

  /** A page has ended, after this many in the whole job. */
  update(pages: number): void {
    const at = Date.now();
    if (Math.abs(at - this.#savedAt) < SAVE_EVERY_MS) return;
    this.#savedAt = at;
    if (at - this.#newer.at >= RATE_WINDOW_MS / 2) [this.#older, this.#newer] = [this.#newer, { at, pages }];
    this.#save(at);
  }

  #save(at: number): void {
    this.#metadata.set(PROGRESS_NOTE, JSON.stringify({ at, from: this.#older } satisfies Saved));
  }
}

/** Reads a job's progress note, which jobs of 0.1.0 lack. */
export function movementOf(note: string | undefined, pages = 0, workers = 0): Movement {
  if (note === undefined) return { lastProgressAt: null, pagesPerSecond: 0 };
  const { at, from } = JSON.parse(note) as Saved;
  const now = Date.now();
  const isMoving = workers > 0 && now - at < RATE_WINDOW_MS;
  const rate = isMoving ? (Math.max(0, pages - from.pages) * 1000) / Math.max(1, now - from.at) : 0;
  return { lastProgressAt: new Date(at).toISOString(), pagesPerSecond: Number(rate.toPrecision(3)) };
}
