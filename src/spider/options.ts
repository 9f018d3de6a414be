import type { Transform, Writable } from 'node:stream';
import { checkedEncoding } from '../document/content.js';
import type { Failure } from '../model/errors.js';
import { FETCH_CHECKS, FETCH_DEFAULTS, type FetchOptions } from '../model/fetch-options.js';
import type { ItemFunction, ItemProcessor } from '../model/item-stage.js';
import { type Key, keyCheck } from '../model/key.js';
import type { Logger } from '../model/logger.js';
import { metricsAddress } from '../model/metrics-address.js';
import type { Middleware } from '../model/middleware.js';
import { type Check, type Checks, checkOptions, is } from '../model/options.js';
import type { Request } from '../model/request.js';
import type { Response } from '../model/response.js';
import type { Item } from '../model/sink.js';
import type { State } from '../model/state.js';
import type { Stats } from '../model/stats.js';
import type { SeenKind, SeenOptions } from '../model/store.js';
import { SEEN_KIND } from '../seen/create.js';
import { type Layered, type LayeredOptions, layerOptions, type SharedStage } from './layers.js';
import { type Trap, TRAPS } from '../traps/guards.js';
import type { SpiderArgs } from './page.js';

/** A running crawl, as its listeners see it. */
export interface CrawlHandle {
  /** Whether the crawl goes on with a job that had made progress before. */
  readonly resumed: boolean;
  /** The state as the pages so far have left it. */
  readonly state: State;
  stats(): Stats;
  /** Finishes what is in flight and ends the crawl with this reason. A job stays resumable. */
  stop(reason: string): void;
  /** Queues more start URLs or requests. */
  add(...targets: readonly (string | URL | Request)[]): void;
  /** Counts and reports a failure that happened outside the crawl. */
  fail(failure: Failure): void;
  /** How many unsettled pages each stage holds, with the URLs of the first few. */
  stages(): { name: string; pages: number; urls: string[] }[];
}

/** What a crawl tells. `start`, `idle` and `end` are waited for; a listener that throws ends the crawl. */
export interface Listeners<T = Item> {
  start?(crawl: CrawlHandle): unknown;
  /** A page is about to be fetched. */
  request?(request: Request): unknown;
  response?(response: Response): unknown;
  /** An item has been delivered. */
  item?(item: T, url: string | undefined): unknown;
  drop?(drop: { kind: 'request' | 'item'; url: string | undefined; reason: string }): unknown;
  failure?(failure: Failure): unknown;
  /** Nothing is left to fetch. The crawl ends unless this adds a request that is new. */
  idle?(crawl: CrawlHandle): unknown;
  end?(stats: Stats): unknown;
}

/** Anything that `eachItem` takes, or a stage that it made. */
export type ItemStep<T = Item> =
  | ItemFunction<T>
  | ItemProcessor<T>
  | Transform
  | NodeJS.ReadWriteStream
  | { perPage(): Transform };

/** A sink, any Writable, an item stage alone, or item steps followed by one of those. */
export type Branch<T = Item> =
  | Writable
  | NodeJS.WritableStream
  | readonly (ItemStep<T> | Writable | NodeJS.WritableStream)[];

/** What a crawl's result must be like. */
export interface Expect {
  /** The largest share of the pages, of the items and of the media files that may fail. Default 0.1; 1 allows any. */
  failedShare?: number;
  /** For each field, the least share of the items in which it is not empty. */
  filled?: Readonly<Record<string, number>>;
}

/** How the rounds of a recrawl tell what has changed. */
export interface RecrawlOptions {
  /** What tells one item from another. Default `url`. */
  key?: Key;
  /** Fields whose changes do not count. A dot leads into nested objects. */
  ignore?: readonly string[];
  /** Stands for the spider's code: change it with that code. Without it, every round runs every callback. */
  version?: string | number;
  /** A round that would remove more than this share of the items removes none, and is an error. Default 0.5. */
  maxRemovedShare?: number;
  /** How long a page is skipped on the strength of its sitemap's `lastmod`. Default 7 days. */
  maxAgeMs?: number;
  /** Gives only new items, and never asks again for a page that gave exactly one. */
  additionsOnly?: boolean;
}

