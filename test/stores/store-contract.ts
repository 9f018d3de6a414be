import { describe } from 'vitest';
import { drive, storeOptions } from './store-kit.js';
import { ends, resuming, seen } from './store-rules-job.js';
import { hosts, queues } from './store-rules-order.js';

export interface Subject {
  /** Called once in each test. It gives a function that constructs stores, not yet opened, of one new, empty job. */
  newJob(): ((options) => unknown) | Promise<(options) => unknown>;
  /** Whether a second store of the job finds what the first one left. */
  durable: boolean;
  seenKinds?: string[];
}

/**
 * What every store must do.
 *
 * @example
 * storeContract('disk', { durable: true, newJob() { const dir = scratch()(); return (options) => openStore(dir, options); } });
 */
export function storeContract(name: string, subject: Subject) {
  async function newJob() {
    const construct = await subject.newJob();
    return async (options = {}) => drive(await construct(storeOptions(options)));
  }
  const start = async (options = {}) => (await newJob())(options);
  const kinds = subject.seenKinds ?? ['exact', 'urls', 'bloom', 'bitmap'];

  describe(`${name} store: queues`, () => queues(start));
  describe(`${name} store: hosts`, () => hosts(start));
  describe(`${name} store: seen requests`, () => seen(start, kinds));
  describe(`${name} store: limits and ends`, () => ends(start));
  if (subject.durable) describe(`${name} store: resuming`, () => resuming(newJob, kinds));
}
