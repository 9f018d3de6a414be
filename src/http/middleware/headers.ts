import { createRequire } from 'node:module';
import type { FetchSettings } from '../../model/fetch-options.js';
import type { Middleware } from '../../model/middleware.js';
import type { RequestHeaders } from '../../model/request.js';
import { withoutCredentials } from '../../model/response.js';
import { originOf } from '../../url/parts.js';
import type { FetchContext } from '../context.js';
import { isCredential, withoutHeaders } from '../credentials.js';
import type { Logins } from '../logins.js';
import { pageLoadOf } from '../page-load.js';
import { ACCEPT_ENCODING } from '../unpack.js';

const { version } = createRequire(import.meta.url)('../../../../package.json') as { version: string };
/** The connection sets these itself. They come along when headers are copied from a browser. */
const FRAMING = /^(content-length|transfer-encoding|keep-alive|upgrade|expect)$/;

/** The headers that a crawl's options give every request. */
export function crawlHeaders({ headers = {}, userAgent }: FetchSettings): RequestHeaders {
  const given = sendable({ ...headers, ...(userAgent !== undefined && { 'user-agent': userAgent }) });
  return { 'user-agent': `crawlpipe/${version}`, ...given };
}

/** Adds the default headers and the crawl's own, and turns a URL's `user:password@` into Basic auth. */
export function headers(settings: FetchSettings, logins: Logins, { scope }: FetchContext): Middleware {
  const own = crawlHeaders(settings);
  const open = withoutHeaders(own, isCredential);
  const hasSecrets = Object.keys(open).length < Object.keys(own).length;
  const forPages = { accept: 'text/html,application/xhtml+xml,*/*;q=0.8', 'accept-encoding': ACCEPT_ENCODING };
  const forMedia = { accept: '*/*', 'accept-encoding': ACCEPT_ENCODING };

  return (request, next) => {
    const url = withoutCredentials(request.url);
    const asker = pageLoadOf(request)?.url;
    // A stranger's page in the browser must not act with the user's credentials.
    const isStranger = asker !== undefined && !scope.isTrusted(asker) && originOf(asker) !== originOf(url);
    const defaults = request.source === 'media' ? forMedia : forPages;
    const crawls = hasSecrets && !isStranger && scope.isTrusted(url) ? own : open;
    const all: Record<string, string> = Object.assign({}, defaults, crawls);
    const login = logins.take(request);
    if (login !== undefined && !isStranger) all.authorization ??= login;
    if (Object.keys(request.headers).length > 0) Object.assign(all, sendable(request.headers));
    return next(request.with({ url, headers: all }));
  };
}

/** Lower-case names, text beyond latin1 as UTF-8 bytes, and no offer of a coding that cannot be undone here. */
function sendable(given: RequestHeaders): RequestHeaders {
  const all: Record<string, string> = {};
  for (const [name, value] of Object.entries(given))
    all[name.toLowerCase()] = /[^\0-\xff]/.test(value) ? Buffer.from(value).toString('latin1') : value;
  if (all['accept-encoding']?.includes('zstd') && !ACCEPT_ENCODING.includes('zstd'))
    all['accept-encoding'] = ACCEPT_ENCODING;
  return withoutHeaders(all, (name) => FRAMING.test(name));
}
