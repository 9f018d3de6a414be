import type { Duplex } from 'node:stream';
import { FETCH_CHECKS, type FetchOptions } from '../model/fetch-options.js';
import { checkOptions } from '../model/options.js';
import type { Response } from '../model/response.js';
import type { Crawl } from '../engine/crawl.js';
import { statusError } from '../engine/fetching.js';
import type { Visit } from '../engine/visit.js';
import { fingerprint } from '../url/fingerprint.js';
import { splitRoute } from '../url/route.js';
import { stripParams } from '../url/strip-params.js';
import { visitStage } from './stage.js';

/**
 * Downloads each request through the middleware, many at once, and gives the visit its `response`. A status that is
 * not accepted becomes the visit's `error`.
 *
 * @example
 * await pipeline(frontier(blog), dedupe(), fetcher({ middleware: [signRequests] }), decode(), parse(), extract(blog), jsonl());
 */
export function fetcher(options: FetchOptions = {}): Duplex {
  checkOptions('fetcher()', options, FETCH_CHECKS);
  // Making the downloader checks its settings, which must happen before a sink further down empties its file.
  return visitStage({ name: 'fetcher', options, open: (crawl) => void crawl.openDownloader(), advance: fetchVisit });
}

async function fetchVisit(visit: Visit, crawl: Crawl): Promise<void> {
  const { request, lease } = visit;
  const { downloader, visits } = crawl;
  if (lease === undefined && crawl.reason !== undefined) return visit.drop('stopped');
  if (lease?.probing) visits.job?.frontier.pace(lease.host, await downloader.prepare(request));
  crawl.events.emit('request', request);
  const release = (): void => {
    if (!visits.job?.frontier.keepsOrder) visits.release(visit);
  };
  let response;
  try {
    // A frontier takes a failed try back into its queue. Without one, the tries are made here.
    response = visit.response = await (lease === undefined
      ? downloader.download(request)
      : downloader.fetch(request, release));
  } finally {
    release();
  }
  crawl.events.emit('response', response);
  visit.error = statusError(request, response);
  if (visit.error === undefined && response.redirects.length > 0)
    await land(visit, response, crawl).catch((error: unknown) => crawl.abort(error));
  visit.isPage = visit.error === undefined && request.source !== 'sitemap';
}

/** Claims the final URL, so that a page yields once however it is reached. */
async function land(visit: Visit, response: Response, crawl: Crawl): Promise<void> {
  const { request } = visit;
  const isSitemap = request.source === 'sitemap';
  if (request.source === 'start' || (isSitemap && request.referrer === undefined)) crawl.scope.addLanding(response.url);
  // A missing robots.txt or sitemap often redirects to the home page, which must not be lost to it.
  if (isSitemap || !request.dedupe || request.method !== 'GET') return;
  const names = crawl.settings.stripParams;
  const { url, route } = splitRoute(response.url);
  const { render } = response.request;
  const landed = request.with({ url: names === undefined ? url : stripParams(url, names), route, render });
  const final = fingerprint(landed);
  if (final.id === fingerprint(request).id) return;
  const isFirst = await crawl.visits.claim(visit, 'pages', final);
  crawl.visits.job?.frontier.filter.noteLanding(landed, isFirst, visit.counts);
  if (!isFirst) visit.drop('duplicate');
}
