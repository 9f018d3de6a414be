import { usageError } from '../../index.js';
import { findProject, spiderFiles } from '../project/find.js';

export function listCommand(): void {
  process.stdout.write(`${spiderNames().join('\n')}\n`);
}

/** Throws if the project has none. */
export function spiderNames(): string[] {
  const names = [...spiderFiles(findProject()).keys()].toSorted();
  if (names.length === 0) throw usageError('There are no spiders here. Add one with crawlpipe generate NAME DOMAIN.');
  return names;
}
