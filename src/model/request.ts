import type { Json } from './json.js';

/** Header names are in lower case. */
export type RequestHeaders = Readonly<Record<string, string>>;

/** How a request came about. Scope, robots.txt and the counts treat each kind in its own way. */
export type RequestSource = 'start' | 'rule' | 'follow' | 'sitemap' | 'setup' | 'media' | 'robots' | 'round';

export interface RenderOptions {
  /** A CSS selector to wait for. Without one, the page is read once it has settled. */
  waitFor?: string;
  /** The name of one of `browser.actions`, to run before the page is read. */
  action?: string;
  /** The most times to scroll to the end for more content. Default 20, or 0 with `waitFor`. */
  scrolls?: number;
}

/** `'auto'` renders only pages that are empty without their scripts. */
export type RenderSetting = boolean | 'auto' | RenderOptions;

export type ReferrerPolicy =
  | 'no-referrer'
  | 'same-origin'
  | 'strict-origin'
  | 'strict-origin-when-cross-origin'
  | 'origin'
  | 'origin-when-cross-origin'
  | 'no-referrer-when-downgrade'
  | 'unsafe-url';

/** Everything that a request consists of. All but `url` have defaults. */
export interface RequestFields {
  /** Absolute, as the URL standard serialises it, without a fragment. */
  url: string;
  /** The fragment, if it names a page of an app: `#/orders`. Only rendering uses it. */
  route?: string | undefined;
  /** In upper case. */
  method?: string | undefined;
  headers?: RequestHeaders | undefined;
  body?: Uint8Array | undefined;
  callback?: string | undefined;
  errback?: string | undefined;
  data?: Json | undefined;
  priority?: number | undefined;
  /** `false` fetches the URL even if it was seen before. */
  dedupe?: boolean | undefined;
  /** Statuses besides 2xx that reach the callback. They are not retried, and a 3xx among them is not followed. */
  acceptStatus?: readonly number[] | undefined;
  /** A proxy URL for this request alone; `false` connects directly. */
  proxy?: string | false | undefined;
  render?: RenderSetting | undefined;
  /** The name of the cookie jar; `false` sends and keeps no cookies. */
  jar?: string | false | undefined;
  /** Overrides the crawl's `retries`. A POST is retried only when this is given. */
  retries?: number | undefined;
  source?: RequestSource | undefined;
  /** Whether the spider's rules take links from this page. */
  followRules?: boolean | undefined;
  /** Links between a start page and this one. */
  depth?: number | undefined;
  /** The URL of the page that made this request. */
  referrer?: string | undefined;
  /** How much of `referrer` may be sent, if that page did not leave it to the default. */
  referrerPolicy?: ReferrerPolicy | undefined;
  /** How many earlier tries have failed. */
  attempt?: number | undefined;
  /** Overrides the crawl's `maxBodyBytes`. */
  maxBodyBytes?: number | undefined;
  /** Streams a 2xx body to this path instead of keeping it in memory. */
  saveTo?: string | undefined;
  /** With `saveTo`, `timeoutMs` limits each pause, as a file may be huge. `true` limits the whole download instead. */
  timeWhole?: boolean | undefined;
  /** A shorter limit than `timeoutMs` for the answer to begin. */
  firstByteMs?: number | undefined;
}

const NO_HEADERS: RequestHeaders = Object.freeze({});

/**
 * One thing to fetch. It is immutable, and holds only names and JSON, so that every store can keep it.
 * Make one with `request()` or `page.follow()`.
 *
 * @example
 * const sign: Middleware = (request, next) => next(request.withHeader('x-key', key));
 */
export class Request<Name = string | undefined, Data = unknown, Errback = string | undefined> {
  readonly url: string;
  readonly route: string | undefined;
  readonly method: string;
  readonly headers: RequestHeaders;
  readonly body: Uint8Array | undefined;
  readonly callback: Name;
  readonly errback: Errback;
  readonly data: Data;
  readonly priority: number;
  readonly dedupe: boolean;
  readonly acceptStatus: readonly number[] | undefined;
  readonly proxy: string | false | undefined;
  readonly render: RenderSetting | undefined;
  readonly jar: string | false | undefined;
  readonly retries: number | undefined;
  readonly source: RequestSource;
  readonly followRules: boolean;
  readonly depth: number;
  readonly referrer: string | undefined;
  readonly referrerPolicy: ReferrerPolicy | undefined;
  readonly attempt: number;
  readonly maxBodyBytes: number | undefined;
  readonly saveTo: string | undefined;
  readonly timeWhole: boolean | undefined;
  readonly firstByteMs: number | undefined;

  constructor(fields: RequestFields) {
    this.url = fields.url;
    this.route = fields.route;
    this.method = fields.method ?? 'GET';
    this.headers = fields.headers ?? NO_HEADERS;
    this.body = fields.body;
    this.callback = fields.callback as Name;
    this.errback = fields.errback as Errback;
    this.data = fields.data as Data;
    this.priority = fields.priority ?? 0;
    this.dedupe = fields.dedupe ?? true;
    this.acceptStatus = fields.acceptStatus;
    this.proxy = fields.proxy;
    this.render = fields.render;
    this.jar = fields.jar;
    this.retries = fields.retries;
    this.source = fields.source ?? 'follow';
    this.followRules = fields.followRules ?? false;
    this.depth = fields.depth ?? 0;
    this.referrer = fields.referrer;
    this.referrerPolicy = fields.referrerPolicy;
    this.attempt = fields.attempt ?? 0;
    this.maxBodyBytes = fields.maxBodyBytes;
    this.saveTo = fields.saveTo;
    this.timeWhole = fields.timeWhole;
    this.firstByteMs = fields.firstByteMs;
  }

  /** A copy with some fields changed. */
  with(changes: Partial<RequestFields>): Request {
    return Object.assign(new Request(this as RequestFields), changes);
  }

  /** A copy with one header set. */
  withHeader(name: string, value: string): Request {
    return this.with({ headers: { ...this.headers, [name.toLowerCase()]: value } });
  }
}
