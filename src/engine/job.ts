import { randomBytes } from 'node:crypto';
import type { Reading } from '../metrics/crawl-metrics.js';
import { hideCredentials, usageError } from '../model/errors.js';
import type { Request } from '../model/request.js';
import { RECRAWL_NOTE } from '../model/rounds.js';
import type { EndReason } from '../model/stats.js';
import type { JobState, Store } from '../model/store.js';
import { MAX_TIMER_MS } from '../model/timers.js';
import { openStore } from '../stores/open.js';
import { TrapGuards } from '../traps/guards.js';
import { unlessAborted } from './abort.js';
import type { Crawl } from './crawl.js';
import { Expectations } from './expectations.js';
import { runSetup } from './fetching.js';
import { Frontier } from './frontier.js';
import { outputContext, STARTED_AT } from './output-context.js';
import { RequestFilter } from './request-filter.js';
import type { RoundSteps } from './round-steps.js';
import { VisitTracker } from './visit-tracker.js';
import type { Visit } from './visit.js';

/** A crawl's queue and what works on it. Without the `job` option, its store is in memory. */
export interface Job {
  readonly store: Store;
  readonly frontier: Frontier;
  readonly filter: RequestFilter;
  readonly traps: TrapGuards;
  readonly visits: VisitTracker;
  readonly expectations: Expectations;
  /** With `recrawl`. */
  readonly round: RoundSteps | undefined;
  /** As it was when this run began. */
  state: JobState;
}

/** Where a pipeline's requests come from, and where their visits go. */
export interface Source {
  readonly starts: AsyncIterable<Request>;
  /** Throws for what is wrong with the start requests, before any output is touched. */
  check(isResumed: boolean): void;
  /** Loads what a recrawl needs. */
  round?(): Promise<RoundSteps>;
  emit(visit: Visit): void;
  end(): void;
}

/** The stages of a pipeline, as they start. */
export interface Stages {
  /** Throws if an output cannot be used, and changes nothing. */
  check(): Promise<void>;
  open(): Promise<void>;
}

/**
 * Starts or resumes a crawl. No output is touched for a finished job or a failed login, nothing is sent before all are
 * checked, and no page is fetched before all are open.
 */
export async function startJob(crawl: Crawl, source: Source, stages: Stages): Promise<void> {
  const { settings, log, signal, metadata } = crawl;
  const { order, seen, maxPages, maxItems, again, retryFailed } = settings;
  if (settings.job === undefined && retryFailed)
    throw usageError('retryFailed (--retry-failed) needs the job that holds the failures.');
  if (settings.job === undefined && settings.recrawl)
    throw usageError('recrawl (--recrawl) needs a job, which remembers the last round: add --job DIR.');
  const round = settings.recrawl ? await source.round?.() : undefined;
  const seenOptions = typeof seen === 'string' ? { kind: seen } : seen;
  const store = await openStore(settings.job, { order, seen: seenOptions, maxPages, maxItems, log, signal });
  crawl.closeAtEnd(store);
  let state = await store.open();
  if (round === undefined && state.metadata.has(RECRAWL_NOTE) && !(state.finished && again && !retryFailed))
    throw usageError(
      `The job ${hideCredentials(settings.job!)} is a recrawl, so it goes on only with recrawl (--recrawl).`,
    );
  if (retryFailed) state = await store.retryFailed();
  signal.throwIfAborted();

  const end = (reason: EndReason): void => {
    crawl.reason = reason;
    source.end();
  };
  const job = (crawl.job = makeJob(crawl, { store, state, round }, source, end));
  if (state.finished && !again && round === undefined) {
    log.warn(
      `the job ${hideCredentials(settings.job!)} is finished, so there is nothing to do. --again starts it anew.`,
    );
    return end('already-finished');
  }

  // A finished job is emptied only once its outputs have agreed to a new run.
  const carried = state.finished && !again ? round!.carriedFrom(state) : undefined;
  if (state.finished) job.state = { ...state, counts: carried?.counts ?? {} };
  metadata.load(state.finished ? (carried?.metadata ?? new Map()) : state.metadata);
  round?.checkHistory((state.counts.pages ?? 0) > 0 && !(state.finished && again));
  crawl.resumed = !state.finished && (state.queued > 0 || Object.keys(state.counts).length > 0);
  if (store.durable && metadata.get(STARTED_AT) === undefined) metadata.set(STARTED_AT, crawl.startedAt.toISOString());
  source.check(crawl.resumed);
  if (settings.metrics !== undefined) await startMetrics(crawl, settings.metrics);
  // An archive is checked before the sinks are opened, and touched only after they have been.
  if (settings.warc !== undefined) await crawl.downloader.checkArchive(outputContext(crawl));
  await stages.check();
  crawl.hosts.shareSlots(store.slots);
  await logIn(crawl);
  await stages.open();
  if (state.finished) job.state = await store.restart(randomBytes(8).toString('hex'), carried);
  signal.throwIfAborted();

  if (settings.warc !== undefined) await crawl.downloader.startArchive((error) => void crawl.abort(error));
  job.frontier.open(job.state);
  await job.visits.flush();
  await unlessAborted(crawl.events.announce('start', crawl), signal);
  if (settings.maxTimeMs !== undefined) stopAfter(crawl, settings.maxTimeMs);
  job.frontier.start();
}

