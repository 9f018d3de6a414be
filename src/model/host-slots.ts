import type { Pace } from './store.js';

/**
 * The rule for when a host may be asked: so many requests at once, so far apart, and none during a pause. The host
 * table holds the wire to it, and a store leases by it. The Redis script has the same rule in Lua.
 */
export class HostSlots {
  inUse = 0;
  limit = 1;
  delayMs = 0;
  lastStart = -Infinity;
  pausedUntil = 0;

  get hasFreeSlot(): boolean {
    return this.inUse < this.limit;
  }

  /** The earliest time at which the next request may start. */
  get nextStart(): number {
    return Math.max(this.lastStart + this.delayMs, this.pausedUntil);
  }

  /** A pause never shortens an earlier one. */
  setPace({ limit, delayMs, pauseMs }: Pace, now: number): void {
    this.limit = Math.max(1, limit);
    this.delayMs = delayMs;
    if (pauseMs > 0) this.pausedUntil = Math.max(this.pausedUntil, now + pauseMs);
  }
}
