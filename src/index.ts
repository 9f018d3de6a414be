// TypeScript loads no @types package unasked, and without this one every stream and Buffer below would be `any`.
/// <reference types="node" preserve="true" />

// Crawling
export { defineConfig } from './config.js';
export { crawl, run } from './crawl.js';
export { jobStatus } from './stores/open.js';
export { fetchPage, openSession, pageOf, runCallback, type SavedPage, type Session } from './engine/session.js';

// Spiders and pages
export type { Article, MarkdownOptions } from './content/article/article.js';
export type { TableOptions } from './content/table.js';
export type { FormFields, FormFile } from './document/form.js';
export type { Link } from './document/links.js';
export { type Selector, selector, type SelectorList, type SelectorOptions } from './document/selector.js';
export type { XPathOptions } from './document/xpath/parse.js';
export { checkCredentials } from './http/check-credentials.js';
export { readStartUrls, type StartUrlOptions } from './input/start-urls.js';
export { type LayeredOptions, layerOptions } from './spider/layers.js';
export { linkExtractor, type LinkOptions } from './spider/link-extractor.js';
export type {
  Branch,
  CrawlHandle,
  CrawlOptions,
  Expect,
  ItemStep,
  Listeners,
  RecrawlOptions,
} from './spider/options.js';
export type { Page, PageData, SpiderArgs } from './spider/page.js';
export { request, type RequestOptions } from './spider/request.js';
export type { Rule } from './spider/rules.js';
export {
  type Callback,
  defineSpider,
  isSpider,
  type Setup,
  type Spider,
  type SpiderMiddleware,
} from './spider/spider.js';
export { type Trap, TRAPS } from './traps/guards.js';
export { type DateOptions, parseDate } from './values/parse-date.js';
export { type NumberOptions, parseNumber, parsePrice, type Price } from './values/parse-number.js';

// Streams
export type { Visit } from './engine/visit.js';
export { branch, defineSink, type Sink } from './streams/branch.js';
export { decode } from './streams/decode.js';
export { dedupe } from './streams/dedupe.js';
export { eachItem, type ItemStage } from './streams/each-item.js';
export { eachVisit } from './streams/each-visit.js';
export { extract } from './streams/extract.js';
export { fetcher } from './streams/fetcher.js';
export { frontier } from './streams/frontier.js';
export { items, type ItemStream } from './streams/items.js';
export { parse } from './streams/parse.js';
export { toJsonLines } from './streams/to-json-lines.js';

// For middleware, item stages and sinks of your own
export { syncToDisk } from './files/disk-sync.js';
export { extensionIn, extensionInHeaders } from './files/extensions.js';
export { checkSameFile, lockFile } from './files/lock.js';
export { fillName, fillSpider } from './files/names.js';
export { CrawlError, type Failure, hideCredentials, messageOf, PageError, usageError } from './model/errors.js';
export type { FetchOptions } from './model/fetch-options.js';
export { drop, type ItemContext, type ItemFunction, type ItemProcessor } from './model/item-stage.js';
export type { Json } from './model/json.js';
export { type Key, keyCheck, keyValues } from './model/key.js';
export { type Logger, printable } from './model/logger.js';
export type { Middleware, Next } from './model/middleware.js';
export { checkOptions, is } from './model/options.js';
export { Request } from './model/request.js';
export { type FetchedJson, Response } from './model/response.js';
export { type RoundStats, roundsIn } from './model/rounds.js';
export type { Item, Receipt, Row, SinkContext, SinkDriver } from './model/sink.js';
export type { PausedHost, Stats } from './model/stats.js';
export type { State } from './model/state.js';
export type { JobStatus } from './model/store.js';
export { toJson } from './model/to-json.js';
export { createSeenSet } from './seen/create.js';
export type { SeenSet } from './seen/seen-set.js';
export { writableDriver } from './streams/writable-driver.js';
