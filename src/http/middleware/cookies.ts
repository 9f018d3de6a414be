import type { Middleware } from '../../model/middleware.js';
import type { CookieJars } from '../cookie-jars.js';
import { trimBlanks } from '../header-text.js';

/**
 * Sends and keeps cookies, in the jar that the request names. A request's own `Cookie` header wins over the jar.
 * The jar wins over `crawlCookies`, the crawl's header, so that a site can renew a session that the user pasted in.
 */
export function cookies(jars: CookieJars, crawlCookies: string | undefined): Middleware {
  return (request, next) => {
    const { jar = '', url } = request;
    if (jar === false) return next(request);
    const kept = jars.header(jar, url);
    const given = request.headers.cookie;
    const merged = (): string => (!given ? kept : given === crawlCookies ? merge(kept, given) : merge(given, kept));
    return next(kept === '' ? request : request.withHeader('cookie', merged())).then((response) => {
      const lines = response.headers['set-cookie'];
      if (lines !== undefined) for (const line of [lines].flat()) jars.set(jar, line, response.url);
      return response;
    });
  };
}

function merge(winner: string, other: string): string {
  const taken = new Set(pairsOf(winner).map(nameOf));
  return [...pairsOf(winner), ...pairsOf(other).filter((pair) => !taken.has(nameOf(pair)))].join('; ');
}

const pairsOf = (header: string): string[] =>
  header
    .split(';')
    .map((pair) => trimBlanks(pair).trimStart())
    .filter(Boolean);
const nameOf = (pair: string): string => pair.split('=', 1)[0]!;
