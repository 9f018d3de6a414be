import type { Middleware } from '../../model/middleware.js';
import { refererOf } from '../../url/referrer.js';

/** Sends as much of the linking page's URL as its referrer policy allows, unless the request has its own `Referer`. */
export function referer(): Middleware {
  return (request, next) => {
    const shown = request.headers.referer === undefined ? refererOf(request) : undefined;
    if (shown === undefined) return next(request);
    // Several times as fast as a spread, which V8 is slow to add a field to.
    return next(request.with({ headers: Object.assign({}, request.headers, { referer: shown }) }));
  };
}
