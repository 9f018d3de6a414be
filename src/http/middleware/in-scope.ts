import { PageError } from '../../model/errors.js';
import type { Middleware } from '../../model/middleware.js';
import type { Scope } from '../../url/scope.js';

/** Drops a request, or a hop of its redirects, that leaves the crawl's domains. */
export function inScope(scope: Scope): Middleware {
  return (request, next) => {
    if (scope.allows(request.source, request.url)) return next(request);
    return Promise.reject(new PageError('scope', `${request.url} is outside the crawl's domains`, { dropped: true }));
  };
}
