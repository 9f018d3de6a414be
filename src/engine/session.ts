import { contentOf } from '../document/content.js';
import type { Failure } from '../model/errors.js';
import type { Logger } from '../model/logger.js';
import type { Json } from '../model/json.js';
import { requestsIn } from '../model/link-group.js';
import type { Request } from '../model/request.js';
import { Response, type ResponseHeaders } from '../model/response.js';
import type { Counts } from '../model/stats.js';
import { checkCrawlOptions, type CrawlOptions } from '../spider/options.js';
import { Page, type SpiderArgs } from '../spider/page.js';
import { request } from '../spider/request.js';
import { Scraper } from '../page/scraper.js';
import { checkNames, type Spider } from '../spider/spider.js';
import { Crawl } from './crawl.js';
import { fetchNow } from './fetching.js';

/** Fetches single pages with a crawl's middleware and guards, keeping cookies from one to the next. */
export interface Session {
  /** Resolves for any status. */
  fetch(target: string | URL | Request): Promise<Page>;
  close(): Promise<void>;
}

/**
 * Opens a session, for pages that are fetched one by one.
 *
 * @example
 * const session = openSession();
 * const form = await session.fetch('https://blog.example/login');
 * const inside = await session.fetch(form.submit('form', { user, password }));
 * await session.close();
 */
export function openSession(options: CrawlOptions = {}): Session {
  checkCrawlOptions(options, 'openSession()');
  const crawl = new Crawl(undefined, { threads: 0 }, options);
  return {
    async fetch(target) {
      const asked = target instanceof URL || typeof target === 'string' ? request(target) : target;
      if (asked.referrer === undefined) crawl.scope.addStart(asked.url);
      return fetchNow(crawl, asked);
    },
    close: () => crawl.close(),
  };
}

/**
 * Fetches one page, whatever its status.
 *
 * @example
 * const page = await fetchPage('https://blog.example/');
 */
export async function fetchPage(target: string | URL | Request, options?: CrawlOptions): Promise<Page> {
  const session = openSession(options);
  try {
    return await session.fetch(target);
  } finally {
    await session.close();
  }
}

/** What `pageOf()` makes a page of. */
export interface SavedPage {
  url: string;
  /** Bytes are decoded as a download's are. */
  body: string | Uint8Array;
  headers?: ResponseHeaders;
  status?: number;
  data?: Json;
  /** The default is now. Give it to test dates such as "3 days ago". */
  fetchedAt?: Date;
  /** Overrides the charset that the page declares. */
  encoding?: string;
}

/**
 * Makes a page without the network, to test a callback on.
 *
 * @example
 * const page = pageOf({ url: 'https://blog.example/post/1', body: await readFile('post.html') });
 */
export function pageOf({ url, data, encoding, ...answer }: SavedPage): Page {
  const asked = request(url, { data });
  const isMarkup = typeof answer.body === 'string' && /^\s*<(?!\?xml)/.test(answer.body);
  const response = new Response({
    request: asked,
    headers: isMarkup ? { 'content-type': 'text/html' } : {},
    ...answer,
  });
  return new Page({ request: asked, response, content: contentOf(response, encoding), args: {} });
}

/**
 * Runs one of a spider's callbacks on a page, with its middleware and schema. Without a `callback`, the page is taken
 * as a start page: it goes to `parse` and the rules. `counts` has what `page.count()` added. Rejects with what the
 * callback throws.
 *
 * @example
 * const { items } = await runCallback(blog, page, { callback: 'article' });
 */
export async function runCallback<T>(
  spider: Spider<T>,
  page: Page,
  { callback, args, logger }: { callback?: string | undefined; args?: SpiderArgs | undefined; logger?: Logger } = {},
): Promise<{ items: T[]; requests: Request[]; failures: Failure[]; counts: Counts }> {
  checkNames(spider, { callback });
  const { response, content } = page;
  const name = callback ?? page.request.callback;
  const asked = page.request.with({ callback: name, followRules: (name ?? 'parse') === 'parse' });
  const counts: Counts = {};
  const given = new Page({
    counts,
    log: logger ?? spider.settings?.logger ?? page.log,
    request: asked,
    response,
    content,
    args: { ...spider.settings?.args, ...page.args, ...args },
  });
  const { items, links, failures, thrown } = await new Scraper(spider).scrape(given);
  if (thrown !== undefined) throw thrown.error;
  return { items: items as T[], requests: requestsIn(links), failures, counts };
}
