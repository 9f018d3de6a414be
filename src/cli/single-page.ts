import { readFileSync } from 'node:fs';
import { basename, extname } from 'node:path';
import {
  type CrawlOptions,
  type Json,
  layerOptions,
  openSession,
  type Page,
  pageOf,
  request,
  type Session,
  usageError,
} from '../index.js';
import { type FetchFlags, fetchOptionsOf } from './flags/fetch-flags.js';
import { hasScheme, httpUrl } from './flags/values.js';
import { isFile } from './project/find.js';
import type { Terminal } from './terminal.js';

export interface PageFlags extends FetchFlags {
  url?: string;
  data?: Json;
}

const TYPES: Readonly<Record<string, string>> = {
  '.json': 'application/json',
  '.xml': 'application/xml',
  '.rss': 'application/xml',
  '.atom': 'application/xml',
};

/** A session with the flags laid over `base`. A crawl's listeners have no part in it. */
export function sessionFor(
  flags: PageFlags,
  base: CrawlOptions,
  terminal: Terminal,
): { session: Session; options: CrawlOptions } {
  const options = { ...layerOptions(base, fetchOptionsOf(flags, base)), on: undefined, threads: 0, logger: terminal };
  return { session: openSession(options), options };
}

/** Checks that `target` is a URL or a saved page, and returns what fetches or reads it. */
export function pageSource(target: string, { url, data, encoding }: PageFlags): (session: Session) => Promise<Page> {
  if (!isFile(target)) {
    if (!hasScheme(target) && /\.(?:x?html?|xml|json)$|^[./]/i.test(target))
      throw usageError(`There is no file ${target}.`);
    const asked = request(httpUrl(target), { data });
    return (session) => session.fetch(asked);
  }
  const headers = { 'content-type': TYPES[extname(target).toLowerCase()] ?? 'text/html' };
  // The .invalid domain never resolves, so following a relative link cannot reach a stranger's site.
  const address = url ?? `http://saved-page.invalid/${encodeURIComponent(basename(target))}`;
  return async () => pageOf({ url: address, body: readFileSync(target), headers, data, encoding });
}
