import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Json } from './json.js';
import type { Logger } from './logger.js';

/** What a spider yields, when nothing more is known of its type. */
export type Item = Record<string, unknown>;

/** An item on its way into a sink. */
export interface Row<T = Item> {
  /** The same when a crash makes the crawl deliver this item again, and different for every other item and run. */
  readonly id: string;
  /** Shared with other sinks: never change it. */
  readonly item: T;
  /** The page that the item came from, if it came from one. */
  readonly url: string | undefined;
}

/** What a sink is told before it is used. */
export interface SinkContext {
  /** The last position that was committed with this job. Whatever lies past it must be undone or overwritten. */
  readonly position: Json | undefined;
  /** Whether a job relies on this sink: `open` and `write` must then reach the disk before they resolve. */
  readonly durable: boolean;
  /** The crawl's `existing` option: what to do with an output that has content and no position. */
  readonly existing: 'refuse' | 'append' | 'overwrite';
  readonly spider: { readonly name: string | undefined; readonly schema: StandardSchemaV1 | undefined };
  /** When the job first started: the same after a resume, and for all its workers. */
  readonly startedAt: Date;
  /** The absolute path of a job on disk. A sink may keep files in its `uploads` folder. */
  readonly jobFolder: string | undefined;
  readonly log: Logger;
  /** Aborted when the crawl is torn down, to end any wait for a server. */
  readonly signal: AbortSignal;
}

/** What a sink says of a call. */
export interface Receipt<T = Item> {
  /** Saved in the same transaction that marks the rows' pages as done. */
  readonly position?: Json | undefined;
  /** Rows that could not be stored. Each becomes a failure, and costs no other row. */
  readonly refused?: readonly { readonly row: Row<T>; readonly message: string }[] | undefined;
  /**
   * From `write`: called once these rows are committed and before the next write, for a sink that may publish only
   * what a crash cannot take back. A position that it gives is committed too. A crawl that ends first skips it.
   */
  readonly afterCommit?: (() => Promise<Receipt<T> | void>) | undefined;
}

/** The logic of a sink; `defineSink` makes a stream of it. Its calls never overlap. A rejection ends the crawl. */
export interface SinkDriver<T = Item> {
  /** Shown in messages and stats, so it holds no password. */
  readonly name: string;
  /**
   * What a job files this sink's position under, before its name: a file's absolute path. Two workers on one machine
   * cannot have the same one.
   */
  readonly path?: string | undefined;
  /**
   * Whether writing a row again replaces it, by `row.id` or by a key. Such a sink is given a row a second time when
   * `retryFailed` has fetched its missing media.
   */
  readonly upserts?: boolean | undefined;
  /** Asks for batches of `rows`. A smaller one comes after `waitMs` (1,000), or when no more rows can arrive. */
  readonly batch?: { readonly rows: number; readonly waitMs?: number | undefined } | undefined;
  /** Called on all the sinks of a crawl before any is opened. Changes nothing; throws if the sink cannot be used. */
  check?(context: SinkContext): Promise<void> | void;
  /** Called before the first page is fetched, and not at all for a finished job. */
  open?(context: SinkContext): Promise<Receipt<T> | void> | Receipt<T> | void;
  /** Stores a batch of one or more rows. */
  write(rows: readonly Row<T>[]): Promise<Receipt<T> | void> | Receipt<T> | void;
  /** Called once if `open` succeeded, however the crawl ends. `committed`: the job has saved the last position. */
  close?(committed: boolean): Promise<void> | void;
}
