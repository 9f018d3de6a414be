import type { Frontier } from './frontier.js';
import { type Failure, hideCredentials, type PageError } from '../model/errors.js';
import type { Request } from '../model/request.js';
import { Roster } from '../model/roster.js';
import { addCount, addCounts, type Counts } from '../model/stats.js';
import type { Fingerprint, Outcome, Pace, Store } from '../model/store.js';
import { createSeenSet } from '../seen/create.js';
import type { SeenSet } from '../seen/seen-set.js';
import type { Settings } from '../spider/options.js';
import { urlWithRoute } from '../url/route.js';
import type { Events } from './events.js';
import type { Trouble } from './stats.js';
import type { Visit } from './visit.js';

const DONE: Outcome = { kind: 'done' };

/** The frontier and its store. A pipeline that is fed by hand has none. */
export interface Job {
  readonly store: Store;
  readonly frontier: Frontier;
  readonly runId: string;
}

/** Accounts for every visit: what it claimed, how it ended, and what that adds to the counts. */
export class VisitTracker {
  job: Job | undefined;
  /** @internal Visits that have been made and not settled. */
  readonly open = new Roster<Visit>();
  thrown: Trouble | undefined;
  unfetched: Trouble | undefined;
  readonly #settings: () => Settings;
  readonly #events: Events;
  readonly #paceOf: (host: string) => Pace;
  readonly #seen: Partial<Record<'pages' | 'items', SeenSet>> = {};
  /** Counts that are in no store yet. Without a frontier, that is all of them. */
  #unsaved: Counts = {};

  constructor(settings: () => Settings, events: Events, paceOf: (host: string) => Pace) {
    this.#settings = settings;
    this.#events = events;
    this.#paceOf = paceOf;
  }

  counts(): Counts {
    const counts = { ...this.job?.frontier.progress.counts };
    addCounts(counts, this.#unsaved);
    return counts;
  }

  /** A visit's counts are committed with it, so that a replay does not count them twice. */
  count(name: string, amount?: number, visit?: Visit): void {
    addCount(visit?.counts ?? this.#unsaved, name, amount);
  }

  /** Counts and reports a failure: with its page, or on its own. */
  fail(failure: Failure, counts = this.#unsaved): void {
    addCount(counts, 'failed');
    addCount(counts, `failed/${failure.code}`);
    this.#events.failed({ ...failure, url: hideCredentials(failure.url), message: hideCredentials(failure.message) });
  }

  /** Whether this visit is the first to have the fingerprint. */
  claim(visit: Visit | undefined, space: 'pages' | 'items', fingerprint: Fingerprint): boolean | Promise<boolean> {
    if (visit?.lease !== undefined) return this.job!.store.claim(visit.lease, space, fingerprint);
    return (this.#seen[space] ??= createSeenSet((space === 'pages' && this.#settings().seen) || 'exact')).add(
      fingerprint,
    );
  }

  /** Makes a visit's claims outlive a crash. Else another page could win them then, and store its rows a second time. */
  async saveClaims(visit: Visit | undefined): Promise<void> {
    if (visit?.claims !== undefined && visit.lease !== undefined) await this.job!.store.admit(visit.lease, 0);
  }

  /** Frees the visit's slot at its host, if it still holds one. */
  release(visit: Visit): void {
    if (visit.heldBytes !== undefined) return;
    visit.heldBytes = visit.response?.body.length ?? 0;
    if (visit.lease !== undefined)
      this.job!.frontier.release(visit.lease, this.#paceOf(visit.lease.host), visit.heldBytes);
  }

  settle(visit: Visit): void {
    this.release(visit);
    visit.settled = true;
    this.open.delete(visit);
    const { counts, lease } = visit;
    for (const failure of visit.failures) this.fail(failure, counts);
    const outcome = this.#outcomeOf(visit);
    if (lease === undefined) return addCounts(this.#unsaved, counts);
    addCounts(counts, this.#takeUnsaved());
    this.job!.frontier.settle(
      lease,
      outcome,
      outcome.kind === 'again' ? [] : visit.requests,
      counts,
      visit.heldBytes ?? 0,
    );
  }

  /** Resolves once every settlement, count and note so far is in the store. */
  async flush(): Promise<void> {
    this.job?.frontier.add([], '', this.#takeUnsaved());
    await this.job?.frontier.flush();
  }

  #takeUnsaved(): Counts {
    const unsaved = this.#unsaved;
    this.#unsaved = {};
    return unsaved;
  }

  #outcomeOf(visit: Visit): Outcome {
    const { counts, error } = visit;
    // What returns to the queue is what left it: a stage that rewrote the request will do so again.
    const request = visit.lease?.request ?? visit.request;
    const countsAsPage = visit.isPage && (visit.postponed ? visit.delivered > 0 : error?.retryInMs === undefined);
    if (countsAsPage && !request.earlier?.counted) addCount(counts, 'pages');
    if (visit.postponed) return { kind: 'again', request: remainderOf(visit, request, countsAsPage), delayMs: 0 };

    const response = visit.response ?? error?.response;
    if (response !== undefined) {
      addCount(counts, `status/${response.status}`);
      addCount(counts, 'bytes', response.body.length);
    }
    if (error?.retryInMs !== undefined && visit.lease !== undefined) {
      addCount(counts, 'retries');
      return { kind: 'again', request: request.with({ attempt: request.attempt + 1 }), delayMs: error.retryInMs };
    }
    if (error === undefined) return DONE;

    this.#noteTrouble(visit, error);
    if (error.dropped) {
      addCount(counts, error.code === 'duplicate' ? 'duplicates' : `dropped/${error.code}`);
      if (error.code !== 'duplicate') this.#events.dropped('request', request.url, error.code);
      return DONE;
    }
    const { code, message } = error;
    const failure: Failure = {
      kind: 'page',
      url: hideCredentials(urlWithRoute(request)),
      code,
      message,
      referrer: request.referrer,
      status: response?.status,
    };
    this.fail(failure, counts);
    return { kind: 'failed', request: remainderOf(visit, request, visit.isPage).with({ attempt: 0 }), failure };
  }

  #noteTrouble({ url }: Visit, error: PageError): void {
    if (error.code === 'callback-threw') (this.thrown ??= { url, error, count: 0 }).count++;
    else if (error.code !== 'duplicate' && error.code !== 'filtered')
      (this.unfetched ??= { url, error, count: 0 }).count++;
  }
}

/** `request`, noting what this visit gave so that the next one gives only the rest. */
function remainderOf({ madeBy, delivered }: Visit, request: Request, counted: boolean): Request {
  if (delivered === 0 && !counted) return request;
  const earlier = { callback: 0, errback: 0, counted: false, ...request.earlier };
  earlier[madeBy] += delivered;
  earlier.counted ||= counted;
  return request.with({ earlier });
}
