import { closeSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { devNull } from 'node:os';
import type { PageError } from '../../model/errors.js';
import { codeOf } from '../failures.js';

/** Any process has room for these, so a small crawl never looks its limit up. */
const ALWAYS_ALLOWED = 8;
const LOWERED_MS = 30_000;
const EXHAUSTED = /^E[MN]FILE$/;

/** How many sockets may be open at once. */
export class SocketLimit {
  #usual: number | undefined;
  #lowered = Infinity;
  #loweredAt = -Infinity;

  allows(sockets: number): boolean {
    if (sockets > this.#lowered && performance.now() - this.#loweredAt < LOWERED_MS) return false;
    // The other half is for outputs, threads, and the file of each download that is saved.
    return sockets <= ALWAYS_ALLOWED || sockets <= (this.#usual ??= (freeDescriptors() + sockets) / 2);
  }

  /** `sockets` were too many, beside what else the process has open. */
  lower(sockets: number): void {
    this.#lowered = Math.max(1, Math.floor(sockets * 0.75));
    this.#loweredAt = performance.now();
  }
}

/** Only Linux tells. Elsewhere the limit shows when it is met. */
function freeDescriptors(): number {
  try {
    const limit = /^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1];
    return Number(limit ?? Infinity) - readdirSync('/proc/self/fd').length;
  } catch {
    return Infinity;
  }
}

/** Whether a failure came from the process having no descriptor left. */
export function isOutOfDescriptors(failure: PageError): boolean {
  for (let error: unknown = failure; error instanceof Error; error = error.cause)
    if (EXHAUSTED.test(codeOf(error))) return true;
  // A resolver that cannot open a socket reports a name that it could not resolve.
  return failure.code === 'dns' && !canOpenFile();
}

function canOpenFile(): boolean {
  try {
    closeSync(openSync(devNull, 'r'));
    return true;
  } catch (error) {
    return !EXHAUSTED.test(codeOf(error));
  }
}
