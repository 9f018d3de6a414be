import type { RoundStats } from './rounds.js';

/** Named counters. A slash groups them: `failed/timeout`, `dropped/robots`, `status/200`. */
export type Counts = Record<string, number>;

/** Why a crawl ended: one of these, or the text given to `stop()`. */
export type EndReason =
  | 'finished'
  | 'already-finished'
  | 'max-pages'
  | 'max-items'
  | 'max-time'
  | 'paused'
  | 'interrupted'
  | 'output-closed'
  | 'error'
  | (string & {});

/** A host whose requests wait. */
export interface PausedHost {
  host: string;
  /** `retry-after`, or the code of the failure that showed it to be away. */
  reason: string;
  /** How much longer its pause lasts, or it is waited for. */
  forMs: number;
}

/** What a crawl has done. With a job, the counts cover all its runs and all its workers. */
export interface Stats {
  /** Responses that reached the spider. */
  pages: number;
  /** Items that passed the item stages and that no sink refused. */
  items: number;
  /** Media files that were stored, or found in the store. */
  media: number;
  /** Requests left out because their page was seen before. */
  duplicates: number;
  /** Pages, items, media files and input rows that failed for good. */
  failed: number;
  /** The failures that `expect.failedShare` goes by: all but 404s, 410s and pages that an errback handled. */
  lost: { pages: number; items: number; media: number };
  /** Pages that `retryFailed` would fetch again, because they, their items or their media failed. */
  retryable: number;
  /** Requests that rules and callbacks made, duplicates included. */
  links: number;
  retries: number;
  /** Bytes of page bodies, after decompression. */
  bytes: number;
  /** Requests that wait in the frontier. */
  queued: number;
  /** Requests that have left this process's frontier and are not yet settled. */
  inFlight: number;
  /** Time since this run started. */
  elapsedMs: number;
  /** `failed`, by code. */
  failures: Counts;
  /** Requests left out on purpose, by reason. */
  dropped: Counts;
  /** Items left out on purpose, by reason. */
  droppedItems: Counts;
  /** Responses by HTTP status. */
  statuses: Counts;
  /** Rows stored, by sink. */
  stored: Counts;
  /** For each field, the share of the items in which it is not empty. */
  filled: Record<string, number>;
  /** The first few of the hosts that are away or have asked for a pause. */
  pausedHosts: PausedHost[];
  /** Of a recrawl: its latest 20 rounds, the current one last. The other counts are those of that round. */
  rounds?: RoundStats[] | undefined;
  /** All other counters, those of item stages included. */
  counts: Counts;
  /** The URLs that were linked most often in this run. */
  mostRepeated: { url: string; count: number }[];
  /** With a lossy seen set: an estimate of the new pages that it took for duplicates. */
  possiblySkipped: number;
  /** Set once the crawl has ended. */
  reason?: EndReason | undefined;
}

export function addCount(counts: Counts, name: string, amount = 1): void {
  counts[name] = (counts[name] ?? 0) + amount;
}

export function addCounts(counts: Counts, more: Readonly<Counts>): void {
  for (const name in more) addCount(counts, name, more[name]);
}
