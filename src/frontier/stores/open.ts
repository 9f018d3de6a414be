import { usageError } from '../../model/errors.js';
import type { JobStatus, Store, StoreOptions } from '../../model/store.js';
import { LocalStore } from './local-store.js';
import { memoryStorage } from './memory/memory-storage.js';

/** Makes the store for `job`, not yet opened: in memory if there is none. */
export async function openStore(job: string | undefined, options: StoreOptions): Promise<Store> {
  if (job === undefined) return new LocalStore(memoryStorage(options), options);
  throw usageError(`${job} is not a kind of job that this version can keep.`);
}

/**
 * How far a job is. It changes nothing, and works while the job runs.
 *
 * @example
 * const { queued, finished } = await jobStatus('jobs/blog');
 */
export async function jobStatus(job: string): Promise<JobStatus> {
  throw usageError(`There is no job in ${job}.`);
}
