import { IndexedSet } from '../../model/indexed-set.js';
import { closed } from '../failures.js';
import { MAX_TIMER_MS } from '../../model/timers.js';
import type { Exchange } from './exchange.js';

/** A paused exchange's deadline moves when it goes on, so one that is past it is looked at again soon. */
const PAUSED_LOOK_MS = 250;

/** Ends the exchanges that overrun, with one timer for them all. */
export class Deadlines {
  readonly #open = new IndexedSet<Exchange>();
  #timer: NodeJS.Timeout | undefined;
  #wakesAt = Infinity;

  watch(exchange: Exchange): void {
    this.#open.add(exchange);
    if (exchange.deadline < this.#wakesAt) this.#wakeAt(exchange.deadline);
  }

  forget(exchange: Exchange): void {
    this.#open.delete(exchange);
  }

  close(): void {
    clearTimeout(this.#timer);
    for (const exchange of this.#open) exchange.fail(closed());
  }

  #wakeAt(time: number): void {
    clearTimeout(this.#timer);
    this.#wakesAt = time;
    const waitMs = Math.min(Math.max(1, time - performance.now()), MAX_TIMER_MS);
    // Sockets are read first: after a long callback, an answer that came in time may be waiting there.
    this.#timer = setTimeout(() => setImmediate(() => this.#sweep()), waitMs).unref();
  }

  #sweep(): void {
    const now = performance.now();
    let next = Infinity;
    for (const exchange of this.#open) {
      if (exchange.isPaused) next = Math.min(next, Math.max(exchange.deadline, now + PAUSED_LOOK_MS));
      else if (exchange.deadline <= now) exchange.expire();
      else next = Math.min(next, exchange.deadline);
    }
    this.#wakesAt = Infinity;
    if (next < Infinity) this.#wakeAt(next);
  }
}
