import { constants } from 'node:os';
import { CrawlError, messageOf } from '../../model/errors.js';

const { ENOSPC, EDQUOT, EFBIG } = constants.errno;
/** Node names a system error; LMDB gives its number. */
const FULL: readonly unknown[] = ['ENOSPC', 'EDQUOT', 'EFBIG', ENOSPC, EDQUOT, EFBIG];

export function damaged(dir: string, reason: string, cause?: unknown): CrawlError {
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
  const { code } = error as { code?: unknown };
  const message = messageOf(error);
  if (FULL.includes(code)) return diskFull(dir, `the disk is full (${message})`, error);
  const isLmdbFault = typeof code === 'number' && code < 0;
  if (isLmdbFault || error instanceof SyntaxError) return damaged(dir, message, error);
  const advice = 'Check that its disk has room and that this user may write there, then run the same command.';
  return new CrawlError('job-failed', `Cannot use the job in ${dir}: ${message}. ${advice}`, { cause: error });
}
