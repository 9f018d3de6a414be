import { usageError } from '../../model/errors.js';
import { movementOf, PROGRESS_NOTE } from '../../model/progress-note.js';
import type { JobStatus } from '../../model/store.js';
import { failureIn } from '../failed-requests.js';
import { Database } from './database.js';
import { readHeader } from './disk-header.js';
import { changesFromFormat1 } from './format-1.js';
import { jobError } from './job-errors.js';
import { FORMAT, JobFolder } from './job-folder.js';
import { SPACE, spaceOf } from './keys.js';
import { tracesIn } from './lease-log.js';
import { present } from './records.js';
import { stillQueued } from './suspects.js';
import { DiskTable, toEntry } from './tables.js';

const FAILURES_SHOWN = 10;

type Readable = Pick<Database, 'get' | 'read' | 'count' | 'entries' | 'close'>;

export async function diskStatus(dir: string): Promise<JobStatus> {
  const folder = new JobFolder(dir);
  let database: Readable | undefined;
  try {
    const format = folder.format();
    if (format === undefined) throw usageError(`There is no job in ${dir}. Name the folder that was given to --job.`);
    const workers = Number(folder.isInUse);
    const traces = workers === 0 ? [] : tracesIn(folder.leaseLog);
    database =
      format === FORMAT
        ? new Database(folder.database, 'read')
        : excerptOfFormat1(folder.format1Database, new Set([SPACE.header, ...traces.map(({ key }) => key)]));
    const { counts, unsettled, finished, seen, tally } = readHeader(database);
    const leased = stillQueued(database, traces).length;
    const note = database instanceof Database ? new DiskTable(database, SPACE.metadata).get(PROGRESS_NOTE) : undefined;
    const failures = [];
    for (const [, text] of database.entries(SPACE.failed))
      if (failures.push(failureIn(toEntry(text)[1])) === FAILURES_SHOWN) break;
    return {
      counts,
      queued: unsettled - leased,
      possiblySkipped: Math.round(tally.possiblySkipped),
      finished,
      leased,
      workers,
      seen: seen.kind,
      retryable: database.count(SPACE.failed),
      failures,
      ...movementOf(note, counts.pages, workers),
    };
  } catch (error) {
    throw jobError(dir, error);
  } finally {
    database?.close();
  }
}

/** The failed requests and the records at `keys`, in memory: a look at a job must not upgrade it. */
function excerptOfFormat1(path: string, keys: ReadonlySet<string>): Readable {
  const [records, failed] = [new Map<string, string>(), new Map<string, string>()];
  for (const [key, value] of changesFromFormat1(path)) {
    const into = keys.has(key) ? records : spaceOf(key) === SPACE.failed ? failed : undefined;
    if (value === null) into?.delete(key);
    else into?.set(key, value);
  }
  return {
    get: (key) => records.get(key),
    read: (key) => present(key, records.get(key)),
    count: () => failed.size,
    entries: () => failed,
    close() {},
  };
}
