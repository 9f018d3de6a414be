import type { FetchSettings } from '../../model/fetch-options.js';
import type { Middleware } from '../../model/middleware.js';
import type { RenderOptions, Request, RequestSource } from '../../model/request.js';
import type { Response } from '../../model/response.js';

const NOT_PAGES: ReadonlySet<RequestSource> = new Set(['media', 'robots', 'sitemap']);

export type Render = (request: Request, options: RenderOptions, document: Response) => Promise<Response>;

/** Hands the HTML pages that ask for it to `render`. They are downloaded like any other, so the same rules hold. */
export function rendering(setting: FetchSettings['render'], render: Render): Middleware {
  return (request, next) => {
    const wanted = request.render ?? setting;
    if (!wanted || NOT_PAGES.has(request.source)) return next(request);
    // A bare `true` takes the crawl's own options.
    const options = [wanted, setting].find((given) => typeof given === 'object') ?? {};
    return next(request).then((response) =>
      isShown(request, response) ? render(request, options, response) : response,
    );
  };
}

function isShown(request: Request, response: Response): boolean {
  const { ok, status, body } = response;
  const reachesSpider = ok || (status >= 400 && request.acceptStatus?.includes(status) === true);
  return reachesSpider && body.length > 0 && isHtml(response);
}

export function isHtml({ headers, body }: Response): boolean {
  const type = headers['content-type'];
  return type === undefined ? /^\W*</.test(body.toString('latin1', 0, 64)) : /^(text\/|application\/x)html/i.test(type);
}
