import type { Lease } from '../model/store.js';

/**
 * Under `maxDepth`, keeps a host's deeper pages waiting until its shallower ones in flight are committed. A page has
 * the depth of the first link to it that is committed, so otherwise a slow page's links could be found first by a
 * longer way, and what lies behind them would be cut off.
 */
export class DepthBarrier {
  readonly #maxDepth: number;
  readonly #start: (lease: Lease) => void;
  /** Each host's unsettled leases, and whether they have started. */
  readonly #hosts = new Map<string, Map<Lease, boolean>>();

  constructor(maxDepth: number, start: (lease: Lease) => void) {
    this.#maxDepth = maxDepth;
    this.#start = start;
  }

  enter(lease: Lease): void {
    // The links of the last level lead nowhere, so its order does not matter.
    if (lease.request.depth >= this.#maxDepth) return this.#start(lease);
    const leases = this.#hosts.get(lease.host) ?? new Map<Lease, boolean>();
    this.#hosts.set(lease.host, leases.set(lease, false));
    this.#startShallowest(leases);
  }

  leave(lease: Lease): void {
    const leases = this.#hosts.get(lease.host);
    if (!leases?.delete(lease)) return;
    if (leases.size === 0) this.#hosts.delete(lease.host);
    else this.#startShallowest(leases);
  }

  #startShallowest(leases: Map<Lease, boolean>): void {
    let shallowest = Infinity;
    for (const { request } of leases.keys()) shallowest = Math.min(shallowest, request.depth);
    for (const [lease, hasStarted] of leases) {
      if (hasStarted || lease.request.depth > shallowest) continue;
      leases.set(lease, true);
      this.#start(lease);
    }
  }
}
