import { CrawlError, messageOf } from '../model/errors.js';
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

/** A spider's start requests, read lazily. */
export async function* startRequests(spider: Spider<unknown>, args: SpiderArgs, scope: Scope): AsyncGenerator<Request> {
  const { startUrls = [], sitemapUrls = [], sitemap } = spider;
  try {
    const targets = typeof startUrls === 'function' ? await startUrls(args) : startUrls;
    // A list is at hand, so a mistake in it is found, and all its hosts are in scope, before anything is fetched.
    if (Array.isArray(targets)) for (const target of targets) startRequest(target, spider, scope);
    for (const url of sitemapUrls) yield sitemapRequest(startRequest(url, spider, scope).url);

    const discovered = new Set<string>();
    for await (const target of targets) {
      const request = startRequest(target, spider, scope);
      yield request;
      if (!sitemap?.discover || discovered.has(originOf(request.url))) continue;
      discovered.add(originOf(request.url));
      yield sitemapRequest(`${originOf(request.url)}/robots.txt`);
    }
  } catch (error) {
    if (error instanceof CrawlError) throw error;
    throw new CrawlError('start-failed', `cannot read the start URLs: ${messageOf(error)}`, { cause: error });
  }
}
