import type { Failure } from './errors.js';
import type { Json } from './json.js';
import type { Logger } from './logger.js';
import type { Movement } from './progress-note.js';
import type { Request } from './request.js';
import type { Counts } from './stats.js';

/** A longer pause holds for this run only, and a run that has nothing else to do ends instead of waiting for it. */
export const LONG_PAUSE_MS = 10 * 60_000;

export type SeenKind = 'exact' | 'urls' | 'bloom' | 'bitmap';

export interface SeenOptions {
  kind: SeenKind;
  /** For `bloom`, the URLs to size it for. For `bitmap`, its bits, which should far outnumber the URLs. */
  capacity?: number;
  /** The share of new URLs that a `bloom` set may take for seen ones. */
  errorRate?: number;
}

/** What identifies a request, or a value of `uniqueBy`, in a seen set. */
export interface Fingerprint {
  /** The 128-bit hash of `key`, as 32 hex digits. */
  readonly id: string;
  /** For a plain GET, the canonical URL. */
  readonly key: string;
}

/** A request on its way into the queue. */
export interface Entry {
  /** 32 hex digits: unique in the job, and the same in every replay. */
  readonly id: string;
  /** The text that `id` is the hash of. Without it the seen set is not asked, and the entry is always queued. */
  readonly key: string | undefined;
  readonly request: Request;
}

/** A request that has left the queue. It returns there unless it is settled. */
export interface Lease {
  readonly id: string;
  readonly request: Request;
  /** The queue that it came from: `hostOf(request.url)`. */
  readonly host: string;
  /** The store has no pace for this host, so it leases nothing else there until `pace` or `release` gives one. */
  readonly probing: boolean;
  /** Processes kept dying while they held this request. It is to be failed, not fetched. */
  readonly poisoned: boolean;
  /** What the outcome that last returned this request to the queue said that it had given already. */
  readonly earlier?: Json | undefined;
}

/** How hard a host may be asked. */
export interface Pace {
  /** Downloads at once. */
  readonly limit: number;
  /** The least time between the starts of two downloads. */
  readonly delayMs: number;
  /** Nothing starts for this long from now (`Retry-After`). It never shortens an earlier pause. See LONG_PAUSE_MS. */
  readonly pauseMs: number;
}

/** Gives a host's slot back. */
export type Slot = () => void;

/** The slots of hosts, as all the workers of a job share them. */
export interface SharedSlots {
  /**
   * Waits until one more request may go to `host`. Unless `isSpaced`, delays are neither kept nor started. The slot of
   * a lease at that host comes at once. Rejects when the store closes, and with an unsent PageError if the host is
   * under a long pause.
   */
  take(host: string, pace: Pace, isSpaced: boolean): Slot | Promise<Slot>;
}

/** `earlier` is opaque to stores. It comes back with the request's next lease, and replaces what this one had. */
export type Outcome =
  | { readonly kind: 'done' }
  /** Only the entries and counts take effect, and the lease stays held: so a page queues its links in steps. */
  | { readonly kind: 'continues' }
  /** Kept, with its claims, for `retryFailed`. If the failure is not of the kind `page`, its items or media failed. */
  | {
      readonly kind: 'failed';
      readonly request: Request;
      readonly failure: Failure;
      readonly earlier?: Json | undefined;
    }
  /** Queued again under the same id, with its claims, once `delayMs` has passed. */
  | {
      readonly kind: 'again';
      readonly request: Request;
      readonly delayMs: number;
      readonly earlier?: Json | undefined;
    };

/** The tables that a recrawl keeps from round to round. Their keys are hex digits. */
export type HistoryTable = 'pages' | 'links' | 'items';

/** One change to the history or the metadata. `undefined` deletes the key. */
export type Write = readonly [table: HistoryTable | 'metadata', key: string, value: string | undefined];

/** One part of a table. Without a `cursor`, it is the last. */
export interface Scanned {
  readonly entries: readonly (readonly [key: string, value: string])[];
  readonly cursor: string | undefined;
}

/** What a job's next round starts with, besides the history. */
export interface Carried {
  readonly metadata: ReadonlyMap<string, string>;
  readonly counts: Readonly<Counts>;
}

/** The end of one page. If its lease was lost, none of it takes effect. */
export interface Settlement {
  /** Missing for start URLs and other requests that no queued page made. */
  readonly lease: Lease | undefined;
  readonly outcome: Outcome;
  /** New requests. With a lease, the store adds those that it has seen to the `duplicates` count. */
  readonly entries: readonly Entry[];
  /** Added to the job's counts. `pages` and `items` are what the limits go by. */
  readonly counts: Readonly<Counts>;
  /** They take effect in order, before the commit's own metadata. */
  readonly writes?: readonly Write[] | undefined;
}

/** Small named texts that are saved with a job: sink positions, cookies, start hosts. `undefined` deletes one. */
export type MetadataChanges = ReadonlyMap<string, string | undefined>;

/** All of it takes effect, or none. */
export interface Commit {
  readonly settlements: readonly Settlement[];
  readonly metadata: MetadataChanges;
}

export interface Progress {
  /** The whole job's counts. */
  readonly counts: Readonly<Counts>;
  /** Requests that wait, delayed ones included and leased ones not. */
  readonly queued: number;
  /** A lossy seen set's estimate of the new requests that it took for duplicates. */
  readonly possiblySkipped: number;
}

