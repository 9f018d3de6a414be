// What a worker and the script say to each other: one JSON text each way.
import type { Failure } from '../../model/errors.js';
import type { Counts } from '../../model/stats.js';
import type { Leased, MetadataChanges, Progress, SeenOptions } from '../../model/store.js';
import type { LineParts } from './lines.js';
import type { Mark, SeenMarker } from './marks.js';

/** Lua has one kind of table, so an empty list arrives as `{}`. */
export type List<T> = T[] | Record<string, never>;
export type Note = [name: string, text: string | false];

export interface ScriptProgress {
  counts: Counts;
  queued: number;
  seenSize: number;
}

export interface Reply {
  run: string;
  progress: ScriptProgress;
  /** Set if the worker was not, or no longer, at work. It now is, with no leases. */
  joined?: { number: number; lastCall: number; creator: string };
  /** One for each operation. Missing if none was performed, and they must be sent again. */
  results?: List<unknown>;
  notes?: Note[];
  noteVersion?: number;
}

export interface StateResult {
  finished: boolean;
  seen: SeenOptions;
  failed: number;
  notes?: Note[];
}

export interface LeaseResult {
  lines: List<string>;
  probes: Record<string, boolean>;
  /** The one line is a suspect. */
  alone?: true;
  waitMs: number;
  /** Requests are counted as waiting, and nothing could ever lead to them. */
  isStuck?: boolean;
  ending?: Leased['end'];
}

export interface BorrowResult {
  /** The names of the slots that were granted. */
  granted: List<string>;
  waitMs: number;
  /** The host is under a long pause, which ends after `waitMs`. */
  isPaused?: true;
}

export interface QueueEntry extends LineParts {
  mark?: Mark | undefined;
  isLink?: boolean;
  delayMs?: number;
}

/** The script reads `code`; the failure stays text, since it may hold what Lua's JSON parser refuses. */
export interface FailedRequest extends LineParts {
  /** What the page is counted under. Missing if it was only its items or media that failed. */
  code?: Failure['code'] | undefined;
  failure: string;
}

export function listOf<T>(list: List<T>): T[] {
  return Array.isArray(list) ? list : [];
}

/** JSON has no infinity. */
export function finite(value: number): number {
  return Math.min(value, 1e12);
}

export function toNotes(metadata: readonly Note[] = []): MetadataChanges {
  return new Map(metadata.map(([name, text]) => [name, text === false ? undefined : text]));
}

export function toProgress({ counts, queued, seenSize }: ScriptProgress, marker: SeenMarker): Progress {
  return { counts, queued, possiblySkipped: Math.max(0, Math.round(marker.possiblySkipped(seenSize))) };
}

/** Lua's JSON parser refuses half a surrogate pair, which a note or the name of a count may hold. */
export function toScriptJson(call: object): string {
  const text = JSON.stringify(call);
  if (!text.includes('\\ud')) return text;
  return text.replaceAll(/\\(?:\\|ud[89a-f]..)/g, (escape) => (escape.length === 2 ? escape : '\ufffd'));
}
