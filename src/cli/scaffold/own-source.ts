import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { OWN_ROOT, ownPackage } from '../own-package.js';

interface Lock {
  packages?: Record<string, { resolved?: string } | undefined>;
}

/** What a new project must ask npm for, to get the crawlpipe that is running: a version, a tarball, a git URL or a folder. */
export function ownSource(): string {
  const modules = dirname(OWN_ROOT);
  const folder = `file:${OWN_ROOT}`;
  if (basename(modules) !== 'node_modules') return folder;
  const range = `^${ownPackage().version}`;
  const lockFile = join(modules, '.package-lock.json');
  // A global install leaves no record of its source, and its folder works whatever that was. pnpm's folders move.
  if (!existsSync(lockFile)) return modules.includes('.pnpm') ? range : folder;

  const { packages } = JSON.parse(readFileSync(lockFile, 'utf8')) as Lock;
  const source = packages?.['node_modules/crawlpipe']?.resolved;
  if (source === undefined || source.includes('/crawlpipe/-/')) return range;
  if (!source.startsWith('file:')) return source;
  const tarball = resolve(modules, '..', source.slice('file:'.length));
  return existsSync(tarball) ? `file:${tarball}` : folder;
}
