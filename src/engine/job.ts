import { randomBytes } from 'node:crypto';
import { Frontier } from './frontier.js';
import { RequestFilter } from './request-filter.js';
import { openStore } from '../stores/open.js';
import { CrawlError, hideCredentials, messageOf, PageError, usageError } from '../model/errors.js';
import type { EndReason } from '../model/stats.js';
import type { JobState, Lease, Store } from '../model/store.js';
import type { Spider } from '../spider/spider.js';
import { unlessAborted } from './abort.js';
import type { Crawl } from './crawl.js';
import { fetchAccepted } from './fetching.js';
import { checkStarts, startRequests } from './starts.js';
import { Visit } from './visit.js';

/** The stream at the head of a pipeline. */
export interface Head {
  /** Opens every stage and sink. */
  openStages(): Promise<void>;
  emit(visit: Visit): void;
  end(): void;
}

/** Starts or resumes a crawl. No output is touched for a finished job, and nothing is fetched before all are open. */
export async function startJob(crawl: Crawl, spider: Spider<unknown>, head: Head): Promise<void> {
  const { job, again, retryFailed } = crawl.settings;
  if (job === undefined && retryFailed)
    throw usageError('retryFailed (--retry-failed) needs the job that holds the failures.');
  const store = await makeStore(crawl);
  let state = await store.open();
  if (retryFailed) state = await store.retryFailed();
  crawl.signal.throwIfAborted();

  const end = (reason: EndReason): void => {
    crawl.reason = reason;
    head.end();
  };
  if (state.finished && !again) {
    attachFrontier(crawl, spider, store, state, head, end).close();
    crawl.log.warn(
      `the job ${hideCredentials(job ?? '')} is finished, so there is nothing to do. --again starts it anew.`,
    );
    return end('already-finished');
  }

  // A finished job is emptied only once its outputs have agreed to a new run.
  if (!state.finished) crawl.notes.load(state.notes);
  crawl.resumed = !state.finished && (state.queued > 0 || Object.keys(state.counts).length > 0);
  checkStarts(spider, crawl.scope, crawl.resumed);
  await head.openStages();
  if (state.finished) state = await store.restart(randomBytes(8).toString('hex'));
  crawl.signal.throwIfAborted();

  const frontier = attachFrontier(crawl, spider, store, state, head, end);
  await crawl.visits.flush();
  await begin(crawl);
  frontier.start();
}

/** Starts a pipeline that is fed by hand, and so has no frontier. */
export async function startUnqueued(crawl: Crawl, openStages: () => Promise<void>): Promise<void> {
  const { job, maxPages, maxItems } = crawl.settings;
  if (job !== undefined || maxPages < Infinity || maxItems < Infinity) {
    throw usageError(
      "The spider's settings have job, maxPages or maxItems, which need a frontier. Start the pipeline with frontier(urls).",
    );
  }
  await openStages();
  await begin(crawl);
}

async function makeStore(crawl: Crawl): Promise<Store> {
  const { job, order, seen, maxPages, maxItems } = crawl.settings;
  const { log, signal } = crawl;
  crawl.store = await openStore(job, {
    order,
    seen: typeof seen === 'string' ? { kind: seen } : seen,
    maxPages,
    maxItems,
    log,
    signal,
  });
  return crawl.store;
}

function attachFrontier(
  crawl: Crawl,
  spider: Spider<unknown>,
  store: Store,
  state: JobState,
  head: Head,
  onEnd: (reason: EndReason) => void,
): Frontier {
  const { scope, log, notes, events } = crawl;
  const { maxDepth, stripParams, concurrency, maxPages, maxItems, order, args, render } = crawl.settings;
  const frontier = new Frontier({
    store,
    notes,
    filter: new RequestFilter({
      maxDepth,
      stripParams,
      renders: Boolean(render),
      scope,
      log,
      onDrop: (url, reason) => events.dropped('request', url, reason),
    }),
    starts: startRequests(spider, args, scope),
    progress: state,
    concurrency,
    maxPages,
    maxItems,
    maxDepth,
    keepsOrder: order === 'dfs' || concurrency === 1,
    onLease: (lease) => head.emit(visitFor(crawl, lease)),
    onIdle: () => events.announce('idle', crawl),
    onEnd,
    onError: (error) => void crawl.abort(error),
  });
  crawl.visits.job = { store, frontier, runId: state.runId };
  return frontier;
}

function visitFor(crawl: Crawl, lease: Lease): Visit {
  const visit = new Visit(crawl, lease.request, lease);
  if (lease.poisoned)
    visit.error = new PageError('crashed-process', 'the process died every time that it worked on this page');
  crawl.visits.open.add(visit);
  return visit;
}

async function begin(crawl: Crawl): Promise<void> {
  await runSetup(crawl);
  await unlessAborted(crawl.events.announce('start', crawl), crawl.signal);
}

async function runSetup(crawl: Crawl): Promise<void> {
  const { spider } = crawl;
  if (spider?.setup === undefined) return;
  try {
    await unlessAborted(
      spider.setup({ fetch: (target) => fetchAccepted(crawl, target), args: crawl.settings.args }),
      crawl.signal,
    );
  } catch (error) {
    throw new CrawlError('setup-failed', `the spider's setup failed: ${messageOf(error)}`, { cause: error });
  }
}
