import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const BENCH = fileURLToPath(new URL('..', import.meta.url));

export const inBench = (...parts) => join(BENCH, ...parts);

/** A path in bench/.work, whose folder exists. */
export function inWork(...parts) {
  const path = inBench('.work', ...parts);
  mkdirSync(dirname(path), { recursive: true });
  return path;
}

export const CLI = inBench('../dist/src/cli/main.js');
