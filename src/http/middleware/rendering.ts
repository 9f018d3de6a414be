import { challengeIn } from '../../document/challenge.js';
import type { FetchSettings } from '../../model/fetch-options.js';
import type { Middleware } from '../../model/middleware.js';
import type { RenderOptions, Request, RequestSource } from '../../model/request.js';
import type { Response } from '../../model/response.js';
import type { FetchContext } from '../context.js';
import { lengthOf, packedBodyOf, SMALL_BODY_BYTES, unpackHere } from '../packed-response.js';
import type { AutoRenderer } from '../render/auto.js';

const NOT_PAGES: ReadonlySet<RequestSource> = new Set(['media', 'robots', 'sitemap']);
/** Looking for a shell costs a second parse, so a plain crawl looks at its first pages, and at its first small ones. */
const FIRST_PAGES = 4;
const SMALL_PAGES = 100;
const SMALL_BYTES = 8192;

export type Render = (request: Request, options: RenderOptions, document: Response) => Promise<Response>;

/** Hands the HTML pages that ask for it to `render`. They are downloaded like any other, so the same rules hold. */
export function rendering(setting: FetchSettings['render'], render: Render, context: FetchContext): Middleware {
  const hint = shellHint(context);
  let auto: Promise<AutoRenderer> | undefined;

  async function renderIfNeeded(request: Request, options: RenderOptions, plain: Response): Promise<Response> {
    auto ??= import('../render/auto.js').then(({ AutoRenderer }) => new AutoRenderer());
    const rendered = await (await auto).renderIfNeeded(plain, () => render(request, options, plain));
    if (rendered === undefined) context.count('render/not-needed');
    // Its links to routes count all the same.
    return rendered ?? plain.with({ request: plain.request.with({ render: 'auto' }) });
  }

  return (request, next) => {
    const wanted = request.render ?? setting;
    if (wanted === false || NOT_PAGES.has(request.source)) return next(request);
    if (wanted === undefined) return hint(request, next);
    // A bare `true` takes the crawl's own options.
    const options = [wanted, setting].find((given) => typeof given === 'object') ?? {};
    return next(request).then((response) => {
      if (!isShown(request, response)) return response;
      const isOptional = wanted === 'auto' && response.request.route === undefined;
      return (isOptional ? renderIfNeeded : render)(request, options, response);
    });
  };
}

/** Warns once, in a crawl that does not render, of a page that has nothing but scripts. */
function shellHint({ log }: FetchContext): Middleware {
  let [pages, smallPages, hasWarned] = [0, 0, false];

  async function look(response: Response): Promise<Response> {
    const { isShell, outlineOf } = await import('../render/outline.js');
    const outline = outlineOf(response);
    if (outline === undefined || !isShell(outline)) return response;
    if ((await isBotCheck(response)) || hasWarned) return response;
    hasWarned = true;
    log.warn(`${response.url} is empty until its scripts run. Try --render, or --render-auto (render: 'auto').`);
    return response;
  }

  return (request, next) => {
    if (hasWarned || smallPages >= SMALL_PAGES) return next(request);
    return next(request).then((response) => {
      const isDue =
        response.ok && (pages++ < FIRST_PAGES || (lengthOf(response) < SMALL_BYTES && smallPages++ < SMALL_PAGES));
      return isDue && hasScript(response) ? look(response) : response;
    });
  };
}

/** A bot check is all scripts too, but it fails as `blocked`, which says more. */
async function isBotCheck(response: Response): Promise<boolean> {
  const { htmlDocumentOf } = await import('../../document/of-response.js');
  const document = htmlDocumentOf(response);
  return document !== undefined && challengeIn(document, response.headers) !== undefined;
}

/** A packed body that proves large or damaged is left to whoever reads it. */
function hasScript(response: Response): boolean {
  const packed = packedBodyOf(response);
  try {
    const body = packed === undefined ? response.body : unpackHere({ ...packed, maxBytes: SMALL_BODY_BYTES });
    return body.includes('<script') || body.includes('<SCRIPT');
  } catch {
    return false;
  }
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
