// What the end of a visit means for its request, and for the counts.
import { type Failure, hideCredentials, type PageError } from '../model/errors.js';
import { ROUND_COUNT } from '../model/rounds.js';
import { addCount, addCounts, type Counts } from '../model/stats.js';
import type { Outcome } from '../model/store.js';
import { urlWithRoute } from '../url/route.js';
import { type Earlier, withDigests } from './earlier.js';
import { isFillCount } from './field-fill.js';
import type { PageRecord } from './page-record.js';
import type { Visit } from './visit.js';

const DONE: Outcome = { kind: 'done' };
/** Dead links are normal, so they are no sign that a crawl has lost anything. */
const GONE = new Set(['http-404', 'http-410']);
const LOST = { page: 'lost/pages', item: 'lost/items', media: 'lost/media', input: undefined } as const;

export const GONE_BEFORE_RETRY = 'dropped-items/gone-before-retry';

/** The rows that a visit has delivered, asked for only if it may have another. */
export type RowHistory = () => Pick<Earlier, 'rows' | 'refused' | 'sinks'>;

export function countFailure(counts: Counts, { code }: Failure): void {
  addCount(counts, 'failed');
  addCount(counts, `failed/${code}`);
}

/** Counts a failure toward the share that `expect.failedShare` limits. */
export function countLoss(counts: Counts, { kind, code }: Failure): void {
  const name = LOST[kind];
  if (name !== undefined && !GONE.has(code)) addCount(counts, name);
}

export function pageFailure(visit: Visit, { code, message }: PageError): Failure {
  const { record } = visit;
  const { request } = record.lease;
  const url = hideCredentials(urlWithRoute(request));
  return { kind: 'page', url, code, message, referrer: request.referrer, status: record.answer?.status };
}

/**
 * Adds a visit's end to its counts, and says what becomes of its request. What returns to the queue is what left it: a
 * stage that rewrote the request will do so again. Only a job that is `durable` can retry failures.
 */
export function outcomeOf(visit: Visit, durable: boolean, history?: RowHistory): Outcome {
  const { result, record } = visit;
  const { counts, earlier, lease, failures } = record;
  const { request } = lease;
  if (result.kind === 'postponed' && history === undefined)
    return { kind: 'again', request, delayMs: result.delayMs, earlier };
  if (result.kind !== 'postponed' && record.answer !== undefined) {
    addCount(counts, `status/${record.answer.status}`);
    addCount(counts, 'bytes', record.answer.bytes);
  }
  if (result.kind === 'retry') {
    addCount(counts, 'retries');
    return { kind: 'again', request: request.with({ attempt: request.attempt + 1 }), delayMs: result.delayMs, earlier };
  }

  if (record.isPage && !earlier?.counted) addCount(counts, 'pages');
  if (result.kind === 'dropped')
    addCount(counts, result.error.code === 'duplicate' ? 'duplicates' : `dropped/${result.error.code}`);
  if (result.kind === 'ok' && earlier === undefined && failures.length === 0 && !record.sharedFailure) return DONE;

  const own = result.kind === 'failed' ? pageFailure(visit, result.error) : undefined;
  const failure = own ?? failures[0] ?? record.sharedFailure;
  const isKept = durable && failure !== undefined && result.kind !== 'postponed';
  const pageCounts: Counts = isKept ? { retryable: 1 } : {};
  if (own !== undefined) countFailure(counts, own);
  if (own !== undefined && (record.madeBy !== 'errback' || own.code === 'callback-threw')) countLoss(pageCounts, own);
  // Until the callback has run again, its items' failures stand.
  const itemCounts = record.isPage ? takeItemCounts(counts) : { ...earlier?.itemCounts };
  for (const one of failures) {
    countFailure(itemCounts, one);
    countLoss(itemCounts, one);
  }
  if (record.doubleFailures > 0) addCount(itemCounts, LOST.item, -record.doubleFailures);
  replaceCounts(counts, earlier?.pageCounts, pageCounts);
  replaceCounts(counts, earlier?.itemCounts, itemCounts);

  if (!isKept && result.kind !== 'postponed') return DONE;
  const next = { ...earlierAfter(visit), ...history?.(), pageCounts, itemCounts };
  if (!isKept) return { kind: 'again', request, delayMs: 0, earlier: next };
  return { kind: 'failed', request: request.with({ attempt: 0 }), failure, earlier: next };
}

const ITEM_COUNTS = new Set(['media', `${ROUND_COUNT}unchanged`, `${ROUND_COUNT}conflicts`]);

/** Takes out the counts that a later visit of the same page would make a second time. */
function takeItemCounts(counts: Counts): Counts {
  const taken: Counts = {};
  for (const name of Object.keys(counts)) {
    const isDrop = name.startsWith('dropped-items/') && name !== GONE_BEFORE_RETRY;
    if (!ITEM_COUNTS.has(name) && !isFillCount(name) && !isDrop) continue;
    taken[name] = counts[name]!;
    delete counts[name];
  }
  return taken;
}

function replaceCounts(counts: Counts, old: Readonly<Counts> = {}, fresh: Readonly<Counts>): void {
  for (const name in old) addCount(counts, name, -old[name]!);
  addCounts(counts, fresh);
}

/** Whether a file that the page's items name has failed. */
export function lacksMedia({ failures, sharedFailure }: PageRecord): boolean {
  return sharedFailure?.kind === 'media' || failures.some(({ kind }) => kind === 'media');
}

function earlierAfter({ record, result }: Visit): Earlier {
  const { earlier, made, isPage } = record;
  const isWhole = isPage && result.kind === 'ok';
  return {
    ...earlier,
    counted: earlier?.counted === true || isPage,
    digests:
      made === undefined ? (earlier?.digests ?? []) : withDigests(earlier?.digests ?? [], made.items, made.places),
    lacksMedia: lacksMedia(record) || (!isWhole && earlier?.lacksMedia === true),
    repeats: Math.max(earlier?.repeats ?? 0, record.repeats.length),
  };
}