/** What `run()` and `crawl()` take, and what a spider's `settings` and the config hold. */
export interface CrawlOptions<T = Item> extends Omit<FetchOptions, 'middleware'> {
  /** Breadth first (the default) or depth first. `priority` comes first in both. */
  order?: 'bfs' | 'dfs';
  /** Start pages have depth 0. */
  maxDepth?: number;
  maxPages?: number;
  maxItems?: number;
  /** After this long, the pages in flight are finished and the crawl ends. Each run of a job has this time anew. */
  maxTimeMs?: number;
  /** A crawl that finishes with fewer items is an error. */
  minItems?: number;
  /** What the result must be like. A crawl that misses this is an error, and what it stored stays. */
  expect?: Expect;
  allowedDomains?: readonly string[];
  /** Query parameters to take out of every URL, such as `utm_*` or `sessionid`. */
  stripParams?: readonly string[];
  /** Turns off the guards against these traps, or with `true` all. */
  allowTraps?: boolean | readonly Trap[];
  /** A folder, or `redis://host:port/name`, that keeps the crawl's state so that it can be resumed. It may have `{spider}` in it. */
  job?: string;
  /** Start a finished job anew. */
  again?: boolean;
  /** Give only the items that were added, changed or removed. On a finished job, it starts the next round. */
  recrawl?: boolean | RecrawlOptions;
  /** Queue the job's failed requests again. */
  retryFailed?: boolean;
  seen?: SeenKind | SeenOptions;
  /** Worker threads that parse. The default goes by the cores at hand; 0 parses on the main thread. */
  threads?: number;
  /**
   * Runs rules and callbacks in those threads: the URL of the module whose default export is the spider. If they keep
   * no state, `{ module, stateless: true }` lets the main thread take pages too, and a short crawl starts no thread.
   */
  parallel?: string | URL | { module: string | URL; stateless?: boolean };
  /** A callback that takes longer fails its page. Default 5 minutes, and 30 s for one that blocks its page thread. */
  callbackTimeoutMs?: number;
  /** The budget for the pages in flight: their bodies, trees, items and links. Default 32 MiB. */
  maxMemoryBytes?: number;
  /** Overrides the charset that pages declare. */
  encoding?: string;
  /** What a file sink does with a file that has content. Default `refuse`. */
  existing?: 'refuse' | 'append' | 'overwrite';
  /** They come after those of the config. A function is given those, and returns the whole list. */
  itemStages?: Layered<ItemStep<T>, SharedStage>;
  /** Around each download, the first outermost. It adds up as `itemStages` does. */
  middleware?: Layered<Middleware>;
  sinks?: readonly Branch<T>[];
  /** The spider's arguments: `page.args`, and what its `startUrls` function gets. */
  args?: SpiderArgs;
  on?: Listeners<T>;
  /** Serves Prometheus metrics at `/metrics`: a port on 127.0.0.1, or `host:port`. Crawls in one process may share it. */
  metrics?: number | string;
  /** Tears the crawl down at once. */
  signal?: AbortSignal;
  logger?: Logger;
}

const DEFAULTS = {
  ...FETCH_DEFAULTS,
  order: 'bfs' as 'bfs' | 'dfs',
  maxDepth: Infinity,
  maxPages: Infinity,
  maxItems: Infinity,
  minItems: 0,
  maxMemoryBytes: 32 * 2 ** 20,
  existing: 'refuse' as 'refuse' | 'append' | 'overwrite',
  args: {} as SpiderArgs,
} satisfies CrawlOptions;

/** Crawl options with their defaults filled in. */
export type Settings = LayeredOptions & Required<Pick<LayeredOptions, keyof typeof DEFAULTS>>;

