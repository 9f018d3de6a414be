import { CrawlError, messageOf, usageError } from '../model/errors.js';
import type { Request } from '../model/request.js';
import type { SpiderArgs } from '../spider/page.js';
import { toRequest } from '../spider/request.js';
import { sitemapRequest } from '../spider/sitemaps.js';
import { checkNames, type Spider } from '../spider/spider.js';
import { originOf } from '../url/parts.js';
import type { Scope } from '../url/scope.js';

/** Makes a start request of a URL or a request that the user gave, and brings its host into scope. */
export function startRequest(target: unknown, spider: Spider<unknown> | undefined, scope: Scope): Request {
  const request = toRequest(target);
  if (spider !== undefined) checkNames(spider, request);
  scope.addStart(request.url);
  return request.with({ source: 'start', followRules: true });
}

/** The generators and streams that a crawl has begun to read, and whether it reached their end. */
const usedUp = new WeakMap<object, boolean>();

/**
 * Finds what is wrong with the start URLs before any output is touched. A list is at hand, so all its hosts are in
 * scope, and get the crawl's credentials, from the first request on.
 */
export function checkStarts(spider: Spider<unknown>, scope: Scope, isResumed: boolean): void {
  const { startUrls = [], sitemapUrls = [] } = spider;
  checkList(startUrls, spider, scope);
  checkList(sitemapUrls, spider, scope);
  if (usedUp.has(startUrls) && !(isResumed && usedUp.get(startUrls))) {
    throw usageError(
      'An earlier crawl has used up these start URLs: a generator or a stream can be read only once. ' +
        'Give startUrls a function that makes a new one.',
    );
  }
}

function checkList(targets: unknown, spider: Spider<unknown>, scope: Scope): void {
  if (Array.isArray(targets)) for (const target of targets) startRequest(target, spider, scope);
}

/** A spider's start requests, read lazily. */
export async function* startRequests(spider: Spider<unknown>, args: SpiderArgs, scope: Scope): AsyncGenerator<Request> {
  const { startUrls = [], sitemapUrls = [], sitemap } = spider;
  try {
    const targets = typeof startUrls === 'function' ? await startUrls(args) : startUrls;
    if (targets !== startUrls) checkList(targets, spider, scope);
    const readsOnce = 'next' in startUrls || 'pipe' in startUrls;
    if (readsOnce) usedUp.set(startUrls, false);
    for (const url of sitemapUrls) yield sitemapRequest(startRequest(url, spider, scope).url);

    const discovered = new Set<string>();
    for await (const target of targets) {
      const request = startRequest(target, spider, scope);
      if (!Array.isArray(targets)) scope.checkListed(request.url);
      yield request;
      if (!sitemap?.discover || discovered.has(originOf(request.url))) continue;
      discovered.add(originOf(request.url));
      yield sitemapRequest(`${originOf(request.url)}/robots.txt`);
    }
    if (readsOnce) usedUp.set(startUrls, true);
  } catch (error) {
    if (error instanceof CrawlError) throw error;
    throw new CrawlError('start-failed', `cannot read the start URLs: ${messageOf(error)}`, { cause: error });
  }
}
