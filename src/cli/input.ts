import {
  type CrawlHandle,
  type Failure,
  type Listeners,
  readStartUrls,
  type Request,
  type StartUrlOptions,
  usageError,
} from '../index.js';

/** Start URLs from `-i` or stdin. */
export interface Input {
  requests: AsyncIterable<Request | string>;
  /** Hands the bad rows to the crawl. */
  listeners: Listeners;
}

/**
 * Reads as far as the first row, so that a missing, empty or unreadable file is refused before any output is opened.
 * The rest is read as the crawl asks for it, after `urls`.
 */
export async function openInput(file: string, urls: readonly string[], reading: StartUrlOptions): Promise<Input> {
  const early: Failure[] = [];
  let crawl: CrawlHandle | undefined;
  // A resumed job reads its input from the top, and has counted this many of the bad rows before.
  let counted = 0;
  const report = (to: CrawlHandle, failure: Failure): void => (counted-- > 0 ? undefined : to.fail(failure));
  let onBadRow!: (failure: Failure) => void;
  const badRow = new Promise<'bad'>((resolve) => {
    onBadRow = (failure) => {
      if (crawl === undefined) early.push(failure);
      else report(crawl, failure);
      resolve('bad');
    };
  });

  const rows = readStartUrls(file === '-' ? process.stdin : file, { ...reading, onBadRow })[Symbol.asyncIterator]();
  const first = rows.next();
  const opening = await Promise.race([first, badRow]);
  if (opening !== 'bad' && opening.done && urls.length === 0) {
    throw usageError(
      file === '-' ? 'Give a URL or a spider to crawl: stdin has no URLs. See --help.' : `${file} has no URLs.`,
    );
  }

  async function* requests(): AsyncGenerator<Request | string> {
    try {
      yield* urls;
      for (let row = await first; !row.done; row = await rows.next()) yield row.value;
    } finally {
      await rows.return?.();
    }
  }
  function start(handle: CrawlHandle): void {
    crawl = handle;
    counted = handle.stats().failures['bad-row'] ?? 0;
    for (const failure of early.splice(0)) report(handle, failure);
  }
  return { requests: requests(), listeners: { start } };
}
