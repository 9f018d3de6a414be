import { closeSync } from 'node:fs';
import { CrawlError } from '../index.js';

export const EXIT = { ok: 0, failed: 1, usage: 2, interrupted: 130 } as const;

/** How long a user's own loose ends, such as a write that nobody waited for, may keep the process alive. */
const GRACE_MS = 1000;

/** Ends the process, even after `refuseExit`. */
export const exitNow: (code?: number) => never = process.exit.bind(process);

/** Makes `process.exit()` throw instead, for the callers that `isRefused` names. */
export function refuseExit(isRefused: () => boolean): void {
  process.exit = (code) => {
    if (isRefused())
      throw new Error(`process.exit(${code ?? ''}) would end the other spiders too. Throw an error instead.`);
    return exitNow(code as number | undefined);
  };
}

export function isUsageError(error: unknown): error is CrawlError {
  return error instanceof CrawlError && error.code === 'usage';
}

/** Lets the process end by itself, and ends it if a handle was left open, once all output has been read. */
export function exitSoon(code: number): void {
  process.exitCode = code;
  setTimeout(() => {
    void Promise.all([process.stdout, process.stderr].map(flushed)).then(() => process.exit());
  }, GRACE_MS).unref();
}

/** Node leaves with this code, and before version 22 without a word, when the command's promise can never settle. */
const UNSETTLED = 13;

export function explainEarlyExit(): void {
  if (process.exitCode !== UNSETTLED) return;
  process.stderr.write('crawlpipe: the spider or the config waits for a promise that can never settle.\n');
  process.exitCode = EXIT.failed;
}

/** Closes the standard streams as the process ends, so that Node does nothing more with them. */
export function closeStdioAtExit(): void {
  process.once('exit', () => {
    for (const fd of [0, 1, 2]) {
      try {
        closeSync(fd);
      } catch {
        // It is closed already.
      }
    }
  });
}

function flushed(stream: NodeJS.WriteStream): Promise<unknown> {
  return new Promise((resolve) => stream.write('', resolve));
}
