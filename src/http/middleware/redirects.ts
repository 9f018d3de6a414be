import { htmlDocumentOf } from '../../document/of-response.js';
import { referrerPoliciesOf } from '../../document/referrer-policies.js';
import { PageError } from '../../model/errors.js';
import type { FetchSettings } from '../../model/fetch-options.js';
import type { Middleware, Next } from '../../model/middleware.js';
import type { Request, RequestFields } from '../../model/request.js';
import type { Response } from '../../model/response.js';
import { escapeBytes } from '../../url/escape-bytes.js';
import { isHttp, originOf } from '../../url/parts.js';
import { policyInHeaders, refererOf } from '../../url/referrer.js';
import { splitRoute } from '../../url/route.js';
import type { FetchContext } from '../context.js';
import { isCredential, withoutHeaders } from '../credentials.js';
import { PackedResponse, unpacked } from '../packed-response.js';

export const REDIRECT_STATUSES: ReadonlySet<number> = new Set([301, 302, 303, 307, 308]);
/** RFC 9309 §2.3.1.2: this many are followed for robots.txt, however low the crawl's limit. */
const MIN_ROBOTS_REDIRECTS = 5;

/** Follows redirects and immediate refreshes. Each hop passes through all the middleware after this one. */
export function redirects({ maxRedirects, timeoutMs }: FetchSettings, context: FetchContext): Middleware {
  const refreshOf = (request: Request, response: Response): string | undefined => {
    if (!response.ok || request.source === 'media' || request.source === 'robots') return undefined;
    // Whoever unpacks it looks then, and hands it back if it refreshes.
    if (response instanceof PackedResponse) return undefined;
    const target = context.refreshTarget?.(response);
    return target !== undefined && isHttp(target) ? target : undefined;
  };

  async function follow(request: Request, response: Response, next: Next): Promise<Response> {
    const limit = request.source === 'robots' ? Math.max(maxRedirects, MIN_ROBOTS_REDIRECTS) : maxRedirects;
    const chain: string[] = [];
    let { elapsedMs } = response;
    /** The last page that refreshed, which is kept if its refresh leads nowhere that we may go. */
    let page: Response | undefined;
    try {
      for (;;) {
        const isHop = isRedirect(request, response);
        const target = isHop ? locationOf(response) : refreshOf(request, response);
        if (target === undefined) break;
        // As in a browser, a redirect with no fragment of its own keeps the one that was asked for.
        const { url, route = isHop && !target.includes('#') ? request.route : undefined } = splitRoute(target);
        if (!isHop && (url === response.url || chain.includes(url))) break;
        if (!isHop) page = response.with({ redirects: [...chain] });
        if (chain.push(response.url) > limit) throw tooManyRedirects(limit, response);
        const referrer = isHop ? referrerAfterRedirect(request, response) : referrerAfterRefresh(response);
        request = nextHop(request, url, isHop ? response.status : 303).with({ route, ...referrer });
        // A chain that comes back, as through a cookie gate, expects another answer than the cache has.
        const hop = chain.includes(url) ? request.withHeader('cache-control', 'no-cache') : request;
        response = await next(hop).then((answer) => unpacked(answer, context));
        context.count('redirects');
        elapsedMs += response.elapsedMs;
        if (elapsedMs > timeoutMs && request.saveTo === undefined)
          throw new PageError('timeout', `the redirects took more than the limit of ${timeoutMs} ms (timeoutMs)`);
      }
    } catch (error) {
      // The first request was sent, whatever became of this hop.
      if (page === undefined || !isRefusal(error))
        throw error instanceof PageError ? error.with({ unsent: false }) : error;
      response = page;
      chain.length = page.redirects.length;
    }
    return response.with({ redirects: chain, elapsedMs });
  }

  return (request, next) =>
    next(request).then((response) =>
      isRedirect(request, response) || refreshOf(request, response) ? follow(request, response, next) : response,
    );
}

function isRedirect(request: Request, { status, headers }: Response): boolean {
  return REDIRECT_STATUSES.has(status) && Boolean(headers.location) && !request.acceptStatus?.includes(status);
}

function locationOf(response: Response): string {
  const location = escapeBytes(response.headers.location!);
  const url = URL.parse(location, response.url)?.href;
  if (url !== undefined && isHttp(url)) return url;
  const message = `the redirect leads to "${location.slice(0, 200)}", which is not an HTTP URL`;
  throw new PageError('bad-redirect', message, { response });
}

/** Changes the method as browsers do, and leaves the request's credentials with their origin. */
function nextHop(request: Request, url: string, status: number): Request {
  const { method } = request;
  const becomesGet = status === 303 ? method !== 'HEAD' : status <= 302 && method === 'POST';
  const leavesOrigin = originOf(url) !== originOf(request.url);
  const headers = withoutHeaders(
    request.headers,
    (name) => (leavesOrigin && isCredential(name)) || (becomesGet && name.startsWith('content-')),
  );
  return request.with(becomesGet ? { url, headers, method: 'GET', body: undefined } : { url, headers });
}

/** What one hop was not told, no later one is. */
function referrerAfterRedirect(request: Request, { headers }: Response): Partial<RequestFields> {
  return { referrer: refererOf(request), referrerPolicy: policyInHeaders(headers) ?? request.referrerPolicy };
}

/** Sites send their outward links through a page that refreshes, just to hide where they were. */
function referrerAfterRefresh(page: Response): Partial<RequestFields> {
  return { referrer: page.url, referrerPolicy: referrerPoliciesOf(page.headers, htmlDocumentOf(page))?.page };
}

function tooManyRedirects(limit: number, response: Response): PageError {
  const message = `the redirects pass the limit of ${limit} (maxRedirects), the last at ${response.url}`;
  return new PageError('too-many-redirects', message, { response });
}

function isRefusal(error: unknown): boolean {
  if (!(error instanceof PageError)) return false;
  return error.dropped || ['private-address', 'too-many-redirects', 'bad-redirect'].includes(error.code);
}