export interface Committed extends Progress {
  /** How many settlements came too late, their leases having gone to another worker. */
  readonly lost: number;
}

export interface Leased {
  readonly leases: readonly Lease[];
  /** Ask again after this long at the latest. Missing when only a release, a pace or a commit can free more. */
  readonly waitMs?: number | undefined;
  /**
   * Set when no worker holds a lease, and nothing waits (`empty`), a limit is reached, or nothing is delayed and all
   * that waits is for hosts under a long pause (`paused`).
   */
  readonly end?: 'empty' | 'paused' | 'max-pages' | 'max-items' | undefined;
  /** What other workers changed since the last call. */
  readonly metadata?: MetadataChanges | undefined;
  /** Where other workers move the job on: how far it is now. */
  readonly progress?: Progress | undefined;
  /** The store's server restarted with an older state: requests that were committed may no longer be seen. */
  readonly rewound?: boolean | undefined;
}

export interface JobState extends Progress {
  /** Random, and new after each `restart`. Row ids are made from it. */
  readonly runId: string;
  /** Whether `finish` was called and nothing has been queued since. */
  readonly finished: boolean;
  readonly metadata: ReadonlyMap<string, string>;
}

/** What `crawlpipe status` shows. */
export interface JobStatus extends Progress, Movement {
  readonly finished: boolean;
  readonly leased: number;
  /** Processes that are at work on the job now. */
  readonly workers: number;
  readonly seen: SeenKind;
  /** Requests that `--retry-failed` would queue, and the failures of the first few. */
  readonly retryable: number;
  readonly failures: readonly Failure[];
}

export interface StoreOptions {
  /** Within a host and a priority: oldest first, or newest first. */
  readonly order: 'bfs' | 'dfs';
  /** If missing: the kind that the job was made with, and `exact` for a new job. */
  readonly seen: SeenOptions | undefined;
  /** Leasing stops while `pages` and the leases out reach this. */
  readonly maxPages: number;
  /** Leasing stops while `items` and the items admitted reach this. */
  readonly maxItems: number;
  readonly log: Logger;
  /** Ends any wait for a server that is away. */
  readonly signal: AbortSignal;
}

/**
 * The frontier's queues, seen set and counts: in memory, on disk or in Redis.
 * The frontier has at most one `lease` and one `commit` under way at a time; other calls may overlap them.
 */
export interface Store {
  /** Whether the job outlives the process. */
  readonly durable: boolean;
  /** Whether other processes may work on the job at the same time. */
  readonly shared: boolean;
  /** Where it is shared: to be asked round every request on the wire, so that a host's pace holds across workers. */
  readonly slots?: SharedSlots;

  /** Opens or creates the job. The leases of dead processes return to the queue. */
  open(): Promise<JobState>;
  /** Empties a finished job and gives it `runId`, unless another worker has just done so. `carried` keeps its history. */
  restart(runId: string, carried?: Carried): Promise<JobState>;
  /** Queues the failed requests again, and takes failed pages off the `failed` and `failed/<code>` counts. */
  retryFailed(): Promise<JobState>;
  /** Reserves the name of an output file for this worker. Rejects if another live worker has it. */
  own(name: string): Promise<void>;

  /** Up to `max` requests from hosts that have a free slot: highest priority first, hosts taking turns. */
  lease(max: number): Promise<Leased>;
  /** Sets a host's pace. It may take effect as late as the next `lease`. */
  pace(host: string, pace: Pace): void;
  /** Frees a lease's host slot, its download being over. Called once, before its commit; a `lease` call follows. */
  release(lease: Lease, pace: Pace): void;

  /**
   * Claims a redirect's final URL in the seen set, or an item's unique value in an exact set of its own.
   * True if it is new, or if a request with this lease's id claimed it before; without a lease, only if it is new. A claim
   * survives a crash once the next `admit` or `commit` has resolved, so rows are written only after `admit`.
   */
  claim(lease: Lease | undefined, space: 'pages' | 'items', fingerprint: Fingerprint): Promise<boolean>;
  /**
   * Gives `key` this value for the whole job unless it has one, and resolves to the value that it now has. Keys are
   * short and ASCII. It survives a crash as a claim does.
   */
  remember(key: string, value: string): Promise<string>;
  /** The values of some keys, as the commits so far and `remember` have left them. */
  read(keys: readonly (readonly [table: HistoryTable | 'remembered', key: string])[]): Promise<(string | undefined)[]>;
  /** Goes through a table that is not being written to, in no order. An entry may come twice. */
  scan(table: HistoryTable, cursor: string | undefined): Promise<Scanned>;
  /**
   * Reserves room under `maxItems` for a page's items until its commit, and says for how many.
   * `undefined` means that the lease was lost, so the items must not be written.
   */
  admit(lease: Lease, items: number): Promise<number | undefined>;
  commit(commit: Commit): Promise<Committed>;

  /** The crawl is stopping. From now on a server that is away is waited for only briefly, and then calls reject. */
  stopping?(): void;
  /** Marks the job as finished, unless something is queued or leased. */
  finish(): Promise<void>;
  /** Returns unsettled leases to the queue, and lets go of files and connections. Safe after a failed `open`. */
  close(): Promise<void>;
}
