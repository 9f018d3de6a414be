import { usageError } from '../../index.js';
import { findProject, spiderFiles } from '../project/find.js';

export function listCommand(): void {
  const names = [...spiderFiles(findProject()).keys()].toSorted();
  if (names.length === 0) throw usageError('There are no spiders here. Add one with crawlpipe generate NAME DOMAIN.');
  process.stdout.write(`${names.join('\n')}\n`);
}
