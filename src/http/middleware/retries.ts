import { PageError } from '../../model/errors.js';
import type { Middleware } from '../../model/middleware.js';
import type { Request } from '../../model/request.js';
import { LONG_PAUSE_MS } from '../../model/store.js';
import { PASSING_FAILURES } from '../failures.js';
import { isRepeatable } from '../methods.js';
import { retryAfterMs } from '../hosts/retry-after.js';

const FIRST_WAIT_MS = 500;
const MAX_WAIT_MS = 60_000;

/** Whether another try may get another status. */
export function isPassingStatus(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status < 600);
}

/**
 * Asks for another try after a network error, 408, 429 or 5xx. It never sleeps: it throws a PageError with
 * `retryInMs`, and the request waits in the queue. The last try's response or error passes as it is.
 */
export function retries(limit: number): Middleware {
  // A POST may go again only if it is sure to have had no effect, or a middleware asks for that.
  const hasTriesLeft = (request: Request, isHarmless: boolean): boolean =>
    request.attempt < (request.retries ?? (isHarmless || isRepeatable(request.method) ? limit : 0));

  return (request, next) =>
    next(request).then(
      (response) => {
        const { status } = response;
        if (!isPassingStatus(status) || request.acceptStatus?.includes(status)) return response;
        const askedMs = retryAfterMs(response);
        if (!hasTriesLeft(request, status === 429) || askedMs > LONG_PAUSE_MS) return response;
        const retryInMs = Math.max(askedMs, backoffMs(request.attempt));
        throw new PageError(`http-${status}`, `the server answered ${status}`, { retryInMs, response });
      },
      (error: unknown) => {
        if (!(error instanceof PageError) || error.postponed) throw error;
        // Other middleware may ask for a retry too, and is held to the same limit.
        const wasAsked = error.retryInMs !== undefined;
        if (!wasAsked && !PASSING_FAILURES.has(error.code)) throw error;
        const retryInMs = hasTriesLeft(request, wasAsked || error.unsent)
          ? (error.retryInMs ?? backoffMs(request.attempt))
          : undefined;
        if (retryInMs === error.retryInMs) throw error;
        throw error.with({ retryInMs });
      },
    );
}

/** Jitter keeps requests that failed together from coming back together. */
function backoffMs(attempt: number): number {
  return Math.round(Math.min(FIRST_WAIT_MS * 2 ** attempt, MAX_WAIT_MS) * (0.75 + Math.random() / 2));
}
