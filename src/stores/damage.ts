import { crc32 } from 'node:zlib';

/** What was read is not what was stored. The store adds which job that is, and what to do. */
export class Damage extends Error {}

/** Covers where a text is kept as well as the text, so a changed key is noticed too. */
export function checksum(key: string, text: string): number {
  return crc32(key + text) | 0;
}
