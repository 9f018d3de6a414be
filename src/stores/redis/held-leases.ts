import type { Lease } from '../../model/store.js';
import type { HeldSlots } from './held-slots.js';

interface RedisLease {
  readonly place: string;
  readonly alone: boolean;
  downloading: boolean;
}

/** The leases that a worker holds. */
export class HeldLeases {
  downloads = 0;
  readonly #held = new Map<Lease, RedisLease>();
  /** Leases that went back to the queue while their pages were on their way through this worker. */
  readonly #lost = new Set<Lease>();
  readonly #slots: HeldSlots;
  #holdsSuspect = false;

  constructor(slots: HeldSlots) {
    this.#slots = slots;
  }

  get size(): number {
    return this.#held.size;
  }

  /**
   * Until its lost pages are settled, a worker takes their links for seen. If it got such a page again before that,
   * it would leave the links out for good.
   */
  get mayLease(): boolean {
    return this.#lost.size === 0 && !this.#holdsSuspect;
  }

  add(lease: Lease, place: string, alone: boolean): void {
    this.#held.set(lease, { place, alone, downloading: true });
    this.#holdsSuspect = alone;
    this.downloads++;
    this.#slots.add(lease.host, place);
  }

  /** `undefined` if the lease is not held. */
  placeOf(lease: Lease): string | undefined {
    return this.#held.get(lease)?.place;
  }

  release(lease: Lease): void {
    const held = this.#held.get(lease);
    if (!held?.downloading) return;
    held.downloading = false;
    this.downloads--;
    this.#slots.release(lease.host, held.place);
  }

  /** Forgets a lease that has been committed. False if it was lost. */
  settle(lease: Lease): boolean {
    const held = this.#held.get(lease);
    if (held?.alone) this.#holdsSuspect = false;
    this.release(lease);
    this.#lost.delete(lease);
    return this.#held.delete(lease);
  }

  loseAll(): void {
    for (const lease of this.#held.keys()) this.#lost.add(lease);
    this.#slots.loseAll();
    this.#held.clear();
    this.#holdsSuspect = false;
    this.downloads = 0;
  }
}
