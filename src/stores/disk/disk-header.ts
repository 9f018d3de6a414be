import { usageError } from '../../model/errors.js';
import type { SeenOptions, StoreOptions } from '../../model/store.js';
import { NO_TALLY, type Tally } from '../../seen/bits.js';
import { resolveSeen } from '../../seen/create.js';
import { type JobHeader, newJobHeader } from '../storage.js';
import type { Database } from './database.js';
import { SPACE } from './keys.js';

/** The one record that is saved with every transaction. */
export interface DiskHeader extends JobHeader {
  readonly seen: SeenOptions;
  tally: Tally;
  /** Counts the requests that were ever queued, to give each a key of its own. */
  sequence: number;
}

export function newHeader(runId: string, seen: SeenOptions | undefined): DiskHeader {
  return { ...newJobHeader(runId), seen: resolveSeen(seen), tally: NO_TALLY, sequence: 0 };
}

export function readHeader(database: Pick<Database, 'read'>): DiskHeader {
  return JSON.parse(database.read(SPACE.header)) as DiskHeader;
}

/** A job keeps its seen set until it is finished. Then it may be started again with any. */
export function checkSeen({ seen, finished }: DiskHeader, { seen: asked, log }: StoreOptions, dir: string): void {
  if (asked === undefined || finished) return;
  if (asked.kind !== seen.kind) {
    throw usageError(
      `The job in ${dir} was started with the seen set "${seen.kind}", and cannot change to "${asked.kind}". ` +
        `Resume it with --seen ${seen.kind} or with no --seen, or start a job in another folder.`,
    );
  }
  for (const name of ['capacity', 'errorRate'] as const) {
    if (seen[name] === undefined || (asked[name] ?? seen[name]) === seen[name]) continue;
    log.warn(`the seen set of the job in ${dir} keeps the ${name} that it was started with, ${seen[name]}.`);
  }
}
