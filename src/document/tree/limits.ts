import { createRequire } from 'node:module';
import { PageError } from '../../model/errors.js';

/** Far deeper than any page that a browser shows: Chromium stops nesting at 512. */
export const MAX_DEPTH = 4096;
/** Repairs copy elements, so a small page can ask for a huge tree. Attributes count too. */
export const MAX_NODES = 16_000_000;
export const MAX_ATTRIBUTES = 1_000_000;
export const MAX_NAMES = 100_000;
/** At worst, parse5 holds nearly this many bytes of heap for each character of the page. */
const HEAP_PER_CHARACTER = 80;
/** Any heap that Node runs in can take this much. */
const SURELY_REPAIRABLE = 1 << 20;

export function tooDeep(): PageError {
  return new PageError('too-deep', `the page nests elements deeper than the limit of ${MAX_DEPTH} levels`);
}

export function tooManyNodes(): PageError {
  return new PageError('too-complex', `the page makes more nodes and attributes than the limit of ${MAX_NODES}`);
}

export function tooManyAttributes(): PageError {
  return new PageError('too-complex', `an element has more attributes than the limit of ${MAX_ATTRIBUTES}`);
}

export function tooManyNames(): PageError {
  return new PageError('too-complex', `the page has more different element names than the limit of ${MAX_NAMES}`);
}

/** Running out of heap would end the process, so a page that could cause it is refused first. */
export function checkRepairable(characters: number): void {
  if (characters <= SURELY_REPAIRABLE) return;
  const v8 = createRequire(import.meta.url)('node:v8') as typeof import('node:v8');
  const limit = Math.floor(v8.getHeapStatistics().heap_size_limit / HEAP_PER_CHARACTER);
  if (characters <= limit) return;
  throw new PageError(
    'too-complex',
    `the page's markup needs repair, and it is longer than the limit of ${limit} characters for that. ` +
      'The limit grows with the heap (node --max-old-space-size)',
  );
}
