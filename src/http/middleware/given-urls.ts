import type { FetchSettings } from '../../model/fetch-options.js';
import type { Middleware } from '../../model/middleware.js';
import type { Request } from '../../model/request.js';
import { originOf } from '../../url/parts.js';
import type { FetchContext } from '../context.js';
import { hasCredentials } from '../credentials.js';
import type { Logins } from '../logins.js';

/**
 * Sees the URLs that the user gave, outside whichever middleware follows redirects. It takes their passwords, and
 * warns once if a start URL lands where its credentials may not go.
 */
export function givenUrls(settings: FetchSettings, logins: Logins, context: FetchContext): Middleware {
  const { scope, log } = context;
  const crawlHasAny = hasCredentials(settings);
  let hasWarned = false;

  function losesCredentials(request: Request, landing: string): boolean {
    if (originOf(landing) === originOf(request.url)) return false;
    if (crawlHasAny && scope.isTrusted(request.url) && !scope.isTrusted(landing)) return true;
    return hasCredentials(request) || (logins.known(request.url) !== undefined && logins.known(landing) === undefined);
  }

  return (request, next) => {
    if (request.source !== 'start' && request.source !== 'setup') return next(request);
    logins.addGiven(request);
    if (request.source === 'setup') return next(request);
    return next(request).then((response) => {
      if (!losesCredentials(request, response.url)) return response;
      context.count('credentials/left-behind');
      if (hasWarned) return response;
      hasWarned = true;
      const [from, to] = [originOf(request.url), originOf(response.url)];
      log.warn(`${from} redirects to ${to}, which was not sent your credentials. If it should be, start from there.`);
      return response;
    });
  };
}
