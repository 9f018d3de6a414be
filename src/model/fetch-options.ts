import type { Middleware } from './middleware.js';
import { type Check, type Checks, is } from './options.js';
import type { RenderSetting, Request } from './request.js';

/** The middleware that every crawl has, outermost first. */
export type BuiltInName = 'retries' | 'redirects' | 'robots' | 'headers' | 'referer' | 'cookies' | 'proxy' | 'cache';

/** One proxy URL, a list to take in turn, a function that chooses, or `false` to ignore the environment's. */
export type ProxySetting =
  | string
  | readonly string[]
  | ((request: Request) => string | undefined | Promise<string | undefined>)
  | false;

export interface CacheOptions {
  dir: string;
  /**
   * `replay` (the default) answers from the cache if it can, `offline` fails if not, and `revalidate` (a recrawl's
   * default) follows RFC 9111.
   */
  policy?: 'replay' | 'offline' | 'revalidate';
}

/** A certificate and its private key, as PEM text. */
export interface ClientCertificate {
  cert: string;
  key: string;
  passphrase?: string;
}

export interface BrowserOptions {
  /** The browser to start. The default is `CRAWLPIPE_BROWSER`, then a Chromium or Chrome on PATH. */
  executablePath?: string;
  /** Pages rendered at once. */
  tabs?: number;
  /** Resource types that pages may not load. The default is images, fonts and media. */
  block?: readonly string[];
  /** What a request's `render.action` can name. Each is given Playwright's `Page`. */
  actions?: Readonly<Record<string, (tab: never) => unknown>>;
}

/** The options that decide how a request is fetched. */
export interface FetchOptions {
  /** Downloads at once, over all hosts. Default 128. */
  concurrency?: number;
  /** Downloads at once from one host. Default 8. */
  perHost?: number;
  /** The least time between two requests to one host. Default 0. */
  delayMs?: number;
  /** Slow down for a host that struggles. Default true. */
  throttle?: boolean;
  /** Default true. */
  obeyRobots?: boolean;
  /** Further tries after a network error, 408, 429 or 5xx. Default 2. */
  retries?: number;
  /** How long a host that has worked is waited for when it stops answering. Default 5 minutes. */
  outageMs?: number;
  /** Leave out pages whose type is not text, such as videos, once they prove to be over 256 KiB. Default false. */
  textOnly?: boolean;
  /** For a whole download. Default 60,000. */
  timeoutMs?: number;
  /** After decompression. Default 64 MiB. */
  maxBodyBytes?: number;
  /** Default 20. */
  maxRedirects?: number;
  /** Reach loopback, private and link-local addresses for hosts that you did not name. Default false. */
  allowPrivate?: boolean;
  userAgent?: string;
  /** Sent with every request; those that carry credentials go only to the start hosts. */
  headers?: Readonly<Record<string, string>>;
  /** The hosts that get the crawl's credentials, with their subdomains, or `'*'` for every start host. */
  credentialsFor?: string | readonly string[];
  proxy?: ProxySetting;
  cache?: string | CacheOptions;
  /** Archive every request and response in this `.warc.gz` file, without your credentials. */
  warc?: string;
  /** Answer every request from this WARC file, and send nothing. */
  fromWarc?: string;
  /** Certificates in PEM form, trusted besides the usual ones. */
  ca?: string;
  /** Shown to the servers that ask for one, if they may have the crawl's credentials. */
  clientCertificate?: ClientCertificate;
  /** Accept any TLS certificate. Default false. */
  insecure?: boolean;
  /** Fetch pages through a browser, unless a request says otherwise; `'auto'` only where that is needed. Default false. */
  render?: RenderSetting;
  browser?: BrowserOptions;
  middleware?: readonly Middleware[];
  /** Replaces a built-in middleware, or with `false` leaves it out. */
  builtIns?: Readonly<Partial<Record<BuiltInName, Middleware | false>>>;
}

export const FETCH_DEFAULTS = {
  concurrency: 128,
  perHost: 8,
  delayMs: 0,
  throttle: true,
  obeyRobots: true,
  retries: 2,
  outageMs: 300_000,
  timeoutMs: 60_000,
  maxBodyBytes: 64 * 2 ** 20,
  maxRedirects: 20,
  allowPrivate: false,
  insecure: false,
} satisfies FetchOptions;

/** Fetch options with their defaults filled in. */
export type FetchSettings = FetchOptions & Required<Pick<FetchOptions, keyof typeof FETCH_DEFAULTS>>;

export const RENDER_CHECK: Check = is.either(is.boolean, is.oneOf('auto'), is.object);

export const FETCH_CHECKS: Checks<FetchOptions> = {
  concurrency: is.integer(1),
  perHost: is.integer(1),
  delayMs: is.number(0),
  throttle: is.boolean,
  obeyRobots: is.boolean,
  retries: is.integer(0),
  outageMs: is.number(0),
  textOnly: is.boolean,
  timeoutMs: is.number(1),
  maxBodyBytes: is.integer(1),
  maxRedirects: is.integer(0),
  allowPrivate: is.boolean,
  userAgent: is.string,
  headers: is.object,
  credentialsFor: is.oneOrMany(is.string),
  proxy: is.either(is.oneOrMany(is.string), is.function, is.oneOf(false)),
  cache: is.either(is.string, is.object),
  warc: is.string,
  fromWarc: is.string,
  ca: is.string,
  clientCertificate: is.object,
  insecure: is.boolean,
  render: RENDER_CHECK,
  browser: is.object,
  middleware: is.listOf(is.function),
  builtIns: is.object,
};
