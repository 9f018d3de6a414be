import type { JobHeader } from '../storage.js';
import { SPACE, spaceOf } from './keys.js';
import { lmdbEntries } from './lmdb-reader.js';
import type { Change } from './records.js';

/** Format 1 saved a large transaction in pieces, under falling numbers. With piece 0 they are all there. */
const STAGED = '0a';
const LAST_PIECE = `${STAGED}000000000000`;

/** The changes that turn an empty database into the job that a database of format 1 holds. */
export function* changesFromFormat1(path: string): Iterable<Change> {
  let isWhole = false;
  for (const [key, value] of lmdbEntries(path)) {
    isWhole ||= key === LAST_PIECE;
    if (spaceOf(key) !== STAGED) yield upgraded([key, value]);
  }
  if (!isWhole) return;
  for (const [key, value] of lmdbEntries(path))
    if (spaceOf(key) === STAGED) yield* (JSON.parse(value) as Change[]).map(upgraded);
}

/** Only the header has changed: part of it was nested. */
function upgraded([key, value]: Change): Change {
  if (key !== SPACE.header) return [key, value];
  const { ledger, ...rest } = JSON.parse(value!) as { ledger: JobHeader };
  return [key, JSON.stringify({ ...ledger, ...rest })];
}
