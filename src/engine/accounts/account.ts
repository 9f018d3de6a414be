import { messageOf } from '../../model/errors.js';
import type { Request } from '../../model/request.js';
import type { Crawl } from '../crawl.js';
import { fetchAccepted, runSetup } from '../fetching.js';
import { toRequest } from '../../spider/request.js';

/** One of a spider's accounts, with its cookie jar and its proxy. A spider without any has one that changes nothing. */
export class Account {
  readonly jar: string | undefined;
  /** Set while `setup` runs again. It never rejects. */
  loggingIn: Promise<void> | undefined;
  /** When `setup` last ended. */
  loggedInAt = 0;
  readonly #crawl: Crawl;
  readonly #index: number | undefined;
  #proxy: Request['proxy'];
  #hasWarned = false;

  constructor(crawl: Crawl, index?: number) {
    const { proxy } = crawl.settings;
    this.#crawl = crawl;
    this.#index = index;
    this.jar = index === undefined ? undefined : `account-${index + 1}`;
    if (index !== undefined && Array.isArray(proxy)) this.#proxy = proxy[index % proxy.length] as string;
  }

  /** The request as this account makes it. */
  async apply(request: Request): Promise<Request> {
    if (this.jar === undefined) return request;
    const own = request.with({ jar: request.jar ?? this.jar });
    const { proxy: choose } = this.#crawl.settings;
    // A function is asked once, since a site may end a session that changes its address.
    if (typeof choose === 'function') this.#proxy ??= (await choose(own)) ?? false;
    return own.with({ proxy: request.proxy ?? this.#proxy });
  }

  /** Rejects with a CrawlError. */
  async logIn(): Promise<void> {
    const crawl = this.#crawl;
    const isAgain = this.loggedInAt > 0;
    try {
      await runSetup(crawl, this.#index, async (target) => {
        const request = await this.apply(toRequest(target));
        return fetchAccepted(crawl, isAgain ? pastCache(request) : request);
      });
    } finally {
      this.loggedInAt = performance.now();
    }
  }

  /** A failure does not end the crawl: the old session may still be good, and the next request will tell. */
  logInAgain(): void {
    const { log, counters, signal } = this.#crawl;
    counters.add('blocked/logins');
    this.loggingIn = this.logIn()
      .catch((error: unknown) => {
        log[this.#hasWarned || signal.aborted ? 'debug' : 'warn'](`could not log in again: ${messageOf(error)}`);
        this.#hasWarned = true;
      })
      .finally(() => (this.loggingIn = undefined));
  }
}

/** A cache would give the refusal, or the expired login, again. */
export function pastCache(request: Request): Request {
  return request.withHeader('cache-control', 'no-cache');
}
