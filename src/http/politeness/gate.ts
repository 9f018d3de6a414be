import type { FetchSettings } from '../../model/fetch-options.js';
import type { Pace } from '../../model/store.js';
import { MAX_TIMER_MS } from '../../model/timers.js';
import { closed } from '../failures.js';
import { Recent } from '../../model/recent.js';
import { Throttle } from './throttle.js';

const REMEMBERED_HOSTS = 10_000;

interface Waiter {
  readonly isSpaced: boolean;
  resolve(): void;
  reject(error: Error): void;
}

/** What is known of one host. Times are those of `performance.now()`. */
export class Host {
  readonly throttle: Throttle;
  readonly waiting: Waiter[] = [];
  onWire = 0;
  crawlDelayMs = 0;
  startedAt = -Infinity;
  pausedUntil = 0;
  /** Its response heads need mending. */
  isSloppy = false;
  timer: NodeJS.Timeout | undefined;

  constructor(perHost: number) {
    this.throttle = new Throttle(perHost);
  }
}

/**
 * Holds every request that is about to reach the wire to its host's pace and to `concurrency`. A slot is held only
 * while on the wire, never while waiting for another request, so nothing can deadlock here.
 */
export class Gate {
  readonly #settings: FetchSettings;
  readonly #usual: Pace;
  readonly #hosts = new Recent<Host>(REMEMBERED_HOSTS, {
    isPinned: (host) => host.onWire + host.waiting.length > 0 || this.#waitMs(host, true) > 0,
  });
  /** Hosts that wait for nothing but room under `concurrency`, in turn. */
  readonly #crowdedOut = new Set<Host>();
  #onWire = 0;

  constructor(settings: FetchSettings) {
    this.#settings = settings;
    this.#usual = { limit: settings.perHost, delayMs: settings.delayMs, pauseMs: 0 };
  }

  host(name: string): Host {
    let host = this.#hosts.get(name);
    if (host === undefined) {
      host = new Host(Math.min(this.#settings.perHost, Number.MAX_SAFE_INTEGER));
      this.#hosts.set(name, host);
    }
    return host;
  }

  /** The same object for as long as nothing slows the host. */
  paceOf(name: string): Pace {
    const host = this.#hosts.get(name);
    if (host === undefined) return this.#usual;
    const { limit } = host.throttle;
    const delayMs = this.#delayMs(host);
    const pauseMs = host.pausedUntil === 0 ? 0 : Math.max(0, Math.ceil(host.pausedUntil - performance.now()));
    const isUsual = limit === this.#usual.limit && delayMs === this.#usual.delayMs && pauseMs === 0;
    return isUsual ? this.#usual : { limit, delayMs, pauseMs };
  }

  /** Takes a slot: at once, or by the promise that it returns. Unless `isSpaced`, delays are not kept or started. */
  enter(host: Host, isSpaced: boolean): Promise<void> | undefined {
    const hasRoom = host.onWire < host.throttle.limit && this.#onWire < this.#settings.concurrency;
    if (hasRoom && host.waiting.length === 0 && this.#waitMs(host, isSpaced) <= 0) {
      this.#take(host, isSpaced);
      return undefined;
    }
    return new Promise((resolve, reject) => {
      host.waiting.push({ isSpaced, resolve, reject });
      this.#admit(host);
    });
  }

  leave(host: Host): void {
    host.onWire--;
    this.#onWire--;
    if (host.waiting.length > 0) this.#crowdedOut.add(host);
    if (this.#crowdedOut.size === 0) return;
    for (const next of this.#crowdedOut) {
      if (this.#onWire >= this.#settings.concurrency) break;
      this.#crowdedOut.delete(next);
      this.#admit(next);
    }
  }

  close(): void {
    for (const host of this.#hosts.values()) {
      clearTimeout(host.timer);
      for (const waiter of host.waiting.splice(0)) waiter.reject(closed());
    }
  }

  #admit(host: Host): void {
    while (host.waiting.length > 0 && host.onWire < host.throttle.limit) {
      const { isSpaced } = host.waiting[0]!;
      const waitMs = this.#waitMs(host, isSpaced);
      if (waitMs > 0) {
        clearTimeout(host.timer);
        host.timer = setTimeout(() => this.#admit(host), Math.min(Math.ceil(waitMs), MAX_TIMER_MS));
        return;
      }
      if (this.#onWire >= this.#settings.concurrency) return void this.#crowdedOut.add(host);
      this.#take(host, isSpaced);
      host.waiting.shift()!.resolve();
    }
  }

  #take(host: Host, isSpaced: boolean): void {
    host.onWire++;
    this.#onWire++;
    if (isSpaced) host.startedAt = performance.now();
  }

  #delayMs(host: Host): number {
    return Math.max(this.#settings.delayMs, host.crawlDelayMs, host.throttle.delayMs);
  }

  #waitMs(host: Host, isSpaced: boolean): number {
    const delayMs = isSpaced ? this.#delayMs(host) : 0;
    if (delayMs === 0 && host.pausedUntil === 0) return 0;
    return Math.max(host.startedAt + delayMs, host.pausedUntil) - performance.now();
  }
}
