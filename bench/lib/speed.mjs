import { runCrawler } from './crawlers.mjs';
import { median, repeat } from './measure.mjs';
import { jobFor } from './sites.mjs';
import { readWork } from './work.mjs';

/** One checked run of a crawler over some copies of a served site. */
export async function crawlSite(crawler, site, prefixes) {
  const { output, ...usage } = await runCrawler(crawler, jobFor(site, prefixes));
  const texts = await readWork(output, prefixes);
  const pages = texts.size * prefixes;
  console.error(`${site.name}, ${crawler}: ${pages} pages in ${usage.seconds.toFixed(1)} s`);
  return { site: site.name, crawler, prefixes, pages, ...usage, pagesPerSecond: pages / usage.seconds, texts };
}

/**
 * Adds prefixes until a run lasts about `seconds`, so that start-up weighs the same for a fast crawler and a slow
 * one. Gives the median of `runs` runs of that size.
 */
export async function timeCrawler(crawler, site, { seconds, runs, prefixes = 1 }) {
  const enough = Math.max(Math.min(seconds, 5), seconds * 0.7);
  let result = await crawlSite(crawler, site, prefixes);
  while (result.seconds < enough) {
    result = await crawlSite(crawler, site, Math.ceil((result.prefixes * seconds * 1.1) / result.seconds));
  }
  return median([result, ...(await repeat(runs - 1, () => crawlSite(crawler, site, result.prefixes)))]);
}
