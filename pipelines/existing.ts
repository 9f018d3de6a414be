import { accessSync, constants, existsSync, type Stats, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { is, type SinkContext, usageError } from '../src/index.js';

/** What a file sink does with a file that has content. With neither, the crawl's `existing` option decides. */
export interface ExistingOptions {
  /** Add to it. */
  append?: boolean | undefined;
  /** Empty it first. */
  overwrite?: boolean | undefined;
}

export const existingChecks = { append: is.boolean, overwrite: is.boolean };

/** The sink's own choice, if it made one. */
export function existingOf(owner: string, { append, overwrite }: ExistingOptions): SinkContext['existing'] | undefined {
  if (append && overwrite) throw usageError(`${owner} takes "append" or "overwrite", not both.`);
  if (append) return 'append';
  return overwrite ? 'overwrite' : undefined;
}

/** What is at `path`, if anything. Throws unless it, or the nearest folder above it that exists, may be written to. */
export function checkWritable(path: string): Stats | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) throw new Error('it is a folder');
  accessSync(nearestExisting(path), constants.W_OK);
  return stats;
}

/** `path`, or the nearest folder above it that exists. */
export function nearestExisting(path: string): string {
  return existsSync(path) || path === dirname(path) ? path : nearestExisting(dirname(path));
}
