// The steps from a response to items and requests. They are plain functions, so any thread can run them.
import { buildTree, type TreeData } from '../document/build.js';
import { type Content, contentOf } from '../document/content.js';
import { Document } from '../document/document.js';
import { refreshTarget } from '../document/refresh.js';
import { PackedResponse } from '../http/packed-response.js';
import type { PageError } from '../model/errors.js';
import type { Logger } from '../model/logger.js';
import type { Request } from '../model/request.js';
import type { Response } from '../model/response.js';
import type { State } from '../model/state.js';
import type { Counts } from '../model/stats.js';
import { Page, type SpiderArgs } from '../spider/page.js';
import type { PageOutput } from './spider-output.js';
import type { ScrapeControls, Scraper } from './scraper.js';

/** What the steps need of a crawl's settings. */
export interface PageSettings {
  readonly encoding?: string | undefined;
  readonly args: SpiderArgs;
}

/** A request that has been answered, or with `error` has failed for good. */
export interface Fetched {
  readonly request: Request;
  readonly response: Response | undefined;
  readonly error?: PageError | undefined;
}

export interface Parsed {
  readonly content: Content;
  /** Missing for what is neither HTML nor XML. */
  readonly tree: TreeData | undefined;
}

/** What a page's callback runs with. */
export interface PageScope extends ScrapeControls {
  readonly scraper: Scraper;
  readonly settings: PageSettings;
  readonly log: Logger;
  readonly counts: Counts;
  /** Called when the spider's code first asks for the state. */
  readonly state?: (() => State) | undefined;
}

/** Work that pauses between steps. Many pages take a step faster together, while its code is in the CPU's cache. */
export type Steps<Result> = Generator<undefined, Result, undefined>;

/** A page's whole life between its download and its item stages. `undefined` if {@link unpack} refuses it. */
export function* readPage(fetched: Fetched, scope: PageScope): Steps<PageOutput | Promise<PageOutput> | undefined> {
  const { response, error } = fetched;
  if (response === undefined || error !== undefined) return extract(fetched, undefined, scope);
  if (!unpack(response)) return undefined;
  yield;
  const content = decode(response, scope.settings);
  const tree = parse(response, content);
  yield;
  return extract(fetched, { content, tree }, scope);
}

export function runSteps<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/**
 * Unpacks a body that is still packed. False if the download is not over after all, because the body is damaged, too
 * large, or refreshes to another URL. The downloader has the rules for those.
 */
export function unpack(response: Response): boolean {
  return !(response instanceof PackedResponse) || (response.tryToUnpack() && refreshTarget(response) === undefined);
}

export function decode(response: Response, { encoding }: Pick<PageSettings, 'encoding'>): Content {
  return contentOf(response, encoding);
}

/** Throws a PageError for a page that is past a limit. */
export function parse(response: Response, { kind, encoding, syntax }: Content): TreeData | undefined {
  return kind === 'html' || kind === 'xml' ? buildTree(response.body, encoding, syntax) : undefined;
}

/** Runs the rules and the callback, or the errback. It never throws: the output says what they threw. */
export function extract(
  fetched: Fetched,
  parsed: Parsed | undefined,
  scope: PageScope,
): PageOutput | Promise<PageOutput> {
  return scope.scraper.scrape(pageFor(fetched, parsed, scope), scope);
}

/** The page as a callback sees it. Whatever `parsed` lacks, it works out when it is asked. */
export function pageFor(
  { request, response, error }: Fetched,
  parsed: Parsed | undefined,
  { settings, log, counts, state }: Pick<PageScope, 'settings' | 'log' | 'counts' | 'state'>,
): Page {
  const content = parsed?.content;
  const document =
    parsed?.tree && new Document(parsed.tree, response!.body, { url: response!.url, encoding: content!.encoding });
  return new Page({ request, response, content, document, error, args: settings.args, log, counts, state });
}
