import { messageOf, PageError } from '../../model/errors.js';
import type { CacheOptions, FetchSettings } from '../../model/fetch-options.js';
import type { Middleware, Next } from '../../model/middleware.js';
import type { Request } from '../../model/request.js';
import { Response } from '../../model/response.js';
import { escapeBytes } from '../../url/escape-bytes.js';
import { fingerprint, idOf } from '../../url/fingerprint.js';
import { originOf } from '../../url/parts.js';
import { type Cached, CacheFolder } from '../cache/folder.js';
import { conditional, confirmed, hasLifetime, isFresh, isStorable, variantOf } from '../cache/freshness.js';
import { Users } from '../cache/users.js';
import type { FetchContext } from '../context.js';
import { isCredential } from '../credentials.js';
import { isPassingStatus } from './retries.js';

const SAFE_METHOD = /^(?:GET|HEAD|OPTIONS|TRACE)$/;
/** The headers that decide how an entry is used next time. */
const RULING_HEADERS = ['etag', 'last-modified', 'cache-control', 'vary'];

/**
 * Answers from a folder: with whatever it has (`replay`), with that and never the network (`offline`), or by the rules
 * of RFC 9111 (`revalidate`).
 */
export function cache(
  { dir, policy = 'replay' }: CacheOptions,
  settings: FetchSettings,
  context: FetchContext,
): Middleware {
  const folder = CacheFolder.open(dir);
  const users = new Users(context.metadata, settings.clientCertificate?.cert);
  let hasWarned = false;

  function idFor(request: Request): string {
    const user = users.of(request);
    return idOf(`${fingerprint(request).key} ${request.jar ?? ''}${user && ` ${user}`}`);
  }

  function find(request: Request, id: string): Cached | undefined {
    const cached = folder.read(id);
    return cached === undefined || cached.isByUser || !mayBeAnothers(request, cached) ? cached : undefined;
  }

  /** A full disk costs the cache, not the page. */
  function keep(id: string, cached: Cached | undefined, sameBodyAs?: Cached): void {
    try {
      if (cached && sameBodyAs) folder.renew(id, sameBodyAs, cached);
      else folder.write(id, cached);
    } catch (error) {
      if (!hasWarned) context.log.warn(`cannot write to the cache in ${dir}: ${messageOf(error)}`);
      hasWarned = true;
    }
  }

  async function offline(request: Request): Promise<Response> {
    const cached = passesBy(request) ? undefined : find(request, idFor(request));
    context.count(cached ? 'cache/hits' : 'cache/misses');
    if (cached) return toResponse(request, cached);
    // It only limits what is sent, and nothing is.
    if (request.source === 'robots') return new Response({ request, status: 404 });
    throw new PageError('cache-miss', `the cache in ${dir} does not have it, and its policy is offline`, {
      unsent: true,
    });
  }

  async function replay(request: Request, next: Next): Promise<Response> {
    if (passesBy(request)) return next(request);
    const id = idFor(request);
    const cached = mustAsk(request) ? undefined : find(request, id);
    context.count(cached ? 'cache/hits' : 'cache/misses');
    if (cached) return toResponse(request, cached);
    const response = await next(request);
    if (isKeepable(response)) keep(id, toCached(request, response));
    return response;
  }

  async function revalidate(request: Request, next: Next): Promise<Response> {
    if (!SAFE_METHOD.test(request.method)) return invalidate(request, next);
    if (request.method !== 'GET' || passesBy(request)) return next(request);
    const id = idFor(request);
    const found = request.attempt > 0 ? undefined : find(request, id);
    const cached = found && found.variant === variantOf(request, found.headers) ? found : undefined;
    if (cached && !mustAsk(request) && isFresh(request, cached)) {
      context.count('cache/hits');
      return toResponse(request, cached);
    }
    const answer = await next(cached ? conditional(request, cached.headers) : request);
    const isConfirmed = cached !== undefined && answer.status === 304;
    const response = isConfirmed ? confirmed(cached, answer) : answer;
    context.count(isConfirmed ? 'cache/revalidated' : 'cache/misses');
    if (!isKeepable(response) || (isConfirmed && changesNothing(cached, response))) return response;
    // Cookies were meant for the moment that they were sent: set again later, they would undo a newer session.
    const { 'set-cookie': _cookies, ...headers } = response.headers;
    const entry = { ...toCached(request, response), headers };
    keep(id, isStorable(request, entry) ? entry : undefined, isConfirmed ? cached : undefined);
    return response;
  }

  /** A request that changes something outdates its URL, and the one that it leads to (RFC 9111 §4.4). */
  async function invalidate(request: Request, next: Next): Promise<Response> {
    const response = await next(request);
    if (response.status >= 400) return response;
    for (const target of ['', response.headers.location, response.headers['content-location']]) {
      const url = target === undefined ? null : URL.parse(escapeBytes(target), request.url);
      if (url?.origin === originOf(request.url))
        keep(idFor(request.with({ url: url.href, method: 'GET', body: undefined })), undefined);
    }
    return response;
  }

  const answer: Middleware = { replay, revalidate, offline }[policy];
  return async (request, next) => {
    const response = await answer(request, next);
    users.observe(request, response);
    return response;
  };
}

/** A body that goes to a file, or a part of one, is no entry. */
function passesBy({ saveTo, headers }: Request): boolean {
  return saveTo !== undefined || 'range' in headers || 'if-none-match' in headers || 'if-modified-since' in headers;
}

/** A retry wants another answer than the last, which may be the one in the cache. */
function mustAsk({ attempt, headers }: Request): boolean {
  return attempt > 0 || headers['cache-control']?.includes('no-cache') === true;
}

/** An entry that does not record its user counts as nobody's, unless its headers suggest that it was somebody's. */
function mayBeAnothers(request: Request, { headers, variant }: Cached): boolean {
  if (/\bprivate\b/i.test(headers['cache-control'] ?? '')) return true;
  return isCredential(headers.vary?.toLowerCase() ?? '') && variant !== variantOf(request, headers);
}

function isKeepable({ status }: Response): boolean {
  return status !== 304 && !isPassingStatus(status);
}

/** An entry that is revalidated at every use gains nothing from a new date. */
function changesNothing(cached: Cached, { headers }: Response): boolean {
  return !hasLifetime(headers) && RULING_HEADERS.every((name) => headers[name] === cached.headers[name]);
}

function toCached(request: Request, { url, status, headers, fetchedAt, body }: Response): Cached {
  const variant = variantOf(request, headers);
  return { url, status, headers, fetchedAt: fetchedAt.getTime(), variant, isByUser: true, body };
}

function toResponse(request: Request, { status, headers, body, fetchedAt }: Cached): Response {
  return new Response({ request, status, headers, body, fetchedAt: new Date(fetchedAt) });
}
