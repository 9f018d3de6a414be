import type { Reports } from './reports.js';

/** The slots that a worker's leases hold at one host. Any of them serves any request to it. */
interface LeaseSlots {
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
  readonly #byHost = new Map<string, LeaseSlots>();
  readonly #borrowed = new Set<string>();

  constructor(reports: Reports) {
    this.#reports = reports;
  }

  add(host: string, place: string): void {
    let slots = this.#byHost.get(host);
    if (slots === undefined) this.#byHost.set(host, (slots = { places: new Set(), kept: [], onWire: 0, unused: 0 }));
    slots.places.add(place);
    slots.unused++;
  }

  /** The lease at `place` needs no slot any more. */
  release(host: string, place: string): void {
    const slots = this.#byHost.get(host);
    if (!slots?.places.delete(place)) return;
    if (slots.onWire > slots.places.size) {
      slots.onWire--;
      slots.kept.push(place);
      this.#reports.on(host).kept.push(place);
    } else this.#reports.on(host).released.push(place);
    slots.unused = Math.min(slots.unused, slots.places.size);
    this.#dropIfEmpty(host, slots);
  }

  /** Puts an idle slot of a lease on the wire, if there is one that may go now. */
  lend(host: string, isSpaced: boolean, hasDelay: boolean): FreeSlot | undefined {
    const slots = this.#byHost.get(host);
    if (slots === undefined || slots.onWire === slots.places.size) return undefined;
    if (isSpaced && slots.unused > 0) slots.unused--;
    else if (isSpaced && hasDelay) return undefined;
    slots.onWire++;
    return () => {
      if (this.#byHost.get(host) !== slots) return false;
      const kept = slots.kept.pop();
      if (kept === undefined) slots.onWire--;
      else this.#reports.on(host).returned.push(kept);
      this.#dropIfEmpty(host, slots);
      return kept !== undefined;
    };
  }

  borrowed(host: string, name: string): FreeSlot {
    this.#borrowed.add(name);
    return () => this.#borrowed.delete(name) && this.#reports.on(host).returned.push(name) > 0;
  }

  /** Gives up the slots of leases that are not on the wire: those that were used, or all. */
  releaseIdle(which: 'used' | 'all'): void {
    for (const [host, slots] of this.#byHost) {
      const needed = slots.onWire + (which === 'used' ? slots.unused : 0);
      for (const place of slots.places) if (slots.places.size > needed) this.release(host, place);
    }
  }

  /** The script has freed them all, and they may be another worker's by now. */
  loseAll(): void {
    this.#byHost.clear();
    this.#borrowed.clear();
    this.#reports.forgetSlots();
  }

  #dropIfEmpty(host: string, slots: LeaseSlots): void {
    if (slots.places.size + slots.kept.length === 0) this.#byHost.delete(host);
  }
}
