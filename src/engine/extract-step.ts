import { lengthOf } from '../http/packed-response.js';
import { CrawlError, messageOf, PageError, toPageError, usageError } from '../model/errors.js';
import { groupsOf } from '../model/link-group.js';
import { NEEDS_STATE } from '../model/state.js';
import { addCounts } from '../model/stats.js';
import { CALLBACK_TIMEOUT_MS, type Scraper } from '../page/scraper.js';
import type { PageOutput } from '../page/spider-output.js';
import { extract, type PageScope, readPage, runSteps } from '../page/steps.js';
import { callbackOf, checkNames, type Spider } from '../spider/spider.js';
import { readInThread } from '../threads/calls.js';
import { andThen } from './and-then.js';
import type { Crawl } from './crawl.js';
import { finishDownload } from './download-step.js';
import { placesAfter } from './earlier.js';
import { bytesWhenParsed, type ParseParts } from './parse-step.js';
import { isTwin, withoutTraps } from './trap-steps.js';
import { noteAnswer } from './visit-tracker.js';
import type { Visit } from './visit.js';

/** The first wait after `retry()`. It doubles with each try. */
const RETRY_DELAY_MS = 500;
const SITEMAP_ENTRY_BYTES = 200;
const SCHEMA = "the spider's schema";

export type ExtractParts = ParseParts & Pick<Crawl, 'log' | 'signal' | 'stop' | 'layout' | 'states'>;

/** Runs the spider on a visit: its rules and callback, its errback, or the reading of a sitemap. */
export function extractVisit(visit: Visit, scraper: Scraper, parts: ExtractParts): Promise<void> | void {
  const { result, request, record } = visit;
  if (result.kind !== 'ok' && result.kind !== 'failed') return;
  if (record.isUnchanged || request.source === 'round') return;
  checkStoredNames(visit, scraper.spider);
  if (result.kind === 'failed' && request.errback === undefined) return;
  if (result.kind === 'ok' && visit.response === undefined)
    throw usageError('extract() was given a request that has not been fetched. Put fetcher() before it.');

  const { budget } = parts;
  const room = budget.reserve(record.charge, 'output', bytesWhenParsed(visit) + budget.usualOutputBytes);
  if (result.kind === 'ok' && request.source === 'sitemap')
    return andThen(room, () => readSitemap(visit, scraper, parts));
  return andThen(room, () => {
    const again = (): Promise<void> | void => extractVisit(visit, scraper, parts);
    const take = (output: PageOutput | undefined): Promise<void> | void =>
      output === undefined
        ? finishDownload(visit, parts).then(again)
        : keep(output, visit, parts)
          ? undefined
          : again();
    // An errback is still due for a page that could not be parsed, and not for one whose own code has failed.
    const fail = (thrown: unknown): Promise<void> | void => {
      const error = (visit.error = toPageError(thrown, 'unreadable'));
      return result.kind === 'ok' && error.code !== 'callback-threw' ? again() : undefined;
    };
    let output;
    try {
      output = runSpider(visit, scraper, parts);
    } catch (error) {
      return fail(error);
    }
    return output instanceof Promise ? output.then(take, fail) : take(output);
  });
}

function runSpider(
  visit: Visit,
  scraper: Scraper,
  parts: ExtractParts,
): PageOutput | undefined | Promise<PageOutput | undefined> {
  const { settings, pool, budget, log, signal } = parts;
  const { request, error, parsed, record } = visit;
  const response = visit.response ?? error?.response;
  const fetched = { request, response, error };
  const code = error === undefined ? request.callback : request.errback;
  const mayLeave = settings.parallel !== undefined && !parts.states.mainThreadCallbacks.has(code);
  if (mayLeave && pool.wants(response === undefined ? 0 : lengthOf(response))) {
    return readInThread(pool, fetched).then((read) => {
      if (read === undefined) return undefined;
      if (NEEDS_STATE in read.counts) {
        parts.states.mainThreadCallbacks.add(code);
        return runSpider(visit, scraper, parts);
      }
      addCounts(record.counts, read.counts);
      noteAnswer(visit, read.bodyLength);
      return read;
    });
  }
  const scope: PageScope = {
    scraper,
    settings,
    log,
    signal,
    counts: record.counts,
    state: () => parts.states.of(record),
    timeoutMs: settings.callbackTimeoutMs ?? CALLBACK_TIMEOUT_MS,
    makeRoom: (bytes) => budget.reserve(record.charge, 'output', bytesWhenParsed(visit) + bytes),
  };
  return parsed?.tree === undefined ? runSteps(readPage(fetched, scope)) : extract(fetched, parsed, scope);
}

