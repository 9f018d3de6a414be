import type { Middleware } from '../../model/middleware.js';
import { withoutCredentials } from '../../model/response.js';
import { originOf, withoutFragment } from '../../url/parts.js';

/** Browsers send only the origin of a longer URL, since servers refuse long headers. */
const MAX_LENGTH = 4096;

/** Sends the linking page as `Referer`, except from HTTPS to HTTP. */
export function referer(): Middleware {
  return (request, next) => {
    const from = request.referrer;
    if (from === undefined || request.headers.referer !== undefined) return next(request);
    if (from.startsWith('https:') && !request.url.startsWith('https:')) return next(request);
    const shown = from.length > MAX_LENGTH ? `${originOf(from)}/` : withoutCredentials(withoutFragment(from));
    return next(request.with({ headers: { ...request.headers, referer: shown } }));
  };
}
