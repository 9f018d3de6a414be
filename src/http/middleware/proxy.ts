import { messageOf, PageError } from '../../model/errors.js';
import type { ProxySetting } from '../../model/fetch-options.js';
import type { Logger } from '../../model/logger.js';
import type { Middleware, Next } from '../../model/middleware.js';
import type { Request } from '../../model/request.js';
import type { Response } from '../../model/response.js';
import { environmentProxy, proxyUrl } from '../proxy-urls.js';
import { Recent } from '../../model/recent.js';

/** How long a proxy that failed is passed over. */
const REST_MS = 30_000;

/** Chooses the proxy of each request that names none itself. */
export function proxy(setting: ProxySetting | undefined, log: Logger): Middleware {
  const choose = chooser(setting, log);
  return (request, next) => {
    if (request.proxy === undefined) return choose(request, next);
    return request.proxy === false ? next(request) : through(request.proxy, request, next);
  };
}

function chooser(setting: ProxySetting | undefined, log: Logger): Middleware {
  if (typeof setting === 'function') return async (request, next) => through(await setting(request), request, next);
  const urls = setting ? [setting].flat().map((text) => proxyUrl(text, 'The option "proxy"')) : [];
  if (urls.length > 0) return inTurn(urls, log);
  const fromEnvironment = setting === false ? undefined : environmentProxy(process.env);
  if (fromEnvironment === undefined) return (request, next) => next(request);
  return (request, next) => next(request.with({ proxy: fromEnvironment(request.url) }));
}

function through(text: string | undefined, request: Request, next: Next): Promise<Response> {
  try {
    return next(text ? request.with({ proxy: proxyUrl(text, "The request's proxy") }) : request);
  } catch (cause) {
    return Promise.reject(new PageError('bad-request', messageOf(cause), { cause }));
  }
}

/** Takes proxies in turn, a retry taking another than its last try. A dead one rests, and costs the request no try. */
function inTurn(urls: readonly string[], log: Logger): Middleware {
  const restsUntil = new Map<string, number>();
  const lastUsed = new Recent<string>(5000);
  let turn = 0;

  const isAwake = (url: string): boolean => (restsUntil.get(url) ?? 0) <= Date.now();
  function take(isWanted: (url: string) => boolean): string | undefined {
    for (let looked = 0; looked < urls.length; looked++) {
      const url = urls[turn++ % urls.length]!;
      if (isWanted(url)) return url;
    }
    return undefined;
  }

  return async (request, next) => {
    const last = request.attempt > 0 ? lastUsed.get(request.url) : undefined;
    let url = take((other) => other !== last && isAwake(other)) ?? take(isAwake) ?? take(() => true)!;
    for (let tried = 1; ; tried++) {
      lastUsed.set(request.url, url);
      try {
        return await next(request.with({ proxy: url }));
      } catch (error) {
        if (!(error instanceof PageError) || error.code !== 'proxy') throw error;
        if (urls.length > 1 && isAwake(url)) log.warn(`${error.message}. Leaving it out for ${REST_MS / 1000} s.`);
        restsUntil.set(url, Date.now() + REST_MS);
        const other = tried < urls.length ? take(isAwake) : undefined;
        if (other === undefined) throw error;
        url = other;
      }
    }
  };
}
