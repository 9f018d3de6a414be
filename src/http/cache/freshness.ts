// What RFC 9111 says of a private cache.
import type { IncomingHttpHeaders } from 'node:http';
import CachePolicy from 'http-cache-semantics';
import type { Request } from '../../model/request.js';
import type { Response, ResponseHeaders } from '../../model/response.js';
import { idOf } from '../../url/fingerprint.js';
import { parseHttpDate } from '../header-text.js';
import type { Cached } from './folder.js';

const NO_VARIANT = idOf('[]');
const LIFETIME = /max-?age\s*=\s*"?0*[1-9]/i;

/** A hash of the request headers that a response says it varies by. */
export function variantOf(request: Request, { vary }: ResponseHeaders): string {
  const names = vary?.toLowerCase().match(/[^\s,]+/g);
  return names ? idOf(JSON.stringify(names.map((name) => request.headers[name]))) : NO_VARIANT;
}

/** Whether a response may ever be used without asking. That is never guessed: a recrawl exists to find changes. */
export function hasLifetime(headers: ResponseHeaders): boolean {
  return headers.expires !== undefined || LIFETIME.test(headers['cache-control'] ?? '');
}

export function isStorable(request: Request, cached: Cached): boolean {
  return policyOf(request, cached).storable();
}

export function isFresh(request: Request, cached: Cached): boolean {
  if (!hasLifetime(cached.headers)) return false;
  const policy = policyOf(request, cached);
  // An answer may have aged in another cache that left no `Age` (§4.2.3).
  const apparentAge = (cached.fetchedAt - parseHttpDate(cached.headers.date)) / 1000 || 0;
  return Math.max(policy.age(), apparentAge) + (Date.now() - cached.fetchedAt) / 1000 < policy.maxAge();
}

export function conditional(request: Request, { etag, 'last-modified': date }: ResponseHeaders): Request {
  const headers = { ...request.headers };
  if (etag) headers['if-none-match'] = etag;
  if (date) headers['if-modified-since'] = date;
  return request.with({ headers });
}

/** The cached response with the headers of the 304 that confirmed it, but for those that describe a body. */
export function confirmed({ status, headers: old, body }: Cached, answer: Response): Response {
  const { age: _age, ...headers } = old as Record<string, string | undefined>;
  for (const name in answer.headers) if (!name.startsWith('content-')) headers[name] = answer.headers[name];
  return answer.with({ status, body, headers });
}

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
