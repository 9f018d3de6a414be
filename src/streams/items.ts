import type { Duplex, Readable } from 'node:stream';
import type { Item, Row } from '../model/sink.js';
import { unlessAborted } from '../engine/abort.js';
import { SinkStage } from './sink-stage.js';
import { flushedFrom, pipesOf } from './pipes.js';
import type { BranchParts } from './branch-runner.js';

/** A Readable of items of type `T`. */
export interface ItemStream<T = Item> extends Readable {
  [Symbol.asyncIterator](): NodeJS.AsyncIterator<T>;
  toArray(options?: { signal?: AbortSignal }): Promise<T[]>;
}

/** A delivery whose first branch is its own readable side. */
export class ItemReader extends SinkStage {
  #onFirstRead: (() => void) | undefined;
  #onRead: (() => void) | undefined;

  constructor(others: readonly BranchParts[], onFirstRead?: () => void) {
    const driver = { name: 'reader', write: (rows: readonly Row<unknown>[]) => this.#handOver(rows) };
    // With no high-water mark, `_read` means that all before it has been taken, and that more is wanted.
    super('items', [{ steps: [], driver, handsOver: true }, ...others], { readableHighWaterMark: 0 });
    this.#onFirstRead = onFirstRead;
  }

  override _read(): void {
    this.#onFirstRead?.();
    this.#onFirstRead = undefined;
    this.#onRead?.();
  }

  /** A reader that leaves its loop can go on with the same job at once, because the loop waits for the closing. */
  override async *[Symbol.asyncIterator](): NodeJS.AsyncIterator<unknown> {
    try {
      yield* this.iterator({ destroyOnReturn: false });
    } finally {
      if (!this.closed) await new Promise((resolve) => this.destroy().once('close', resolve));
    }
  }

  /** A loop may stop after any item, so each page is settled as soon as its own items have been read. */
  protected override get batchPages(): number {
    return this.branches.length === 1 && pipesOf(this).length === 0 ? 1 : Infinity;
  }

  async #handOver(rows: readonly Row<unknown>[]): Promise<void> {
    const { signal, job } = this.crawl;
    for (const { item } of rows.slice(0, -1)) this.push(item);
    const read = new Promise<void>((resolve) => (this.#onRead = resolve));
    this.push(rows.at(-1)?.item);
    this.noteActivity();
    await unlessAborted(read, signal);
    // What still waits in a later stream's buffer would be lost in a crash.
    if (job.store.durable) await flushedFrom(this);
    signal.throwIfAborted();
  }
}

/**
 * Turns visits into their plain items. A page counts as done once its items have been read.
 *
 * @example
 * await pipeline(frontier(blog), dedupe(), fetcher(), decode(), parse(), extract(blog), items(), toJsonLines(), process.stdout);
 */
export function items<T = Item>(): Duplex & ItemStream<T> {
  return new ItemReader([]) as Duplex & ItemStream<T>;
}
