import type { Duplex } from 'node:stream';
import { CrawlError, messageOf, PageError, toPageError, usageError } from '../model/errors.js';
import { type Crawl, noFrontier } from '../engine/crawl.js';
import type { Visit } from '../engine/visit.js';
import { type Scraped, Scraper } from '../page/scraper.js';
import { callbackOf, checkNames, type Spider } from '../spider/spider.js';
import { Stage, toVisit, visitsAtOnce } from './stage.js';

/** The first wait after `retry()`. It doubles with each try. */
const RETRY_DELAY_MS = 500;

/**
 * Runs the spider on each page: its rules, and the callback that the request names, or its errback. The visit gains
 * `items` and `requests`.
 *
 * @example
 * await pipeline(frontier(blog), dedupe(), fetcher(), decode(), parse(), extract(blog), jsonl());
 */
export function extract(spider: Spider<unknown>): Duplex {
  const scraper = new Scraper(spider);
  return new Stage({
    name: 'extract',
    role: 'visits',
    spider,
    limit: visitsAtOnce,
    work(chunk, crawl, pass) {
      const visit = toVisit(chunk, crawl, 'extract');
      const working = extractFrom(visit, scraper, crawl);
      return working === undefined ? pass(visit) : working.then(() => pass(visit));
    },
  });
}

function extractFrom(visit: Visit, scraper: Scraper, crawl: Crawl): Promise<void> | void {
  const { error, request, lease } = visit;
  if (error?.dropped || (error?.retryInMs !== undefined && lease !== undefined)) return;
  checkStoredNames(visit, scraper.spider);
  if (error === undefined && visit.response === undefined) {
    throw usageError('extract() was given a request that has not been fetched. Put fetcher() before it.');
  }
  if (error === undefined && request.source === 'sitemap') return readSitemap(visit, scraper, crawl);
  if (error !== undefined && request.errback === undefined) return;

  const followRules = error === undefined && request.followRules && lease !== undefined;
  const scraped = scraper.scrape(visit.page, followRules, error, crawl.signal);
  return scraped instanceof Promise
    ? scraped.then((done) => keep(done, visit, scraper, crawl))
    : keep(scraped, visit, scraper, crawl);
}

function keep({ output, thrown }: Scraped, visit: Visit, scraper: Scraper, crawl: Crawl): Promise<void> | void {
  const { signal } = output;
  if (signal?.kind === 'retry' && visit.error === undefined) {
    if (visit.lease === undefined) throw noFrontier('retry()');
    const { attempt, retries = crawl.settings.retries } = visit.request;
    const retryInMs = attempt < retries ? RETRY_DELAY_MS * 2 ** Math.min(attempt, 6) : undefined;
    visit.error = new PageError('retries-used-up', `the callback still asked for another try: ${signal.reason}`, {
      retryInMs,
    });
    visit.isPage = false;
    return extractFrom(visit, scraper, crawl);
  }
  if (output.requests.length > 0 && visit.lease === undefined) throw noFrontier(`The callback for ${visit.url}`);
  if (visit.error !== undefined) visit.madeBy = 'errback';
  visit.items = output.items;
  visit.requests = output.requests;
  for (const failure of output.failures) visit.failures.push(failure);
  if (signal?.kind === 'stop') crawl.stop(signal.reason);
  if (thrown !== undefined)
    visit.error = new PageError('callback-threw', messageOf(thrown.error), { cause: thrown.error });
}

async function readSitemap(visit: Visit, { spider, sitemaps }: Scraper, crawl: Crawl): Promise<void> {
  try {
    const fallback = callbackOf(spider, 'parse') && 'parse';
    const read = await sitemaps.requestsFrom(visit.request, visit.response!, crawl.settings.maxBodyBytes, fallback);
    visit.requests = read.requests;
    visit.error = read.cut;
  } catch (error) {
    visit.error = toPageError(error, 'bad-sitemap');
  }
}

/** New requests are checked as they are made, so this one was stored by another version of the spider. */
function checkStoredNames({ request, url }: Visit, spider: Spider<unknown>): void {
  try {
    checkNames(spider, request);
  } catch (cause) {
    const advice = 'Put the callback back to resume the job, or start a new one.';
    throw new CrawlError(
      'unknown-callback',
      `cannot handle the queued request for ${url}. ${messageOf(cause)} ${advice}`,
      { cause },
    );
  }
}