async function logIn(crawl: Crawl): Promise<void> {
  if (!(crawl.spider?.accounts ?? crawl.spider?.blocked)) return runSetup(crawl);
  const { Accounts } = await import('./accounts/accounts.js');
  await (crawl.accounts = new Accounts(crawl)).logIn();
}

async function startMetrics(crawl: Crawl, address: number | string): Promise<void> {
  const { serveMetrics } = await import('../metrics/server.js');
  const read = (): Reading => ({ stats: crawl.stats(), pausedHosts: crawl.hosts.pausedHosts(Infinity).length });
  crawl.metrics = crawl.closeAtEnd(await serveMetrics(address, crawl.spider?.name, read, crawl.log));
}

/** The time counts from when the crawl was made, so it includes logging in and opening the outputs. */
function stopAfter(crawl: Crawl, maxTimeMs: number): void {
  let timer: NodeJS.Timeout | undefined;
  const check = (): void => {
    const leftMs = maxTimeMs - crawl.stats().elapsedMs;
    if (leftMs > 0) timer = setTimeout(check, Math.min(leftMs, MAX_TIMER_MS)).unref();
    else if (crawl.reason === undefined) crawl.stop('max-time');
  };
  crawl.closeAtEnd({ close: () => clearTimeout(timer) });
  check();
}

function makeJob(
  crawl: Crawl,
  { store, state, round }: Pick<Job, 'store' | 'state' | 'round'>,
  source: Source,
  onEnd: (reason: EndReason) => void,
): Job {
  const { settings, scope, log, metadata, events, hosts, budget, counters } = crawl;
  const { maxDepth, stripParams, concurrency, maxPages, maxItems, order, render } = settings;
  const traps = new TrapGuards(settings.allowTraps, metadata, log);
  const filter = new RequestFilter({
    maxDepth,
    stripParams,
    renders: Boolean(render),
    scope,
    traps,
    log,
    onDrop: (url, reason) => events.dropped('request', url, reason),
  });
  const frontier: Frontier = new Frontier({
    store,
    metadata,
    filter,
    budget,
    hosts,
    starts: source.starts,
    progress: state,
    concurrency,
    maxPages,
    maxItems,
    maxDepth,
    keepsOrder: order === 'dfs' || concurrency === 1,
    onLease: (lease) => source.emit(visits.start(lease)),
    onIdle: () => events.announce('idle', crawl),
    onDrained: round && (() => round.end()),
    onEnd,
    onError: (error) => void crawl.abort(error),
  });
  const expectations = new Expectations(settings, () => frontier.stop('error'));
  const parts = { store, frontier, filter, expectations, round };
  const visits = new VisitTracker({ ...parts, owner: crawl, hosts, budget, events, counters });
  return { ...parts, traps, visits, state };
}
