import { constants } from 'node:os';
import { CrawlError, messageOf } from '../../model/errors.js';
import { Damage } from '../damage.js';

const { ENOSPC, EDQUOT, EFBIG } = constants.errno;
/** Node names a system error; SQLite gives its number. */
const FULL: readonly unknown[] = ['ENOSPC', 'EDQUOT', 'EFBIG', ENOSPC, EDQUOT, EFBIG];

const SQLITE_FULL = 13;
/** A missing table or column, a malformed file, and one that is no database. */
const SQLITE_DAMAGED = [1, 11, 26];

function damaged(dir: string, reason: string, cause?: unknown): CrawlError {
  const advice = 'Restore the folder from a copy, or delete it to start anew.';
  return new CrawlError('job-damaged', `The job in ${dir} is damaged: ${reason}. ${advice}`, { cause });
}

function diskFull(dir: string, reason: string, cause?: unknown): CrawlError {
  const advice = 'Make room, then run the same command: the job resumes where it stopped.';
  return new CrawlError('disk-full', `Cannot save the job in ${dir}: ${reason}. ${advice}`, { cause });
}

/** Says what an error from the file system or the database means for the job. */
export function jobError(dir: string, error: unknown): CrawlError {
  if (error instanceof CrawlError) return error;
  const { code, systemErrno, errcode = 0 } = error as { code?: unknown; systemErrno?: number; errcode?: number };
  const message = messageOf(error);
  if (errcode === SQLITE_FULL || FULL.includes(systemErrno ?? code))
    return diskFull(dir, `the disk is full (${message})`, error);
  // The binding's errors from a query for many rows carry no number.
  const isMalformed = SQLITE_DAMAGED.includes(errcode & 0xff) || message === 'database disk image is malformed';
  if (error instanceof Damage || error instanceof SyntaxError || isMalformed) return damaged(dir, message, error);
  const advice = 'Check that its disk has room and that this user may write there, then run the same command.';
  return new CrawlError('job-failed', `Cannot use the job in ${dir}: ${message}. ${advice}`, { cause: error });
}
