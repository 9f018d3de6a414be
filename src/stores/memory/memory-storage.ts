import { randomUUID } from 'node:crypto';
import type { StoreOptions } from '../../model/store.js';
import { createSeenSet } from '../../seen/create.js';
import { type JobContents, newJobHeader, type Storage } from '../storage.js';
import { LargeMap } from './large-map.js';
import { MemoryDelayed, MemoryQueues } from './memory-queues.js';

/** A job that ends with its process. */
export function memoryStorage({ order, seen }: StoreOptions): Storage {
  const reset = async (runId: string): Promise<JobContents> => ({
    header: newJobHeader(runId),
    queues: new MemoryQueues(order),
    delayed: new MemoryDelayed(),
    pages: createSeenSet(seen),
    items: createSeenSet('exact'),
    claims: new Map(),
    remembered: new LargeMap(),
    failed: new Map(),
    metadata: new Map(),
  });
  return {
    durable: false,
    open: () => reset(randomUUID()),
    reset,
    use: (work) => work(),
    flush: () => undefined,
    async close() {},
  };
}
