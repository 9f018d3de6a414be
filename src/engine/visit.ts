import { PageError } from '../model/errors.js';
import { groupsOf, type LinkGroup, requestsIn } from '../model/link-group.js';
import type { Logger } from '../model/logger.js';
import type { Request } from '../model/request.js';
import type { Response } from '../model/response.js';
import type { Lease } from '../model/store.js';
import { type PageSettings, pageFor, type Parsed } from '../page/steps.js';
import type { Page } from '../spider/page.js';
import type { CrawlState } from './crawl-state.js';
import { PageRecord } from './page-record.js';

/** How a visit stands. Any result but `ok` is final: the later steps leave it alone. */
export type Result =
  | { readonly kind: 'ok' }
  | { readonly kind: 'dropped' | 'failed'; readonly error: PageError }
  /** It returns to the queue, with one try less. */
  | { readonly kind: 'retry'; readonly error: PageError; readonly delayMs: number }
  /** It returns to the queue through no fault of its own, and keeps its tries. */
  | { readonly kind: 'postponed'; readonly error?: PageError; readonly delayMs: number };

const OK: Result = { kind: 'ok' };

/** What a visit needs of its crawl. */
export interface VisitOwner {
  readonly settings: PageSettings;
  readonly log: Logger;
  readonly states: CrawlState;
}

/**
 * The chunk that travels between stages: one request, and all that comes of it. A visit that has failed or was dropped
 * travels on with its `error`, so that each one reaches the end and is settled once.
 *
 * @example
 * const mobile = eachVisit((visit) => {
 *   visit.request = visit.request.withHeader('user-agent', 'Phone/1.0');
 * });
 */
export class Visit {
  /** A stage before `dedupe()` may replace it. */
  request: Request;
  /** Set by `fetcher()`. */
  response: Response | undefined = undefined;
  /** Set by `extract()`. */
  items: object[] = [];

  /** @internal */
  result = OK;
  /** @internal Set by `decode()` and `parse()`. */
  parsed: Parsed | undefined = undefined;
  /** @internal The engine's account of it. */
  readonly record: PageRecord;
  /** @internal The crawl that it belongs to, for a stage that meets that crawl through it. */
  readonly owner: VisitOwner;
  /** @internal Its place in the set of open visits. */
  setIndex = -1;
  #links: readonly LinkGroup[] = [];
  #requests: readonly Request[] | undefined;

  /** @internal */
  constructor(owner: VisitOwner, lease: Lease) {
    this.owner = owner;
    this.request = lease.request;
    this.record = new PageRecord(lease);
  }

  /** Why the visit goes no further: it failed, was dropped, or will be tried again. */
  get error(): PageError | undefined {
    return this.result.kind === 'ok' ? undefined : this.result.error;
  }

  set error(error: PageError | undefined) {
    if (error === undefined) this.result = OK;
    else if (error.retryInMs === undefined) this.result = { kind: error.dropped ? 'dropped' : 'failed', error };
    else this.result = { kind: error.postponed ? 'postponed' : 'retry', error, delayMs: error.retryInMs };
  }

  /** The requests that its page made. Set by `extract()`. */
  get requests(): readonly Request[] {
    return (this.#requests ??= requestsIn(this.#links));
  }

  set requests(requests: readonly Request[]) {
    this.#requests = requests;
  }

  /** @internal The same requests, as the engine keeps them. */
  get links(): readonly LinkGroup[] {
    return this.#requests === undefined ? this.#links : groupsOf(this.#requests);
  }

  /** @internal */
  set links(links: readonly LinkGroup[]) {
    this.#links = links;
    this.#requests = undefined;
  }

  /** The final URL once it is fetched, and the request's before. */
  get url(): string {
    return this.response?.url ?? this.record.answer?.url ?? this.request.url;
  }

  /** The page as a callback sees it. Without a response, its status is 0 and its body is empty. */
  get page(): Page {
    const { settings, log } = this.owner;
    return pageFor(this, this.parsed, {
      settings,
      log,
      counts: this.record.counts,
      state: () => this.owner.states.of(this.record),
    });
  }

  /** Leaves the request out, counted under `reason`. Pass the visit on afterwards. */
  drop(reason: string): void {
    if (this.result.kind === 'ok') this.error = new PageError(reason, `dropped: ${reason}`, { dropped: true });
  }
}
