import { setTimeout as sleep } from 'node:timers/promises';
import { openStore } from '#src/stores/open';
import { timing } from '#src/stores/redis/session';
import { drive, storeOptions } from '../store-kit.js';

export const LEASE_MS = 600;
export const USUAL_LEASE_MS = timing.leaseMs;

/** Opens `job` as one more worker. Only a worker that a test means to lose gets a short lease. */
export async function join(job: string, { leaseMs = USUAL_LEASE_MS, ...options } = {}) {
  timing.leaseMs = leaseMs;
  return drive(await openStore(job, storeOptions(options)));
}

/** Asks until `probe` gives something. */
export async function until(probe: () => unknown) {
  for (;;) {
    const found = await probe();
    if (found) return found;
    await sleep(10);
  }
}
