import { placeOf } from './describe-error.js';
import { closeStdioAtExit, EXIT, exitNow } from './exit.js';
import { onInterrupt } from './interrupts.js';
import { leaveEvenIfBusy } from './spin-watch.js';
import type { Terminal } from './terminal.js';

/** A crawl, or several, as the process's signals and events reach it. */
export interface Attended {
  /** Finishes the pages in flight. */
  interrupt(): void;
  /** Writes what it can at once, since the process is about to end. */
  abandon(): void;
  onStrayError(error: unknown): void;
  onStuck(): void;
}

/** Passes the process's signals and events on to `work`. Only the user's code can keep the main thread busy. */
export function attend(work: Attended, terminal: Terminal, hasCode: boolean): void {
  function leaveNow(): never {
    work.abandon();
    exitNow(EXIT.interrupted);
  }
  /** It is called from inside the code that keeps the main thread busy, so the stack says where that is. */
  function leaveBusyCode(): never {
    const place = placeOf(new Error('busy'));
    terminal.error(`leaving while code${place === undefined ? '' : ` at ${place}`} is still running.`);
    return leaveNow();
  }
  onInterrupt(() => work.interrupt(), leaveNow);
  // Node aborts if it cannot restore the settings of a terminal that has gone.
  process.once('SIGHUP', closeStdioAtExit);
  if (hasCode) leaveEvenIfBusy(leaveBusyCode);
  process.on('uncaughtException', (error) => work.onStrayError(error));
  process.on('beforeExit', () => work.onStuck());
}
