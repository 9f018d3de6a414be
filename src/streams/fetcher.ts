import type { Duplex } from 'node:stream';
import { FETCH_CHECKS, type FetchOptions } from '../model/fetch-options.js';
import { checkOptions } from '../model/options.js';
import { download } from '../engine/download-step.js';
import { crawlAttempt } from '../threads/page-thread.js';
import { visitStage } from './stage.js';

/**
 * Downloads each request through the middleware, many at once, and gives the visit its `response`. A status that is
 * not accepted becomes the visit's `error`.
 *
 * @example
 * await pipeline(frontier(blog), dedupe(), fetcher({ middleware: [signRequests] }), decode(), parse(), extract(blog), jsonl());
 */
export function fetcher(options: FetchOptions = {}): Duplex {
  crawlAttempt.note();
  checkOptions('fetcher()', options, FETCH_CHECKS);
  // Making the downloader checks its settings, which must happen before a sink further down empties its file.
  return visitStage({ name: 'fetcher', options, open: ({ downloader }) => downloader.open(), step: download });
}
