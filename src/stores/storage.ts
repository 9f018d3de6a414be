import type { Counts } from '../model/stats.js';
import type { Carried, Entry, Fingerprint, HistoryTable, Scanned } from '../model/store.js';
import { idOf } from '../url/fingerprint.js';
import { decodeRequest, encodeRequest, type StoredRequest } from './request-codec.js';

/** A request as one line of text. Most ids are the hash of the URL, and those are left out. */
export function toRecord(entry: Entry & StoredRequest): string {
  if (entry.key === entry.request.url) return encodeRequest(entry);
  // Unlike `+`, `join` makes a flat string, which holds on to nothing else.
  return [entry.id, encodeRequest(entry)].join('');
}

export function fromRecord(record: string): StoredRequest & { id: string } {
  const start = record.indexOf('[');
  const { request, earlier } = decodeRequest(record.slice(start));
  return { id: start === 0 ? idOf(request.url) : record.slice(0, start), request, earlier };
}

/** A copy of `text` that does not keep alive the larger string that it may be a slice of. */
export function detach(text: string): string {
  return JSON.parse(JSON.stringify(text)) as string;
}

/** The part of a Map that a table on disk offers too. */
export interface Table {
  get(key: string): string | undefined;
  set(key: string, value: string): unknown;
  delete(key: string): unknown;
  entries(): Iterable<[string, string]>;
}

/** A table that may be too large to list at once. */
export interface LargeTable extends Omit<Table, 'entries'> {
  scan(cursor: string | undefined): Scanned;
}

/** A request that was taken from its queue. On disk it stays there until it is `done`, so no crash can lose it. */
export interface Taken {
  readonly record: string;
  readonly poisoned: boolean;
  /** Notes how far the request has come, for the next process to read if this one dies. */
  reach(stage: 'downloaded' | 'extracted'): void;
  done(): void;
}

/** A priority queue of records for each host. */
export interface Queues {
  /** The hosts that have gained requests since the last call. On disk, a request arrives once it is saved. */
  arrivals(): Iterable<string>;
  push(host: string, priority: number, record: string): void;
  /** That of the host's next request, if it has one. */
  priority(host: string): number | undefined;
  /** Whether the host's next request is suspected of killing the process, and so must run with no other. */
  mustRunAlone(host: string): boolean;
  take(host: string): Taken;
}

/** Records that wait for a time. */
export interface Delayed {
  /** `Infinity` if there are none. */
  readonly nextAt: number;
  add(dueAt: number, record: string): void;
  /** Removes up to `max` that are due, earliest first. The storage must be flushed before the next call. */
  takeDue(time: number, max: number): string[];
}

export interface Members {
  readonly possiblySkipped: number;
  add(fingerprint: Fingerprint): boolean;
}

/** A job's small facts, saved with each change. */
export interface JobHeader {
  runId: string;
  finished: boolean;
  /** Requests that wait, are delayed or are leased. */
  unsettled: number;
  readonly counts: Counts;
}

export function newJobHeader(runId: string): JobHeader {
  return { runId, finished: false, unsettled: 0, counts: {} };
}

/** All that a job holds. It is touched only inside `Storage.use`. */
export interface JobContents {
  readonly header: JobHeader;
  readonly queues: Queues;
  readonly delayed: Delayed;
  /** The seen set, and the values of `uniqueBy`. */
  readonly pages: Members;
  readonly items: Members;
  readonly claims: Table;
  readonly remembered: Pick<Table, 'get' | 'set'>;
  /** The requests that failed for good, by id. */
  readonly failed: Table;
  readonly metadata: Table;
  /** Missing where there can be no later round. */
  readonly history?: Readonly<Record<HistoryTable, LargeTable>>;
  /** By host: when its `Retry-After` ends. Missing where no later run could read it. */
  readonly pauses?: Table;
}

/** Where a job of one process is kept: in memory or on disk. */
export interface Storage {
  readonly durable: boolean;
  open(): Promise<JobContents>;
  /** Replaces the contents with those of a new job, or with `carried` of the next round. */
  reset(runId: string, carried?: Carried): Promise<JobContents>;
  /** Runs `work` on the contents. Its changes are seen at once, and saved all together or not at all. */
  use<T>(work: () => T): T;
  /** Resolves once all changes so far survive a crash or a power cut. */
  flush(): Promise<void> | undefined;
  close(): Promise<void>;
}
