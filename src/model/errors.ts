import type { Response } from './response.js';
import type { Stats } from './stats.js';

/**
 * Ends a whole crawl: a sink, store or stage failed, or the crawl was set up wrongly (`code` is then `usage`).
 *
 * @example
 * try { await run(spider); } catch (error) { if (error instanceof CrawlError) console.log(error.code, error.stats); }
 */
export class CrawlError extends Error {
  override name = 'CrawlError';
  readonly code: string;
  /** The counts at the moment the crawl ended. */
  declare stats?: Stats;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(hideCredentials(message), options);
    this.code = code;
  }
}

export interface PageErrorOptions extends ErrorOptions {
  /** Set when another try may succeed: how long the request waits in the queue first. */
  retryInMs?: number | undefined;
  /** The request was left out on purpose (scope, robots.txt): it counts as dropped, not as failed. */
  dropped?: boolean | undefined;
  /** No byte of the request left this machine for its host, so even a POST can be sent again. */
  unsent?: boolean | undefined;
  /** With `retryInMs`: the request only waits, and spends none of its tries. */
  postponed?: boolean | undefined;
  response?: Response | undefined;
}

/**
 * Ends one request and nothing else. `code` is the reason that it is counted under.
 *
 * @example
 * const noAds: Middleware = (request, next) => {
 *   if (request.url.includes('/ads/')) throw new PageError('advert', 'an advert', { dropped: true });
 *   return next(request);
 * };
 */
export class PageError extends Error {
  override name = 'PageError';
  readonly code: string;
  readonly retryInMs: number | undefined;
  readonly dropped: boolean;
  readonly unsent: boolean;
  readonly postponed: boolean;
  readonly response: Response | undefined;

  constructor(code: string, message: string, options: PageErrorOptions = {}) {
    super(hideCredentials(message), options);
    this.code = code;
    this.retryInMs = options.retryInMs;
    this.dropped = options.dropped ?? false;
    this.unsent = options.unsent ?? false;
    this.postponed = options.postponed ?? false;
    this.response = options.response;
  }

  /** A copy with some fields changed. */
  with(changes: PageErrorOptions & { message?: string }): PageError {
    const { code, message, cause, retryInMs, dropped, unsent, postponed, response } = this;
    return new PageError(code, changes.message ?? message, {
      cause,
      retryInMs,
      dropped,
      unsent,
      postponed,
      response,
      ...changes,
    });
  }
}

/** What is kept of a request, item or media file that failed for good. One line of `--failures`. */
export interface Failure {
  kind: 'page' | 'item' | 'media' | 'input';
  url: string;
  code: string;
  message: string;
  /** The page that linked to it. */
  referrer?: string | undefined;
  status?: number | undefined;
  /** The item's field that was wrong. */
  field?: string | undefined;
}

/**
 * The error for a wrong option, spider or composition. The command exits with 2 for one that comes before the crawl.
 *
 * @example
 * if (options.url === undefined) throw usageError('webhook() needs a "url".');
 */
export function usageError(message: string, options?: ErrorOptions): CrawlError {
  return new CrawlError('usage', message, options);
}

export function usedUp(stream: string): CrawlError {
  return usageError(`${stream} has ended, or is in use elsewhere. A stream serves once: make a new one for each use.`);
}

/**
 * The message of anything that was thrown.
 *
 * @example
 * try { toJson(row.item); } catch (error) { refused.push({ row, message: messageOf(error) }); }
 */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** `error` itself if it is a PageError, else one with `code` that wraps it. */
export function toPageError(error: unknown, code: string): PageError {
  return error instanceof PageError ? error : new PageError(code, messageOf(error), { cause: error });
}

/**
 * Removes `user:password@` from every URL in `text`.
 *
 * @example
 * hideCredentials('redis://ann:secret@localhost/blog'); // 'redis://localhost/blog'
 */
export function hideCredentials(text: string): string {
  return text.includes('@') ? text.replaceAll(/(:\/\/)(?:[^\s/?#]*|[^\s/:@]*:(?!\d+[/?#])[^\s@]*)@/g, '$1') : text;
}
