import { randomBytes } from 'node:crypto';
import { PageError } from '../../model/errors.js';
import type { Pace, SharedSlots, Slot } from '../../model/store.js';
import { closedError } from './errors.js';
import type { FreeSlot, HeldSlots } from './held-slots.js';
import { type BorrowResult, listOf } from './protocol.js';
import { toScriptPace } from './reports.js';
import type { RedisSession } from './session.js';

/** After so long, a waiting worker gives up its unused slots too: their leases may be waiting for this very request. */
const PATIENCE_MS = 1000;

interface Waiter {
  /** Of the slot that it is to get. */
  readonly name: string;
  readonly pace: Pace;
  readonly isSpaced: boolean;
  readonly since: number;
  resolve(slot: Slot): void;
  reject(error: unknown): void;
}

/** The requests that wait for a slot at one host, oldest first. */
interface WaitList {
  readonly waiters: Set<Waiter>;
  /** Ends the wait before the script is asked again. */
  wake?: () => void;
}

/** Finds a slot for each request: that of a lease if one is idle, or else one that it borrows from the script. */
export class Borrower implements SharedSlots {
  readonly #session: RedisSession;
  readonly #held: HeldSlots;
  readonly #signal: AbortSignal;
  readonly #waitLists = new Map<string, WaitList>();
  readonly #prefix = `${randomBytes(6).toString('hex')}-`;
  #names = 0;
  #isClosed = false;

  constructor(session: RedisSession, held: HeldSlots, signal: AbortSignal) {
    this.#session = session;
    this.#held = held;
    this.#signal = signal;
    signal.addEventListener('abort', this.close);
  }

  take(host: string, pace: Pace, isSpaced: boolean): Slot | Promise<Slot> {
    if (this.#isClosed) return Promise.reject(closedError());
    const free = this.#held.lend(host, isSpaced, pace.delayMs > 0);
    if (free !== undefined) return this.#slot(host, free);
    return new Promise((resolve, reject) => {
      const waiter = { name: this.#prefix + this.#names++, pace, isSpaced, since: performance.now(), resolve, reject };
      const list = this.#waitLists.get(host);
      if (list === undefined) void this.#serve(host, { waiters: new Set([waiter]) });
      else list.waiters.add(waiter);
    });
  }

  readonly close = (): void => {
    this.#isClosed = true;
    this.#signal.removeEventListener('abort', this.close);
    for (const list of this.#waitLists.values()) rejectAll(list, closedError());
  };

  #slot(host: string, free: FreeSlot): Slot {
    let isFree = false;
    return () => {
      if (isFree) return;
      isFree = true;
      // A failure is kept for the next operation to meet.
      if (free()) this.#session.ask(() => undefined).catch(() => {});
      this.#waitLists.get(host)?.wake?.();
    };
  }

  async #serve(host: string, list: WaitList): Promise<void> {
    this.#waitLists.set(host, list);
    try {
      while (list.waiters.size > 0) {
        const waitMs = await this.#borrow(host, list);
        if (waitMs > 0 && list.waiters.size > 0) await rest(list, waitMs);
        for (const waiter of list.waiters) {
          const free = this.#held.lend(host, waiter.isSpaced, waiter.pace.delayMs > 0);
          if (free !== undefined && list.waiters.delete(waiter)) waiter.resolve(this.#slot(host, free));
        }
      }
    } catch (error) {
      rejectAll(list, error);
    }
    this.#waitLists.delete(host);
  }

  /** Asks once, and resolves to the time to wait before asking again. */
  async #borrow(host: string, { waiters }: WaitList): Promise<number> {
    const all = [...waiters];
    const pace = toScriptPace(all.at(-1)!.pace);
    const asking = all.slice(0, pace.limit);
    // Two workers that each kept a slot while waiting for the other's would wait for ever.
    this.#held.releaseIdle(performance.now() - all[0]!.since < PATIENCE_MS ? 'used' : 'all');
    const slots = asking.map(({ name, isSpaced }) => ({ name, isSpaced }));
    const result = await this.#session.ask<BorrowResult>(() => ['borrow', { host, ...pace, slots }]);
    if (result !== false && result.isPaused) throw pausedError(host, result.waitMs);
    // The script does nothing for a worker whose run is over, which must still be able to end.
    const granted = new Set(result === false ? slots.map(({ name }) => name) : listOf(result.granted));
    for (const waiter of asking)
      if (granted.has(waiter.name) && waiters.delete(waiter))
        waiter.resolve(this.#slot(host, this.#held.borrowed(host, waiter.name)));
    return result === false ? 0 : result.waitMs;
  }
}

function rest(list: WaitList, waitMs: number): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, waitMs);
    list.wake = () => resolve(clearTimeout(timer));
  });
}

function rejectAll(list: WaitList, error: unknown): void {
  for (const waiter of list.waiters) waiter.reject(error);
  list.waiters.clear();
  list.wake?.();
}

function pausedError(host: string, waitMs: number): PageError {
  const message = `not sent: ${host} is paused for another ${Math.ceil(waitMs / 60_000)} minutes`;
  return new PageError('host-paused', message, { unsent: true });
}
