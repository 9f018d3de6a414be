import { CrawlError } from '../model/errors.js';

/** The error for a crawl whose signal fired. It has the name and code of Node's own. */
export function abortError(reason: unknown): CrawlError {
  return Object.assign(new CrawlError('ABORT_ERR', 'the crawl was aborted.', { cause: reason }), {
    name: 'AbortError',
  });
}

/** Waits for user code, which may never answer, only until `signal` fires. */
export function unlessAborted<T>(work: T | Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(abortError(signal.reason));
    if (signal.aborted) giveUp();
    else signal.addEventListener('abort', giveUp);
    void Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', giveUp));
  });
}
