import { STATUS_CODES } from 'node:http';
import { contentOf } from '../document/content.js';
import { retryAfterMs } from '../http/hosts/retry-after.js';
import { CrawlError, messageOf, PageError, toPageError } from '../model/errors.js';
import type { Request } from '../model/request.js';
import type { Response } from '../model/response.js';
import { LONG_PAUSE_MS } from '../model/store.js';
import { Page } from '../spider/page.js';
import { toRequest } from '../spider/request.js';
import type { Setup } from '../spider/spider.js';
import { unlessAborted } from './abort.js';
import type { Crawl } from './crawl.js';

/** The error for a response that `request` does not accept: any but 2xx, unless it says more. */
export function statusError(request: Request, response: Response): PageError | undefined {
  const { status } = response;
  if (response.ok || request.acceptStatus?.includes(status)) return undefined;
  const answer = `the server answered ${status} ${STATUS_CODES[status] ?? ''}`.trim();
  const isTooLong = retryAfterMs(response) > LONG_PAUSE_MS;
  const why = isTooLong ? `, and asks for a pause past the limit of ${LONG_PAUSE_MS / 60_000} minutes` : '';
  return new PageError(`http-${status}`, answer + why, { response });
}

/** Fetches one page past the frontier, whatever its status. A URL that came from no page was named by the user. */
export async function fetchNow(crawl: Crawl, target: unknown): Promise<Page> {
  const request = toRequest(target).with({ source: 'setup' });
  if (request.referrer === undefined) crawl.scope.addNamed(request.url);
  return pageOfResponse(crawl, request, await crawl.downloader.download(request));
}

/** A page that is looked at outside the pipeline's steps. */
export function pageOfResponse(crawl: Crawl, request: Request, response: Response): Page {
  return new Page({
    request,
    response,
    content: contentOf(response, crawl.settings.encoding),
    args: crawl.settings.args,
    log: crawl.log,
  });
}

/** Like `fetchNow`, but rejects for a status that is not accepted, and names the URL in its errors. */
export async function fetchAccepted(crawl: Crawl, target: unknown): Promise<Page> {
  const request = toRequest(target);
  try {
    const page = await fetchNow(crawl, request);
    const error = statusError(request, page.response);
    if (error !== undefined) throw error;
    return page;
  } catch (error) {
    const { code, message, response } = toPageError(error, 'error');
    throw new PageError(code, `${request.url}: ${message}`, { cause: error, response });
  }
}

/** Runs the spider's `setup`, for the account with this index if it has accounts. */
export async function runSetup(
  crawl: Crawl,
  index?: number,
  fetch: Setup['fetch'] = (target) => fetchAccepted(crawl, target),
): Promise<void> {
  const { spider, settings, signal } = crawl;
  // An archive has no login, and needs none.
  if (spider?.setup === undefined || settings.fromWarc !== undefined) return;
  const account = index === undefined ? undefined : spider.accounts![index];
  try {
    await unlessAborted(spider.setup({ fetch, args: settings.args, account }), signal);
  } catch (error) {
    const whose = index === undefined ? '' : ` for account ${index + 1}`;
    throw new CrawlError('setup-failed', `the spider's setup failed${whose}: ${messageOf(error)}`, { cause: error });
  }
}
