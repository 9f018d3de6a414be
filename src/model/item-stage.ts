import type { Failure } from './errors.js';
import type { Logger } from './logger.js';
import type { RequestFields } from './request.js';
import type { Response } from './response.js';
import type { Item } from './sink.js';
import type { State } from './state.js';

/** What an item stage can ask of the crawl, for one item. */
export interface ItemContext {
  /** The page that the item came from, if it came from one. */
  readonly url: string | undefined;
  /** Makes a link from that page absolute, as the page's own links are. `undefined` if it is no URL. */
  resolve(href: string): string | undefined;
  /**
   * Fetches an HTTP URL through the crawl's middleware, guards and per-host limits, with the page as its referrer.
   * Rejects with a `PageError` if the last try fails or is not 2xx.
   */
  download(
    url: string,
    options?: Pick<RequestFields, 'headers' | 'maxBodyBytes' | 'saveTo' | 'timeWhole'>,
  ): Promise<Response>;
  /** True only for the first item of the job that claims `key`. A replay after a crash gets the same answer. */
  claim(key: string): Promise<boolean>;
  /** Gives a short ASCII `key` this value for the whole job, unless it has one. Resolves to the value that it now has. */
  remember(key: string, value: string): Promise<string>;
  /**
   * Reports a failure, and keeps the page for `retryFailed`. It does not drop the item. A `repeated` failure was
   * reported for another page already, so it is not reported or counted again.
   */
  fail(failure: Failure, options?: { repeated?: boolean }): void;
  /** Whether a job relies on this stage: what it writes for an item must be on disk before it returns the item. */
  readonly durable: boolean;
  /** The same as `page.state`: what is written here is committed with the item's page. */
  readonly state: State;
  /** Adds to a counter in `stats.counts`. */
  count(name: string, amount?: number): void;
  readonly log: Logger;
  readonly signal: AbortSignal;
}

export class Dropped {
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}

/**
 * What an item function returns to leave an item out. `reason` is what it is counted under.
 *
 * @example
 * eachItem((book) => (book.price > 0 ? book : drop('no-price')));
 */
export function drop(reason: string): Dropped {
  return new Dropped(reason);
}

/** An item, several items, `true` to keep the item as it is; `drop(reason)`, `false` or nothing to leave it out. */
export type ItemResult<Out> = Out | Iterable<Out> | AsyncIterable<Out> | Dropped | boolean | null | undefined | void;

/** The simplest item stage. It gets one item at a time, and may be async or a generator. */
export type ItemFunction<In = Item, Out = object> = (
  item: In,
  context: ItemContext,
) => ItemResult<Out> | Promise<ItemResult<Out>>;

/** An item function with a life cycle. A throw from any of its hooks ends the crawl. */
export interface ItemProcessor<In = Item, Out = object> {
  /** Shown in messages, and the reason for items that it drops without one. */
  readonly name?: string | undefined;
  /** Items at once. The default, 1, keeps their order. */
  readonly concurrency?: number | undefined;
  /**
   * Called before the first page is fetched. `ordinal` counts the crawl's earlier stages of the same name. It is the
   * same after a resume, so it can keep their claims apart.
   */
  open?(stage: { readonly ordinal: number }): Promise<void> | void;
  process: ItemFunction<In, Out>;
  /** Called once if `open` succeeded, however the crawl ends. */
  close?(): Promise<void> | void;
}
