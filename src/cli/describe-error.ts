import { relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CrawlError, messageOf, PageError } from '../index.js';
import { OWN_ROOT } from './own-package.js';

const FRAME = /^ {4}at (?:async )?(?:[^(]*\()?((?:file:\/\/|\/|[A-Za-z]:[\\/]).*):(\d+):\d+\)?$/;
const MAX_CAUSES = 8;

/** An error's message on one line, after the place in the user's own code that it came from, if there is one. */
export function describeError(error: unknown): string {
  const message = messageOf(error);
  const place = placeOf(error);
  const isOurs = error instanceof CrawlError || error instanceof PageError;
  const kind = !isOurs && error instanceof Error && error.name !== 'Error' ? `${error.name}: ` : '';
  return place === undefined || message.includes(place) ? kind + message : `${place}: ${kind}${message}`;
}

/** `file:line` of the innermost call in the user's code, in the error or its causes. */
export function placeOf(error: unknown): string | undefined {
  let place: string | undefined;
  let current = error;
  for (let depth = 0; current instanceof Error && depth < MAX_CAUSES; depth++, current = current.cause) {
    place = firstUserFrame(current.stack ?? '') ?? place;
  }
  return place;
}

function firstUserFrame(stack: string): string | undefined {
  for (const frame of stack.split('\n')) {
    const [, where, line] = FRAME.exec(frame) ?? [];
    const path = where?.startsWith('file:') ? fileURLToPath(where) : where;
    if (path === undefined || /[\\/]node_modules[\\/]/.test(path) || path.startsWith(`${OWN_ROOT}${sep}dist`)) continue;
    return `${shortPath(path)}:${line}`;
  }
  return undefined;
}

/** A path as the user would type it: relative if it lies in the current folder. */
export function shortPath(path: string): string {
  const short = relative(process.cwd(), path);
  return short.startsWith('..') ? path : short || '.';
}
