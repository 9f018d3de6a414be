import type { IncomingHttpHeaders } from 'node:http';
import CachePolicy from 'http-cache-semantics';
import { messageOf } from '../../model/errors.js';
import type { CacheOptions } from '../../model/fetch-options.js';
import type { Middleware, Next } from '../../model/middleware.js';
import type { Request } from '../../model/request.js';
import { Response, type ResponseHeaders } from '../../model/response.js';
import { fingerprint, idOf } from '../../url/fingerprint.js';
import { type Cached, CacheFolder } from '../cache-folder.js';
import type { FetchContext } from '../context.js';
import { isPassingStatus } from './retries.js';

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

  return (request, next) => {
    const { saveTo, headers, method, jar = '' } = request;
    const isPartial = 'range' in headers || 'if-none-match' in headers || 'if-modified-since' in headers;
    if (saveTo !== undefined || isPartial || (policy === 'revalidate' && method !== 'GET')) return next(request);
    const id = idOf(`${fingerprint(request).key} ${jar}`);
    return policy === 'replay' ? replay(request, next, id) : revalidate(request, next, id);
  };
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
  const response = { status: cached.status, headers: cached.headers as IncomingHttpHeaders };
  return new CachePolicy({ headers }, response, { shared: false, cacheHeuristic: 0 });
}

function isFresh(request: Request, cached: Cached): boolean {
  const policy = policyOf(request, cached);
  return policy.age() + (Date.now() - cached.fetchedAt) / 1000 < policy.maxAge();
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
