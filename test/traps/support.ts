import { hash } from 'node:crypto';
import { crawled, titles } from '../support/crawling.js';
import { type Reply, serve } from '../support/site.js';

let tokens = 0;

/** It looks random, and is the same in each run. */
export const token = () => hash('md5', String(tokens++));

/** Words that no other page has. */
export const ownText = () => `<p>${token().replaceAll(/\d/g, 'x')}</p>`;

/** Serves a site whose every page is made from its target, and follows all its links from `start`. */
export async function crawlSite(make: (target: string) => Reply, start = '/', options = {}) {
  const site = await serve({ '*': (request) => make(request.url!) });
  const end = await crawled(titles(site.url(start)), { maxPages: 1500, ...options });
  return { ...end, site, requests: site.targets().length, dropped: end.stats.dropped };
}
