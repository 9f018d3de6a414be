import { PageError } from '../../model/errors.js';
import type { Middleware, Next } from '../../model/middleware.js';
import type { Request } from '../../model/request.js';
import type { Response } from '../../model/response.js';
import { targetOf } from '../../url/parts.js';
import type { RobotsFiles } from '../hosts/robots-files.js';
import type { RobotsTxt } from '../hosts/robots-txt.js';

/** Drops what robots.txt forbids, and fails what must wait because that file cannot be read. */
export function robots(files: RobotsFiles): Middleware {
  return (request, next) => {
    if (request.source === 'robots' || targetOf(request.url) === '/robots.txt') return next(request);
    const verdict = files.verdictFor(request);
    return verdict instanceof Promise
      ? verdict.then((known) => obey(known, request, next))
      : obey(verdict, request, next);
  };
}

function obey(verdict: RobotsTxt | PageError, request: Request, next: Next): Promise<Response> {
  if (verdict instanceof PageError) return Promise.reject(verdict);
  if (verdict.allows(targetOf(request.url))) return next(request);
  return Promise.reject(new PageError('robots', `robots.txt forbids ${request.url}`, { dropped: true }));
}
