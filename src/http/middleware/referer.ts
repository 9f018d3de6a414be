import type { Middleware } from '../../model/middleware.js';
import { refererOf } from '../../url/referrer.js';

/** Sends as much of the linking page's URL as its referrer policy allows, unless the request has its own `Referer`. */
export function referer(): Middleware {
  return (request, next) => {
    const shown = request.headers.referer === undefined ? refererOf(request) : undefined;
    return next(shown === undefined ? request : request.with({ headers: { ...request.headers, referer: shown } }));
  };
}
