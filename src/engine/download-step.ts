import { lengthOf } from '../http/packed-response.js';
import { PageError } from '../model/errors.js';
import type { Request } from '../model/request.js';
import type { Response } from '../model/response.js';
import { type Fingerprint, LONG_PAUSE_MS } from '../model/store.js';
import { fingerprint } from '../url/fingerprint.js';
import { hostOf } from '../url/parts.js';
import { splitRoute } from '../url/route.js';
import { stripParams } from '../url/strip-params.js';
import type { Crawl } from './crawl.js';
import { statusError } from './fetching.js';
import { dropIfRead } from './trap-steps.js';
import type { Visit } from './visit.js';

export type DownloadParts = Pick<
  Crawl,
  | 'downloader'
  | 'hosts'
  | 'job'
  | 'budget'
  | 'events'
  | 'scope'
  | 'settings'
  | 'abort'
  | 'accounts'
  | 'spider'
  | 'metrics'
>;

/** Makes one try at a visit's request, and gives the visit its response or its error. */
export async function download(visit: Visit, parts: DownloadParts): Promise<void> {
  const { downloader, hosts, job, events, accounts } = parts;
  const { request } = visit;
  const { lease } = visit.record;
  const checking = dropIfRead(visit, job);
  if (checking !== undefined) await checking;
  if (visit.error !== undefined) return job.visits.release(visit);
  const { round } = job;
  if (lease.probing && request.source !== 'round') {
    if (request.referrer !== undefined && hostOf(request.referrer) === lease.host)
      hosts.host(lease.host).health.noteHasWorked();
    job.frontier.pace(lease.host, await downloader.prepare(request));
  }
  if (round !== undefined && !(await round.begin(visit).catch((error: unknown) => parts.abort(error))))
    return job.visits.release(visit, true);
  events.emit('request', request);
  // A sitemap keeps its slot until its entries are queued, so that those can go before the next sitemap.
  const release = (): void => {
    if (!job.frontier.keepsOrder && request.source !== 'sitemap') job.visits.release(visit);
  };
  const send = (one: Request): Promise<Response> =>
    accounts?.fetch(one, (sent) => downloader.fetch(sent, release)) ?? downloader.fetch(one, release);
  let answer: Response | PageError;
  try {
    answer = await (round?.fetch(visit, send) ?? send(request));
    parts.metrics?.noteLatency(answer.elapsedMs);
    events.emit('response', answer);
  } catch (error) {
    answer = error as PageError;
  }
  const landing = receive(visit, answer, parts);
  release();
  if (landing !== undefined) await landing;
}

/** Goes on with a download whose packed body proved to be damaged, large, or a page that refreshes. */
export async function finishDownload(visit: Visit, parts: DownloadParts): Promise<void> {
  const packed = visit.response!;
  visit.response = undefined;
  parts.budget.measured(visit.record.charge, 'body', 0);
  await receive(visit, await parts.downloader.finish(visit.request, packed).catch((error: PageError) => error), parts);
}

function receive(visit: Visit, answer: Response | PageError, parts: DownloadParts): Promise<void> | undefined {
  const { request, record } = visit;
  if (!(answer instanceof PageError)) {
    visit.response = answer;
    if (parts.spider?.accounts !== undefined) record.account = { jar: answer.request.jar, proxy: answer.request.proxy };
    parts.budget.measured(record.charge, 'body', lengthOf(answer));
  }
  const error = (visit.error =
    answer instanceof PageError ? answer : record.isUnchanged ? undefined : statusError(request, answer));
  record.isPage = error === undefined && request.source !== 'sitemap';
  if (error !== undefined) waitInQueueIfPaused(visit, error, parts);
  if (error !== undefined) return undefined;
  const { round } = parts.job;
  const landing = visit.response!.redirects.length === 0 ? undefined : land(visit, visit.response!, parts);
  const rest = round === undefined ? landing : Promise.resolve(landing).then(() => round.compare(visit));
  return rest?.catch((failure: unknown) => parts.abort(failure));
}

/** The store holds back a paused host's queue, so a request that its own host turned away needs no delay, and no try. */
function waitInQueueIfPaused(visit: Visit, error: PageError, { hosts }: DownloadParts): void {
  const { pauseMs } = hosts.paceOf(visit.record.lease.host);
  const wasTurnedAway = error.unsent || error.code === 'http-429' || error.code === 'http-503';
  if (error.postponed ? pauseMs > 0 : pauseMs > LONG_PAUSE_MS && wasTurnedAway)
    visit.result = { kind: 'postponed', error, delayMs: 0 };
}

/** Claims the final URL, so that a page yields once however it is reached. */
async function land(visit: Visit, response: Response, { scope, settings, job }: DownloadParts): Promise<void> {
  const { request, record } = visit;
  const isSitemap = request.source === 'sitemap';
  if (request.source === 'start' || (isSitemap && request.referrer === undefined)) scope.addLanding(response.url);
  // A missing robots.txt or sitemap often redirects to the home page, which must not be lost to it.
  if (isSitemap || !request.dedupe || request.method !== 'GET') return;
  const names = settings.stripParams;
  const { url, route } = splitRoute(response.url);
  const { render } = response.request;
  const landed = request.with({ url: names === undefined ? url : stripParams(url, names), route, render });
  const printOf = (one: Request): Fingerprint =>
    fingerprint(request.source === 'follow' ? one : one.with({ url: job.traps.keyOf(one.url) }));
  const final = printOf(landed);
  if (final.id === printOf(request).id) return;
  job.traps.noteRedirect(request.url, url);
  const isFirst = await job.store.claim(record.lease, 'pages', final);
  job.filter.noteLanding(landed, isFirst, record.counts);
  if (isFirst) return;
  record.isPage = false;
  visit.drop('duplicate');
}
