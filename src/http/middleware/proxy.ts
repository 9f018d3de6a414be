import { messageOf, PageError } from '../../model/errors.js';
import type { FetchSettings } from '../../model/fetch-options.js';
import type { Middleware, Next } from '../../model/middleware.js';
import type { Request } from '../../model/request.js';
import type { Response } from '../../model/response.js';
import { onFirstUse } from '../chain.js';
import type { FetchContext } from '../context.js';
import { environmentProxy, proxyUrl } from '../proxies/urls.js';

/** Chooses the proxy of each request that names none itself. */
export function proxy(settings: FetchSettings, context: FetchContext): Middleware {
  const choose = chooser(settings, context);
  return (request, next) => {
    if (request.proxy === undefined) return choose(request, next);
    return request.proxy === false ? next(request) : through(request.proxy, request, next);
  };
}

function chooser({ proxy: setting, timeoutMs }: FetchSettings, context: FetchContext): Middleware {
  if (typeof setting === 'function') return async (request, next) => through(await setting(request), request, next);
  const urls = setting ? [setting].flat().map((text) => proxyUrl(text, 'The option "proxy"')) : [];
  if (urls.length === 1) return (request, next) => next(request.with({ proxy: urls[0] }));
  if (urls.length > 1)
    return onFirstUse(async () => (await import('../proxies/pool.js')).proxyPool(urls, timeoutMs, context));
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
