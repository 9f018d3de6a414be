import { setTimeout as sleep } from 'node:timers/promises';
import { CrawlError, is, type SinkContext } from '../src/index.js';
import { reasonOf } from './failures.js';

/** The option of every sink that writes to a server. */
export interface WaitOptions {
  /** How long a server that goes away or is overloaded during the crawl is waited for. The default is two minutes. */
  waitMs?: number | undefined;
}

export const waitChecks = { waitMs: is.number(0) };
export const DEFAULT_WAIT_MS = 120_000;

const PAUSE_MS = { first: 100, longest: 2000 };
/** However short the wait for a server that is away, one that is at work gets this long to answer. */
const LEAST_ANSWER_MS = 30_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Waiting extends Pick<SinkContext, 'log' | 'signal'> {
  readonly waitMs: number;
}

/** A server that a sink waits for. */
export interface Patience extends Waiting {
  readonly name: string;
  /** Whether another try may succeed. */
  mayPass(this: void, error: unknown): boolean;
}

/** Calls `attempt`, which must be safe to repeat, with growing pauses until it succeeds or `waitMs` has passed. */
export async function patiently<T>(patience: Patience, attempt: () => Promise<T>): Promise<T> {
  const { name, waitMs, log, signal, mayPass } = patience;
  let deadline: number | undefined;
  for (let pauseMs = PAUSE_MS.first; ; pauseMs = Math.min(pauseMs * 2, PAUSE_MS.longest)) {
    try {
      const result = await attempt();
      if (deadline !== undefined) log.info(`${name} is back.`);
      return result;
    } catch (error) {
      if (signal.aborted || !mayPass(error)) throw error;
      if (deadline === undefined)
        log.warn(`${name} is away (${reasonOf(error)}); waiting up to ${waitMs / 1000} s for it.`);
      deadline ??= performance.now() + waitMs;
      if (performance.now() >= deadline)
        throw unreachable(name, `it has been away for ${waitMs / 1000} s (${reasonOf(error)})`, error);
      await sleep(Math.min(pauseMs, deadline - performance.now() + 1), undefined, { signal });
    }
  }
}

/** How long one call may go unanswered. */
export function answerMs(waitMs: number): number {
  return Math.min(Math.max(waitMs, LEAST_ANSWER_MS), LONGEST_TIMER_MS);
}

/** Rejects if `call` gets no answer, as from a server that is frozen or cut off, or if the crawl is torn down. */
export function answered<T>({ name, waitMs, signal }: Patience, call: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const limitMs = answerMs(waitMs);
    const timer = setTimeout(
      () => reject(unreachable(name, `it has not answered for ${limitMs / 1000} s`)),
      limitMs,
    ).unref();
    const abort = (): void => reject(signal.reason);
    signal.addEventListener('abort', abort);
    void call.then(resolve, reject).finally(() => {
      clearTimeout(timer);
      signal.removeEventListener('abort', abort);
    });
  });
}

/** Whether a connection could not be made, or was lost. */
export function isNetworkError(error: unknown): boolean {
  const { code = '' } = error as NodeJS.ErrnoException;
  return /^(?:E(?:CONN|HOST|NET|PIPE|TIMEDOUT|NOTFOUND|AI_AGAIN)|UND_ERR_(?:SOCKET|\w+_TIMEOUT))/.test(code);
}

function unreachable(name: string, reason: string, cause?: unknown): CrawlError {
  return new CrawlError('output-unreachable', `cannot write to ${name}: ${reason}. Check the server.`, { cause });
}
