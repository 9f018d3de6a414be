import { HostSlots } from '../../model/host-slots.js';
import type { FetchSettings } from '../../model/fetch-options.js';
import { Health } from './health.js';
import { Throttle } from './throttle.js';

/** A request that waits for a slot. Unless `isSpaced`, it neither keeps a delay nor starts one. */
export interface Waiter {
  readonly isSpaced: boolean;
  resolve(): void;
  reject(error: Error): void;
}

/** All that is known of one host. Times are those of `performance.now()`. */
export class Host {
  /** With its port. */
  readonly name: string;
  readonly slots = new HostSlots();
  readonly throttle: Throttle;
  readonly health: Health;
  readonly waiting: Waiter[] = [];
  /** Its requests on the wire that have long had no byte. */
  silent = 0;
  /** Its downloads that are paused until the crawl has memory for them. */
  heldUp = 0;
  /** When a request was last given a slot. */
  admittedAt = 0;
  /** Its response heads need mending. */
  isSloppy = false;
  timer: NodeJS.Timeout | undefined;
  readonly #leastDelayMs: number;
  #crawlDelayMs = 0;

  constructor(name: string, { perHost, delayMs, outageMs }: FetchSettings) {
    this.name = name;
    this.throttle = new Throttle(Math.min(perHost, Number.MAX_SAFE_INTEGER));
    this.health = new Health(outageMs);
    this.#leastDelayMs = delayMs;
    this.updatePace();
  }

  set crawlDelayMs(delayMs: number) {
    this.#crawlDelayMs = delayMs;
    this.updatePace();
  }

  get isBusy(): boolean {
    return this.slots.inUse + this.waiting.length > 0;
  }

  /** What is left of its `Retry-After`. */
  get pauseMs(): number {
    const { pausedUntil } = this.slots;
    return pausedUntil === 0 ? 0 : Math.max(0, Math.ceil(pausedUntil - performance.now()));
  }

  /** To be called when the throttle has changed. */
  updatePace(pauseMs = 0): void {
    const delayMs = Math.max(this.#leastDelayMs, this.#crawlDelayMs, this.throttle.delayMs);
    this.slots.setPace({ limit: this.throttle.limit, delayMs, pauseMs }, pauseMs && performance.now());
  }

  /** How long the next request must wait, if it has a slot. */
  waitMs(isSpaced: boolean): number {
    const { slots } = this;
    return isSpaced && slots.delayMs > 0 ? slots.nextStart - performance.now() : this.pauseMs;
  }
}
