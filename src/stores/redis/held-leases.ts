import type { Lease, Pace } from '../../model/store.js';
import { finite } from './protocol.js';

/** All that a worker has to say about one host. */
interface Report extends Pace {
  readonly host: string;
  /** The places of the leases whose downloads are over. */
  readonly released: string[];
  /** A probe's download starts now. */
  readonly starting: boolean;
}

interface Held {
  readonly place: string;
  readonly alone: boolean;
  downloading: boolean;
}

/** The leases that a worker holds, and the releases and paces that Redis has not heard of yet. */
export class HeldLeases {
  downloads = 0;
  readonly #held = new Map<Lease, Held>();
  /** Leases that went back to the queue while their pages were on their way through this worker. */
  readonly #lost = new Set<Lease>();
  #unsent = new Map<string, Report>();
  #unanswered: Report[] = [];
  #holdsSuspect = false;

  get size(): number {
    return this.#held.size;
  }

  get hasReports(): boolean {
    return this.#unsent.size > 0;
  }

  /** The releases in the call that is being made. */
  get released(): number {
    return this.#unanswered.reduce((sum, { released }) => sum + released.length, 0);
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
  }

  /** `undefined` if the lease is not held. */
  placeOf(lease: Lease): string | undefined {
    return this.#held.get(lease)?.place;
  }

  pace(host: string, pace: Pace): void {
    this.#report(host, pace, true);
  }

  release(lease: Lease, pace: Pace): void {
    const held = this.#held.get(lease);
    const { released } = this.#report(lease.host, pace, false);
    if (!held?.downloading) return;
    held.downloading = false;
    this.downloads--;
    released.push(held.place);
  }

  /** Forgets a lease that has been committed. False if it was lost. */
  settle(lease: Lease): boolean {
    const held = this.#held.get(lease);
    if (held?.alone) this.#holdsSuspect = false;
    if (held?.downloading) this.downloads--;
    this.#lost.delete(lease);
    return this.#held.delete(lease);
  }

  /** The reports to send. They are given again until `reported` is called. */
  reports(): Report[] {
    for (const report of this.#unsent.values()) this.#unanswered.push(report);
    this.#unsent = new Map();
    return this.#unanswered;
  }

  reported(): void {
    this.#unanswered = [];
  }

  /** The slots of lost leases are free already, and may be another worker's by now. What was learnt of hosts holds. */
  loseAll(): void {
    for (const lease of this.#held.keys()) this.#lost.add(lease);
    for (const { released } of this.reports()) released.length = 0;
    this.#held.clear();
    this.#holdsSuspect = false;
    this.downloads = 0;
  }

  #report(host: string, { limit, delayMs, pauseMs }: Pace, starting: boolean): Report {
    const earlier = this.#unsent.get(host);
    const report = {
      host,
      limit: finite(Math.max(1, Math.floor(limit))),
      delayMs: finite(delayMs),
      pauseMs: finite(Math.max(pauseMs, earlier?.pauseMs ?? 0)),
      released: earlier?.released ?? [],
      starting: starting || earlier?.starting === true,
    };
    this.#unsent.set(host, report);
    return report;
  }
}
