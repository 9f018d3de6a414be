import type { PageItems } from '../engine/page-items.js';
import type { SinkDriver } from '../model/sink.js';
import { MAX_TIMER_MS } from '../model/timers.js';

const DEFAULT_WAIT_MS = 1000;
/** A batch takes no further page once it has this many rows, unless a sink asks for more. */
export const MOST_ROWS = 4096;

/** The pages that are ready for the sinks. It holds them back only for a sink that asks for large batches. */
export class Batcher {
  /** 0 if no sink asks. */
  readonly wantedRows: number;
  readonly #waitMs: number;
  readonly #pages: PageItems[] = [];
  #rows = 0;
  #firstAt = 0;
  #wake: (() => void) | undefined;

  constructor(asked: readonly NonNullable<SinkDriver['batch']>[]) {
    this.wantedRows = Math.max(0, ...asked.map(({ rows }) => rows));
    this.#waitMs = Math.min(MAX_TIMER_MS, ...asked.map(({ waitMs = DEFAULT_WAIT_MS }) => waitMs));
  }

  get pages(): number {
    return this.#pages.length;
  }

  add(page: PageItems): void {
    if (this.#pages.push(page) === 1 && this.wantedRows > 0) this.#firstAt = performance.now();
    this.#rows += page.rows.length;
    this.wake();
  }

  /** Makes `whenDue` look again. */
  wake(): void {
    this.#wake?.();
  }

  /** Resolves when there are enough rows, they have waited long enough, or no more can come. */
  whenDue(canGrow: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const end = (): void => {
        clearTimeout(timer);
        this.#wake = undefined;
        resolve();
      };
      const timer = setTimeout(end, Math.max(0, this.#firstAt + this.#waitMs - performance.now()));
      this.#wake = () => {
        if (this.#rows === 0 || this.#rows >= this.wantedRows || !canGrow()) end();
      };
      this.#wake();
    });
  }

  take(mostPages: number): PageItems[] {
    const mostRows = Math.max(MOST_ROWS, this.wantedRows);
    let [pages, rows] = [0, 0];
    while (pages < Math.min(mostPages, this.#pages.length) && rows < mostRows)
      rows += this.#pages[pages++]!.rows.length;
    this.#rows -= rows;
    return this.#pages.splice(0, pages);
  }
}
