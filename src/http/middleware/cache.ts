import type { IncomingHttpHeaders } from 'node:http';
import CachePolicy from 'http-cache-semantics';
import { messageOf } from '../../model/errors.js';
import type { CacheOptions } from '../../model/fetch-options.js';
import type { Middleware, Next } from '../../model/middleware.js';
import type { Request } from '../../model/request.js';
import { Response, type ResponseHeaders } from '../../model/response.js';
import { escapeBytes } from '../../url/escape-bytes.js';
import { fingerprint, idOf } from '../../url/fingerprint.js';
import { originOf } from '../../url/parts.js';
import { type Cached, CacheFolder } from '../cache-folder.js';
import type { FetchContext } from '../context.js';
import { parseHttpDate } from '../header-text.js';
import { isPassingStatus } from './retries.js';

const SAFE_METHOD = /^(?:GET|HEAD|OPTIONS|TRACE)$/;

/** Answers from a folder: with whatever it has (`replay`), or by the rules of RFC 9111 (`revalidate`). */
export function cache({ dir, policy = 'replay' }: CacheOptions, context: FetchContext): Middleware {
  const folder = CacheFolder.open(dir);
  let hasWarned = false;

  /** A full disk costs the cache, not the page. */
  function keep(id: string, cached: Cached | undefined): void {
    try {
      folder.write(id, cached);
    } catch (error) {
      if (!hasWarned) context.log.warn(`cannot write to the cache in ${dir}: ${messageOf(error)}`);
      hasWarned = true;
    }
  }

  async function replay(request: Request, next: Next, id: string): Promise<Response> {
    const cached = mustAsk(request) ? undefined : folder.read(id);
    context.count(cached ? 'cache/hits' : 'cache/misses');
    if (cached) return toResponse(request, cached);
    const response = await next(request);
    if (isKeepable(response)) keep(id, toCached(request, response));
    return response;
  }

  async function revalidate(request: Request, next: Next, id: string): Promise<Response> {
    const found = request.attempt > 0 ? undefined : folder.read(id);
    const cached = found && found.variant === variantOf(request, found.headers) ? found : undefined;
    if (cached && !mustAsk(request) && isFresh(request, cached)) {
      context.count('cache/hits');
      return toResponse(request, cached);
    }
    const answer = await next(cached ? conditional(request, cached.headers) : request);
    const isConfirmed = cached !== undefined && answer.status === 304;
    const response = isConfirmed ? confirmed(cached, answer) : answer;
    context.count(isConfirmed ? 'cache/revalidated' : 'cache/misses');
    if (!isKeepable(response)) return response;
    // Cookies were meant for the moment that they were sent: set again later, they would undo a newer session.
    const { 'set-cookie': _cookies, ...headers } = response.headers;
    const entry = { ...toCached(request, response), headers };
    keep(id, policyOf(request, entry).storable() ? entry : undefined);
    return response;
  }

  /** A request that changes something outdates its URL, and the one that it leads to (RFC 9111 §4.4). */
  async function invalidate(request: Request, next: Next): Promise<Response> {
    const response = await next(request);
    if (response.status >= 400) return response;
    for (const target of ['', response.headers.location, response.headers['content-location']]) {
      const url = target === undefined ? null : URL.parse(escapeBytes(target), request.url);
      if (url?.origin === originOf(request.url))
        keep(entryId(request.with({ url: url.href, method: 'GET', body: undefined })), undefined);
    }
    return response;
  }

  return (request, next) => {
    const { saveTo, headers, method } = request;
    if (policy === 'revalidate' && !SAFE_METHOD.test(method)) return invalidate(request, next);
    const isPartial = 'range' in headers || 'if-none-match' in headers || 'if-modified-since' in headers;
    if (saveTo !== undefined || isPartial || (policy === 'revalidate' && method !== 'GET')) return next(request);
    const id = entryId(request);
    return policy === 'replay' ? replay(request, next, id) : revalidate(request, next, id);
  };
}

function entryId(request: Request): string {
  return idOf(`${fingerprint(request).key} ${request.jar ?? ''}`);
}

/** A retry wants another answer than the last, which may be the one in the cache. */
function mustAsk({ attempt, headers }: Request): boolean {
  return attempt > 0 || headers['cache-control']?.includes('no-cache') === true;
}

function isKeepable({ status }: Response): boolean {
  return status !== 304 && !isPassingStatus(status);
}

function variantOf(request: Request, { vary = '' }: ResponseHeaders): string {
  const names = vary.toLowerCase().match(/[^\s,]+/g) ?? [];
  return idOf(JSON.stringify(names.map((name) => request.headers[name])));
}

/** Freshness is never guessed from `Last-Modified`: a recrawl exists to find what has changed. */
function policyOf({ headers }: Request, cached: Cached): CachePolicy {
  const { 'cache-control': directives, expires, vary } = cached.headers;
  // The library knows directives only in lower case and `*` only alone, and takes `Expires: 3600` for a year.
  const tidy = {
    ...cached.headers,
    ...(directives && { 'cache-control': directives.toLowerCase() }),
    ...(expires && { expires: new Date(parseHttpDate(expires) || 0).toUTCString() }),
    ...(vary?.includes('*') && { vary: '*' }),
  };
  const response = { status: cached.status, headers: tidy as IncomingHttpHeaders };
  return new CachePolicy({ headers }, response, { shared: false, cacheHeuristic: 0 });
}

function isFresh(request: Request, cached: Cached): boolean {
  const policy = policyOf(request, cached);
  // An answer may have aged in another cache that left no `Age` (RFC 9111 §4.2.3).
  const apparentAge = (cached.fetchedAt - parseHttpDate(cached.headers.date)) / 1000 || 0;
  return Math.max(policy.age(), apparentAge) + (Date.now() - cached.fetchedAt) / 1000 < policy.maxAge();
}

function conditional(request: Request, { etag, 'last-modified': date }: ResponseHeaders): Request {
  const validators = { ...(etag && { 'if-none-match': etag }), ...(date && { 'if-modified-since': date }) };
  return request.with({ headers: { ...request.headers, ...validators } });
}

/** The cached response with the headers of the 304 that confirmed it, but for those that describe a body. */
function confirmed({ status, headers, body }: Cached, answer: Response): Response {
  const news = Object.entries(answer.headers).filter(([name]) => !name.startsWith('content-'));
  const { age: _age, ...lasting } = headers;
  return answer.with({ status, body, headers: { ...lasting, ...Object.fromEntries(news) } });
}

function toCached(request: Request, { url, status, headers, fetchedAt, body }: Response): Cached {
  return { url, status, headers, fetchedAt: fetchedAt.getTime(), variant: variantOf(request, headers), body };
}

function toResponse(request: Request, { status, headers, body, fetchedAt }: Cached): Response {
  return new Response({ request, status, headers, body, fetchedAt: new Date(fetchedAt) });
}
