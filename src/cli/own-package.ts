import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The folder of the copy of crawlpipe that is running. This file is built into dist/src/cli. */
export const OWN_ROOT = resolve(fileURLToPath(new URL('../../..', import.meta.url)));

export interface Manifest {
  version: string;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
}

export function ownPackage(): Manifest {
  return JSON.parse(readFileSync(join(OWN_ROOT, 'package.json'), 'utf8')) as Manifest;
}