const streamOrStep: Check = is.either(is.object, is.function);
const hasMethods = (...names: string[]): Check => ({
  wanted: `an object with ${names.join(', ')}`,
  accepts: (value) => names.every((name) => typeof (Object(value) as Record<string, unknown>)[name] === 'function'),
});

const MODULE: Check = {
  wanted: "the URL of the spider's module, such as import.meta.url",
  accepts: (value) => (typeof value === 'string' || value instanceof URL) && URL.canParse(String(value)),
};
const SHARE: Check = {
  wanted: 'a share from 0 to 1',
  accepts: (value) => is.number(0).accepts(value) && Number(value) <= 1,
};

const EXPECT_CHECKS: Checks<Expect> = {
  failedShare: SHARE,
  filled: {
    wanted: 'an object with a share from 0 to 1 for each field',
    accepts: (value) => is.object.accepts(value) && is.listOf(SHARE).accepts(Object.values(value as object)),
  },
};

const RECRAWL_CHECKS: Checks<RecrawlOptions> = {
  key: { ...keyCheck, accepts: (value) => keyCheck.accepts(value) && [value].flat().length > 0 },
  ignore: is.listOf(is.string),
  version: is.either(is.string, is.number(0)),
  maxRemovedShare: SHARE,
  maxAgeMs: is.number(0),
  additionsOnly: is.boolean,
};

const CHECKS: Checks<CrawlOptions> = {
  ...FETCH_CHECKS,
  order: is.oneOf('bfs', 'dfs'),
  maxDepth: is.integer(0),
  maxPages: is.integer(1),
  maxItems: is.integer(1),
  maxTimeMs: is.number(1),
  minItems: is.integer(0),
  expect: is.object,
  allowedDomains: is.listOf(is.string),
  stripParams: is.listOf(is.string),
  allowTraps: is.either(is.boolean, is.listOf(is.oneOf(...TRAPS))),
  job: is.string,
  again: is.boolean,
  recrawl: is.either(is.boolean, is.object),
  retryFailed: is.boolean,
  seen: is.either(SEEN_KIND, is.object),
  threads: is.integer(0),
  parallel: is.either(MODULE, {
    wanted: '{ module, stateless }',
    accepts: (value) => MODULE.accepts(Object(value).module),
  }),
  callbackTimeoutMs: is.number(1),
  maxMemoryBytes: is.integer(1),
  encoding: is.string,
  existing: is.oneOf('refuse', 'append', 'overwrite'),
  itemStages: is.either(is.listOf(streamOrStep), is.function),
  middleware: is.either(is.listOf(is.function), is.function),
  sinks: is.listOf(is.either(is.object, is.listOf(streamOrStep))),
  args: is.object,
  on: is.object,
  metrics: { wanted: 'a port or host:port, such as 9090', accepts: (value) => metricsAddress(value) !== undefined },
  signal: is.instanceOf(AbortSignal),
  logger: hasMethods('debug', 'info', 'warn'),
};

const LISTENER_CHECKS: Checks<Listeners> = {
  start: is.function,
  request: is.function,
  response: is.function,
  item: is.function,
  drop: is.function,
  failure: is.function,
  idle: is.function,
  end: is.function,
};

export function checkCrawlOptions(options: CrawlOptions, owner: string): void {
  checkOptions(owner, options, CHECKS);
  checkedEncoding(options.encoding);
  checkOptions(`${owner}: "expect"`, options.expect ?? {}, EXPECT_CHECKS);
  if (typeof options.recrawl === 'object') checkOptions(`${owner}: "recrawl"`, options.recrawl, RECRAWL_CHECKS);
  checkOptions(`${owner}: "on"`, options.on ?? {}, LISTENER_CHECKS);
}

/** The layers, as `layerOptions` joins them, over the defaults. */
export function mergeOptions(...layers: readonly (CrawlOptions | undefined)[]): Settings {
  return layerOptions(DEFAULTS, ...layers) as Settings;
}
