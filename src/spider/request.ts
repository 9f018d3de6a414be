import type { FormFields } from '../document/form.js';
import { messageOf, usageError } from '../model/errors.js';
import { RENDER_CHECK } from '../model/fetch-options.js';
import { copyJson, describeKind } from '../model/json.js';
import { checkOptions, type Checks, is } from '../model/options.js';
import { type RenderSetting, Request, type RequestFields } from '../model/request.js';
import { isHttp } from '../url/parts.js';
import { splitRoute } from '../url/route.js';
import { forms } from './lazy-modules.js';
import type { JsonProblems, Refuse } from './types.js';

/** What `request()`, `follow()`, `followAll()` and `submit()` take. */
export interface RequestOptions<Name = string | undefined, Data = unknown, Errback = string | undefined> {
  /** The name of the callback that gets the page. The default is `parse`. */
  callback?: Name;
  /** The name of the callback that gets the page if it fails for good. */
  errback?: Errback;
  /** JSON that the callback finds in `page.data`. */
  data?: Data & NoInfer<Refuse<JsonProblems<Data>>>;
  /** The default is GET, or POST when there is a body. */
  method?: string;
  headers?: Readonly<Record<string, string>>;
  body?: string | Uint8Array;
  /** A body to send as JSON. */
  json?: unknown;
  /** Fields to send URL-encoded: as the body, or with `method: 'GET'` as the query. */
  form?: FormFields;
  /** Higher goes first. Default 0. */
  priority?: number;
  /** `false` fetches the URL even if it was seen before. */
  dedupe?: boolean;
  /** Statuses besides 2xx that reach the callback. */
  acceptStatus?: number | readonly number[];
  proxy?: string | false;
  render?: RenderSetting;
  /** The name of the cookie jar; `false` sends and keeps no cookies. */
  jar?: string | false;
  /** Overrides the crawl's `retries`. A POST is retried only when this is given. */
  retries?: number;
}

/** A request whose type comes from its options alone, and not from the place where it is used. */
export type Made<Name, Data, Errback> = Request<NoInfer<Name>, NoInfer<Data>, NoInfer<Errback>>;

const CHECKS: Checks<RequestOptions> = {
  callback: is.string,
  errback: is.string,
  data: is.anything,
  method: is.string,
  headers: is.object,
  body: is.either(is.oneOf(''), is.string, is.instanceOf(Uint8Array)),
  json: is.anything,
  form: is.object,
  priority: is.integer(-Number.MAX_SAFE_INTEGER),
  dedupe: is.boolean,
  acceptStatus: is.oneOrMany(is.integer(100)),
  proxy: is.either(is.string, is.oneOf(false)),
  render: RENDER_CHECK,
  jar: is.either(is.string, is.oneOf(false)),
  retries: is.integer(0),
};

/**
 * Makes a request without a page: a start request, or one whose URL is not a link.
 *
 * @example
 * startUrls: [request('https://api.example/search', { json: { q: 'lamp' }, callback: 'results' })]
 */
export function request<
  const Name extends string | undefined = undefined,
  Data = undefined,
  const Errback extends string | undefined = undefined,
>(url: string | URL, options: RequestOptions<Name, Data, Errback> = {}): Made<Name, Data, Errback> {
  return new Request(fieldsOf(httpUrl(url), options, 'utf-8'));
}

/** A URL or a request, as a request. */
export function toRequest(target: unknown): Request {
  if (target instanceof Request) return target as Request;
  if (typeof target === 'string' || target instanceof URL) return new Request(splitRoute(httpUrl(target)));
  throw usageError(`A URL or a request() was expected, not ${describeKind(target)}.`);
}

function httpUrl(url: string | URL): string {
  const href = URL.parse(String(url))?.href;
  if (href !== undefined && isHttp(href)) return href;
  throw usageError(`"${String(url)}" is not a URL that starts with http:// or https://.`);
}

/** Checks `options` and turns them into a request's fields. A `form` is encoded in `encoding`. */
export function fieldsOf(full: string, options: RequestOptions, encoding: string): RequestFields {
  checkOptions('A request', options, CHECKS);
  const { json, form, acceptStatus, ...plain } = options;
  if ([options.body, json, form].filter((body) => body !== undefined).length > 1) {
    throw usageError('A request takes only one of "body", "json" and "form".');
  }
  const headers = headersOf(options);
  let body = typeof options.body === 'string' ? Buffer.from(options.body) : options.body;
  if (json !== undefined) {
    body = Buffer.from(JSON.stringify(json));
    headers['content-type'] ??= 'application/json';
  }
  const method = options.method?.toUpperCase() ?? (body === undefined && form === undefined ? 'GET' : 'POST');
  const { url, route } = splitRoute(full);
  let target = url;
  if (form !== undefined && method === 'GET') {
    target += (target.includes('?') ? '&' : '?') + Buffer.from(forms().encodeForm(form, encoding)).toString();
  } else if (form !== undefined) {
    body = forms().encodeForm(form, encoding);
    headers['content-type'] ??= 'application/x-www-form-urlencoded';
  }
  return {
    ...plain,
    url: target,
    route,
    method,
    headers,
    body,
    data: storable(options.data),
    acceptStatus: acceptStatus === undefined ? undefined : [acceptStatus].flat(),
  };
}

/** The headers by their lower-case names. A `Headers` or a `Map` has no fields to read, and would be sent as none. */
export function headersOf({ headers = {} }: Pick<RequestOptions, 'headers'>): Record<string, string> {
  if (Symbol.iterator in Object(headers)) {
    throw usageError(
      `A request's headers must be a plain object, not ${describeKind(headers)}: use Object.fromEntries().`,
    );
  }
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}

/** A copy of `data`, so that later changes to it reach no request. */
export function storable(data: unknown): RequestFields['data'] {
  try {
    return data === undefined ? undefined : copyJson(data, 'data');
  } catch (error) {
    throw usageError(`${messageOf(error)}. A request's data must be JSON, so that a job can store it.`, {
      cause: error,
    });
  }
}
