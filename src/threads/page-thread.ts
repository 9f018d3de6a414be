import { workerData } from 'node:worker_threads';
import { usageError } from '../model/errors.js';

const isPageThread = (workerData as { crawlpipe?: unknown } | null)?.crawlpipe !== undefined;
let wasMade = false;

/** A module that starts a crawl as it loads would start one more in every page thread. */
export const crawlAttempt = {
  /** Called for each crawl that is about to start. It throws in a page thread. */
  note(): void {
    wasMade = isPageThread;
    this.throwIfMade();
  },
  /** The module may have caught the first error. */
  throwIfMade(): void {
    if (!wasMade) return;
    throw usageError(
      'It starts a crawl when it is loaded, and each thread loads it. Move the spider into a module of its own, or ' +
        "start the crawl only if (isMainThread), from 'node:worker_threads'.",
    );
  },
};
