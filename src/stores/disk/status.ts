import { usageError } from '../../model/errors.js';
import type { JobStatus } from '../../model/store.js';
import { firstFailures } from '../failed-requests.js';
import { Database } from './database.js';
import { readHeader } from './header.js';
import { jobError } from './job-errors.js';
import { JobFolder } from './job-folder.js';
import { tracesIn } from './lease-log.js';
import { SPACE } from './keys.js';
import { stillQueued } from './suspects.js';
import { DiskTable } from './tables.js';

const FAILURES_SHOWN = 10;

export async function diskStatus(dir: string): Promise<JobStatus> {
  const folder = new JobFolder(dir);
  let database: Database | undefined;
  try {
    if (!folder.holdsJob()) throw usageError(`There is no job in ${dir}. Name the folder that was given to --job.`);
    database = new Database(folder.database, true);
    const { ledger, seen, tally } = readHeader(database, dir);
    const workers = Number(folder.isInUse);
    const leased = workers === 0 ? 0 : stillQueued(database, tracesIn(folder.leaseLog)).length;
    return {
      counts: ledger.counts,
      queued: ledger.unsettled - leased,
      possiblySkipped: Math.round(tally.possiblySkipped),
      finished: ledger.finished,
      leased,
      workers,
      seen: seen.kind,
      retryable: database.count(SPACE.failed),
      failures: firstFailures(new DiskTable(database, SPACE.failed), FAILURES_SHOWN),
    };
  } catch (error) {
    throw jobError(dir, error);
  } finally {
    await database?.close();
  }
}
