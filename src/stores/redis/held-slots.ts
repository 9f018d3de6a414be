import type { Reports } from './reports.js';

/** The slots that a worker's leases hold at one host. Any of them serves any request to it. */
interface Pool {
  /** The places of those leases. */
  readonly places: Set<string>;
  /** Slots that are on the wire although their leases are over. */
  readonly kept: string[];
  /** How many of `places` are on the wire. */
  onWire: number;
  /** How many have not been used for a spaced request. The script has kept the host's delay for each. */
  unused: number;
}

/** Frees a slot, and says whether Redis has to hear of that. */
export type FreeSlot = () => boolean;

/** The slots that the script counts as this worker's. */
export class HeldSlots {
  readonly #reports: Reports;
  readonly #pools = new Map<string, Pool>();
  readonly #borrowed = new Set<string>();

  constructor(reports: Reports) {
    this.#reports = reports;
  }

  add(host: string, place: string): void {
    let pool = this.#pools.get(host);
    if (pool === undefined) this.#pools.set(host, (pool = { places: new Set(), kept: [], onWire: 0, unused: 0 }));
    pool.places.add(place);
    pool.unused++;
  }

  /** The lease at `place` needs no slot any more. */
  release(host: string, place: string): void {
    const pool = this.#pools.get(host);
    if (!pool?.places.delete(place)) return;
    if (pool.onWire > pool.places.size) {
      pool.onWire--;
      pool.kept.push(place);
      this.#reports.on(host).kept.push(place);
    } else this.#reports.on(host).released.push(place);
    pool.unused = Math.min(pool.unused, pool.places.size);
    this.#dropIfEmpty(host, pool);
  }

  /** Puts an idle slot of a lease on the wire, if there is one that may go now. */
  lend(host: string, isSpaced: boolean, hasDelay: boolean): FreeSlot | undefined {
    const pool = this.#pools.get(host);
    if (pool === undefined || pool.onWire === pool.places.size) return undefined;
    if (isSpaced && pool.unused > 0) pool.unused--;
    else if (isSpaced && hasDelay) return undefined;
    pool.onWire++;
    return () => {
      if (this.#pools.get(host) !== pool) return false;
      const kept = pool.kept.pop();
      if (kept === undefined) pool.onWire--;
      else this.#reports.on(host).returned.push(kept);
      this.#dropIfEmpty(host, pool);
      return kept !== undefined;
    };
  }

  borrowed(host: string, name: string): FreeSlot {
    this.#borrowed.add(name);
    return () => this.#borrowed.delete(name) && this.#reports.on(host).returned.push(name) > 0;
  }

  /** Gives up the slots of leases that are not on the wire: those that were used, or all. */
  releaseIdle(which: 'used' | 'all'): void {
    for (const [host, pool] of this.#pools) {
      const needed = pool.onWire + (which === 'used' ? pool.unused : 0);
      for (const place of pool.places) if (pool.places.size > needed) this.release(host, place);
    }
  }

  /** The script has freed them all, and they may be another worker's by now. */
  loseAll(): void {
    this.#pools.clear();
    this.#borrowed.clear();
    this.#reports.forgetSlots();
  }

  #dropIfEmpty(host: string, pool: Pool): void {
    if (pool.places.size + pool.kept.length === 0) this.#pools.delete(host);
  }
}
