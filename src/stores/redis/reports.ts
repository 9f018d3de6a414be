import type { Pace } from '../../model/store.js';
import { finite } from './protocol.js';

/** All that a worker has to say about one host. The script takes its lists in this order. */
interface Report extends Partial<Pace> {
  readonly host: string;
  /** The places of leases that no longer need their slots. */
  readonly released: string[];
  /** The places of leases that are over while their slots are still in use. These count as borrowed from now on. */
  readonly kept: string[];
  /** Borrowed slots that are free again. */
  readonly returned: string[];
  /** A probe's download starts now. */
  starting?: boolean;
}

/** The paces and free slots that Redis has not heard of yet. */
export class Reports {
  readonly #unsent = new Map<string, Report>();
  #unanswered: Report[] = [];

  get hasUnsent(): boolean {
    return this.#unsent.size > 0;
  }

  /** The slots of leases that the call being made frees. */
  get released(): number {
    return this.#unanswered.reduce((sum, { released }) => sum + released.length, 0);
  }

  /** The host's next report. */
  on(host: string): Report {
    let report = this.#unsent.get(host);
    if (report === undefined) this.#unsent.set(host, (report = { host, released: [], kept: [], returned: [] }));
    return report;
  }

  pace(host: string, pace: Pace, starting: boolean): void {
    const report = this.on(host);
    Object.assign(report, toScriptPace(pace), { pauseMs: finite(Math.max(pace.pauseMs, report.pauseMs ?? 0)) });
    report.starting ||= starting;
  }

  /** They are given again until `answered` is called. */
  toSend(): Report[] {
    for (const report of this.#unsent.values()) this.#unanswered.push(report);
    this.#unsent.clear();
    return this.#unanswered;
  }

  answered(): void {
    this.#unanswered = [];
  }

  /** What was learnt of hosts holds. */
  forgetSlots(): void {
    for (const { released, kept, returned } of this.toSend()) released.length = kept.length = returned.length = 0;
  }
}

export function toScriptPace({ limit, delayMs }: Pace): Omit<Pace, 'pauseMs'> {
  return { limit: finite(Math.max(1, Math.floor(limit))), delayMs: finite(delayMs) };
}
