import { CrawlError, type Failure, hideCredentials, messageOf } from '../model/errors.js';
import { type Logger, printable } from '../model/logger.js';
import type { Listeners } from '../spider/options.js';

const MOST_WARNINGS = 20;

type Name = keyof Listeners;
type ArgumentsOf<Event extends Name> = Parameters<NonNullable<Listeners[Event]>>;
type Listener = (...args: unknown[]) => unknown;

/** Calls the listeners of the spider, of its settings and of the caller. */
export class Events {
  readonly #listeners: Partial<Record<Name, Listener[]>> = {};
  readonly #log: Logger;
  readonly #onError: (error: CrawlError) => void;
  #failures = 0;

  constructor(sets: readonly (Listeners | undefined)[], log: Logger, onError: (error: CrawlError) => void) {
    this.#log = log;
    this.#onError = onError;
    for (const set of new Set(sets)) {
      for (const [name, listener] of Object.entries(set ?? {}) as [Name, Listener | undefined][]) {
        if (listener !== undefined) (this.#listeners[name] ??= []).push(listener.bind(set));
      }
    }
  }

  wants(name: Name): boolean {
    return this.#listeners[name] !== undefined;
  }

  /** Tells the listeners, and does not wait for them. */
  emit<Event extends Name>(name: Event, ...args: ArgumentsOf<Event>): void {
    const listeners = this.#listeners[name];
    if (listeners === undefined) return;
    for (const listener of listeners) {
      try {
        const result = listener(...args);
        if (result instanceof Promise) result.catch((error: unknown) => this.#onError(listenerFailed(name, error)));
      } catch (error) {
        this.#onError(listenerFailed(name, error));
      }
    }
  }

  /** Tells the listeners in turn, waiting for each. */
  async announce<Event extends Name>(name: Event, ...args: ArgumentsOf<Event>): Promise<void> {
    try {
      for (const listener of this.#listeners[name] ?? []) await listener(...args);
    } catch (error) {
      throw listenerFailed(name, error);
    }
  }

  dropped(kind: 'request' | 'item', url: string | undefined, reason: string): void {
    if (this.#listeners.drop !== undefined) this.emit('drop', { kind, url: url && hideCredentials(url), reason });
  }

  /** A failure is never silent: if nobody listens, the first few are warned of. */
  failed(given: Failure): void {
    const failure = { ...given, url: hideCredentials(given.url), message: hideCredentials(given.message) };
    if (this.#listeners.failure !== undefined) return this.emit('failure', failure);
    if (++this.#failures > MOST_WARNINGS) return;
    const rest = this.#failures === MOST_WARNINGS ? ' Further failures are counted, not shown.' : '';
    this.#log.warn(printable(`${failure.kind} failed (${failure.code}) at ${failure.url}: ${failure.message}${rest}`));
  }
}

function listenerFailed(name: Name, cause: unknown): CrawlError {
  return new CrawlError('listener-failed', `the "${name}" listener threw: ${messageOf(cause)}`, { cause });
}
