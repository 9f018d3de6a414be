import type { Middleware, Next } from '../../model/middleware.js';
import type { Request, RequestHeaders } from '../../model/request.js';
import type { Response } from '../../model/response.js';
import { chain } from '../chain.js';
import type { CookieJars } from '../cookie-jars.js';
import { withoutHeaders } from '../credentials.js';
import { trimBlanks } from '../header-text.js';

const withoutJar = new WeakMap<RequestHeaders, string>();

/** The cookies of a request that did not come from a jar. Where that is not known, it is all of them. */
export function givenCookies({ headers }: Request): string {
  return withoutJar.get(headers) ?? headers.cookie ?? '';
}

/**
 * Sends and keeps cookies, in the jar that the request names. A request's own `Cookie` header wins over the jar.
 * The jar wins over `crawlCookies`, the crawl's header, so that a site can renew a session that the user pasted in.
 *
 * It runs `inner`, the user's middleware, which sees the cookies and may still choose another jar.
 */
export function cookies(jars: CookieJars, crawlCookies: string | undefined, inner: readonly Middleware[]): Middleware {
  const keptFor = ({ jar = '', url }: Request): string => (jar === false ? '' : jars.header(jar, url));

  function withKept(request: Request, kept: string): Request {
    if (kept === '') return request;
    const given = request.headers.cookie ?? '';
    const header = given === '' ? kept : given === crawlCookies ? merge(kept, given) : merge(given, kept);
    const sent = request.withHeader('cookie', header);
    withoutJar.set(sent.headers, given);
    return sent;
  }

  function keep(jar: Request['jar'], response: Response): Response {
    const lines = response.headers['set-cookie'];
    if (lines !== undefined && jar !== false)
      for (const line of [lines].flat()) jars.set(jar ?? '', line, response.url);
    return response;
  }

  /** The request that `inner` passed on, with the cookies of the jar that it names now. */
  function revised(passed: Request, sent: Request): Request {
    const { cookie } = passed.headers;
    const wasGiven = new Set(pairsOf(givenCookies(sent)));
    const fromJar = new Set(pairsOf(sent.headers.cookie ?? '').filter((pair) => !wasGiven.has(pair)));
    const others = pairsOf(cookie ?? '').filter((pair) => !fromJar.has(pair));
    const given = cookie === sent.headers.cookie ? givenCookies(sent) : others.join('; ');
    if (passed.jar === sent.jar) {
      if (cookie !== undefined) withoutJar.set(passed.headers, given);
      return passed;
    }
    const bare = withoutHeaders(passed.headers, (name) => name === 'cookie');
    return withKept(passed.with({ headers: given === '' ? bare : { ...bare, cookie: given } }), keptFor(passed));
  }

  return (request, next) => {
    const sent = withKept(request, keptFor(request));
    if (inner.length === 0) return next(sent).then((response) => keep(request.jar, response));
    let { jar } = request;
    const last: Next = (passed) => {
      jar = passed.jar;
      return next(passed === sent ? sent : revised(passed, sent));
    };
    return chain(inner, last)(sent).then((response) => keep(jar, response));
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
