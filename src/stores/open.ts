import { CrawlError, messageOf, usageError } from '../model/errors.js';
import type { JobStatus, Store, StoreOptions } from '../model/store.js';
import { LocalStore } from './local-store.js';
import { memoryStorage } from './memory/memory-storage.js';

/** Makes the store for `job`, not yet opened: in memory if there is none. */
export async function openStore(job: string | undefined, options: StoreOptions): Promise<Store> {
  if (job === undefined) return new LocalStore(memoryStorage(options), options);
  if (isRedis(job)) return new (await import('./redis/redis-store.js')).RedisStore(job, options);
  const { DiskStorage } = await import('./disk/disk-storage.js').catch(withoutSqlite);
  return new LocalStore(new DiskStorage(folderName(job), options), options);
}

/**
 * How far a job is. It changes nothing, and works while the job runs.
 *
 * @example
 * const { queued, finished } = await jobStatus('jobs/blog');
 */
export async function jobStatus(job: string): Promise<JobStatus> {
  if (isRedis(job)) return (await import('./redis/status.js')).redisStatus(job);
  const { diskStatus } = await import('./disk/status.js').catch(withoutSqlite);
  return diskStatus(folderName(job));
}

/** SQLite is an optional dependency, so that a machine that its binary does not fit can still install and crawl. */
function withoutSqlite(cause: unknown): never {
  const advice = 'Install @photostructure/sqlite, which on Linux needs glibc 2.29 or musl, or keep the job in Redis.';
  throw new CrawlError(
    'job-failed',
    `a job on disk needs SQLite, which did not load (${messageOf(cause)}). ${advice}`,
    { cause },
  );
}

function isRedis(job: string): boolean {
  return /^rediss?:/i.test(job);
}

/** A URL of another kind would become a folder with a password in its name. */
function folderName(job: string): string {
  if (typeof job === 'string' && job !== '' && !/^[a-z][\w+.-]+:\/\//i.test(job)) return job;
  throw usageError(`A job is a folder or a redis:// URL, not ${JSON.stringify(job)}.`);
}
