import type { Content } from '../document/content.js';
import type { Document } from '../document/document.js';
import { type Failure, PageError } from '../model/errors.js';
import type { Logger } from '../model/logger.js';
import type { Request } from '../model/request.js';
import type { Response } from '../model/response.js';
import type { Counts } from '../model/stats.js';
import type { Lease } from '../model/store.js';
import { Page, type SpiderArgs } from '../spider/page.js';

/**
 * The chunk that travels between stages: one request, and all that comes of it. A visit that has failed or was dropped
 * travels on with its `error`, so that each one reaches the end and is settled once.
 *
 * @example
 * const mobile = new Transform({
 *   objectMode: true,
 *   transform(visit: Visit, _encoding, done) {
 *     visit.request = visit.request.withHeader('user-agent', 'Phone/1.0');
 *     done(null, visit);
 *   },
 * });
 */
export class Visit {
  /** A stage before `dedupe()` may replace it. */
  request: Request;
  /** Set by `fetcher()`. */
  response: Response | undefined = undefined;
  /** Set by `extract()`. */
  items: object[] = [];
  requests: readonly Request[] = [];
  /** Why the visit goes no further: it failed, was dropped, or will be tried again. */
  error: PageError | undefined = undefined;

  /** @internal Set by `decode()`. */
  content: Content | undefined = undefined;
  /** @internal Set by `parse()`. */
  document: Document | undefined = undefined;
  /** @internal Missing where there is no frontier. */
  readonly lease: Lease | undefined;
  /** @internal Whether it counts as a page: it was accepted and is no sitemap. */
  isPage = false;
  /** @internal Items and media files that failed. */
  readonly failures: Failure[] = [];
  /** @internal Committed with the page. */
  readonly counts: Counts = {};
  /** @internal The keys that its items have claimed. */
  claims: Set<string> | undefined = undefined;
  /** @internal What made its items. */
  madeBy: 'callback' | 'errback' = 'callback';
  /** @internal How many of them have gone to the sinks in this run. */
  delivered = 0;
  /** @internal `maxItems` cut it short, so it returns to the queue. */
  postponed = false;
  /** @internal The bytes that it holds in the window, once its host's slot is free again. */
  heldBytes: number | undefined = undefined;
  /** @internal The last stage that took it, and whether that stage has passed it on. */
  stage = 'frontier';
  /** @internal */
  passedOn = false;
  /** @internal */
  settled = false;
  /** @internal */
  rosterIndex = -1;
  /** @internal The crawl that it belongs to, for a stage that meets that crawl through it. */
  readonly owner: { readonly settings: { readonly args: SpiderArgs }; readonly log: Logger };

  /** @internal */
  constructor(owner: Visit['owner'], request: Request, lease?: Lease) {
    this.owner = owner;
    this.request = request;
    this.lease = lease;
  }

  /** The final URL once it is fetched, and the request's before. */
  get url(): string {
    return this.response?.url ?? this.request.url;
  }

  /** The page as a callback sees it. Without a response, its status is 0 and its body is empty. */
  get page(): Page {
    const { request, response, content, document, error, counts } = this;
    const { settings, log } = this.owner;
    return new Page({ request, response, content, document, error, args: settings.args, log, counts });
  }

  /** Leaves the request out, counted under `reason`. Pass the visit on afterwards. */
  drop(reason: string): void {
    this.error ??= new PageError(reason, `dropped: ${reason}`, { dropped: true });
  }
}