/** Moves a page's output to its visit. False if the visit has ended otherwise instead. */
function keep(output: PageOutput, visit: Visit, parts: ExtractParts): boolean {
  const { directive, thrown, items, blocked, evidence } = output;
  const { record } = visit;
  if (record.stateUse !== undefined && (thrown !== undefined || directive?.kind === 'retry')) parts.states.undo(record);
  if (blocked !== undefined) return tryAgain(visit, 'blocked', blocked, parts);
  if (directive?.kind === 'retry' && visit.error === undefined)
    return tryAgain(visit, 'retries-used-up', `the callback still asked for another try: ${directive.reason}`, parts);
  if (isTwin(visit, evidence, parts.job.traps)) return false;
  if (output.links.length > 0 && !parts.layout.hasFrontier) throw noFrontier(`The callback for ${visit.url}`);
  record.madeBy = visit.error === undefined ? 'callback' : 'errback';
  visit.items = items;
  visit.links = withoutTraps(output, visit, parts);
  record.base = output.base;
  place(output, visit, parts.job.store.durable);
  noteValidity(output, visit, parts);
  if (directive?.kind === 'stop') parts.stop(directive.reason);
  if (thrown !== undefined)
    visit.error = new PageError('callback-threw', messageOf(thrown.error), { cause: thrown.error });
  letGo(visit, output.bytes, parts);
  return true;
}

function tryAgain(visit: Visit, code: string, message: string, { settings }: ExtractParts): false {
  const { attempt, retries = settings.retries } = visit.request;
  const retryInMs = attempt < retries ? RETRY_DELAY_MS * 2 ** Math.min(attempt, 6) : undefined;
  visit.error = new PageError(code, message, { retryInMs });
  visit.record.isPage = false;
  return false;
}

/** Gives the items their places, by which a later visit of the same request knows them. */
function place({ items, places: own }: PageOutput, { record }: Visit, durable: boolean): void {
  if (record.madeBy === 'errback') return void (record.places = items.map((_, index) => `e${index}`));
  const digests = record.earlier?.digests;
  const places = digests === undefined ? own : placesAfter(digests, items, own);
  record.places = places?.map(String);
  if (durable) record.made = { items, places };
}

function noteValidity({ items, failures }: PageOutput, { record }: Visit, { job }: ExtractParts): void {
  if (failures.length === 0 && items.length === 0) return;
  if (items.length > 0 || (job.state.counts.items ?? 0) > 0) job.expectations.noteTaken(SCHEMA);
  for (const failure of failures) {
    record.failures.push(failure);
    job.expectations.noteRefused(SCHEMA, failure.message);
  }
}

/** From here on a visit holds only its items and links, unless a stream of the user's may still look at its page. */
function letGo(visit: Visit, outputBytes: number, { budget, layout }: ExtractParts): void {
  noteAnswer(visit);
  if (!layout.showsVisits) visit.response = visit.parsed = undefined;
  budget.measured(visit.record.charge, 'output', outputBytes, bytesWhenParsed(visit));
}

async function readSitemap(visit: Visit, { spider, sitemaps }: Scraper, parts: ExtractParts): Promise<void> {
  const { scope } = parts;
  const { maxBodyBytes, maxPages, maxItems } = parts.settings;
  try {
    const fallback = callbackOf(spider, 'parse') && 'parse';
    const { requests, dates, cut } = await sitemaps.requestsFrom(visit.request, visit.response!, {
      maxBodyBytes,
      fallback,
      scope,
    });
    await parts.job.round?.noteLastmods(dates);
    // A crawl with a limit may never need a further sitemap, so it reads one only when it has run out of pages.
    const isLimited = Math.min(maxPages, maxItems) < Infinity;
    // A recrawl reads the dates in all of them before it gets to the pages.
    const priority = isLimited ? -1 : parts.job.round ? 1 : 0;
    visit.links = groupsOf(requests).map(({ template, urls }) => ({
      template: template.source === 'sitemap' ? template.with({ priority }) : template,
      urls,
    }));
    visit.error = cut;
    letGo(visit, requests.length * SITEMAP_ENTRY_BYTES, parts);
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
    const message = `cannot handle the queued request for ${url}. ${messageOf(cause)} ${advice}`;
    throw new CrawlError('unknown-callback', message, { cause });
  }
}

function noFrontier(what: string): CrawlError {
  const advice = 'Start it with frontier(spider).';
  return new CrawlError(
    'no-frontier',
    `${what} needs a frontier to queue its request, and this pipeline has none. ${advice}`,
  );
}
