import { PageError, toPageError } from '../model/errors.js';
import { describeKind } from '../model/json.js';
import type { Middleware, Next } from '../model/middleware.js';
import { Request } from '../model/request.js';
import { Response } from '../model/response.js';
import { isHttp, originOf, withoutFragment } from '../url/parts.js';
import { isCredential, withoutHeaders } from './credentials.js';

/** One function that runs `middleware`, the first outermost, around `last`. */
export function chain(middleware: readonly (Middleware | false)[], last: Next): Next {
  return middleware.reduceRight<Next>((next, one) => (one ? (request) => one(request, next) : next), last);
}

/** Holds a user's middleware to the contract that the built-in ones rely on: a promise, a Response, a PageError. */
export function checked(middleware: Middleware): Middleware {
  const name = middleware.name === '' ? 'a middleware' : `the middleware ${middleware.name}`;
  return async (request, next) => {
    try {
      const response: unknown = await middleware(request, async (passed) => next(checkPassed(passed, request, name)));
      if (response instanceof Response) return response;
      throw new TypeError(`${name} gave ${describeKind(response)}; return next(request) or crawlpipe's Response`);
    } catch (error) {
      throw toPageError(error, 'middleware');
    }
  };
}

/** A request that was sent elsewhere gets a serialised URL, and leaves behind the credentials that it came with. */
function checkPassed(passed: unknown, received: Request, name: string): Request {
  if (!(passed instanceof Request)) throw new TypeError(`${name} gave next() ${describeKind(passed)}, not a Request`);
  const request = passed as Request;
  if (request.url === received.url) return request;
  const url = URL.parse(request.url)?.href ?? '';
  if (!isHttp(url)) throw new PageError('middleware', `${name} gave next() "${request.url}", which is no HTTP URL`);
  const leavesOrigin = originOf(url) !== originOf(received.url);
  const isLeft = (header: string): boolean =>
    leavesOrigin && isCredential(header) && request.headers[header] === received.headers[header];
  return request.with({ url: withoutFragment(url), headers: withoutHeaders(request.headers, isLeft) });
}

/** A middleware whose code is loaded when the first request needs it. */
export function onFirstUse(load: () => Promise<Middleware>): Middleware {
  let loading: Promise<Middleware> | undefined;
  let loaded: Middleware | undefined;
  return (request, next) =>
    loaded ? loaded(request, next) : (loading ??= load()).then((one) => (loaded = one)(request, next));
}
