import {
  accessSync,
  appendFileSync,
  constants,
  existsSync,
  mkdirSync,
  openSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, resolve } from 'node:path';
import { CrawlError, type Failure, hideCredentials, type Listeners, messageOf, usageError } from '../index.js';
import type { CrawlFlags } from './flags/crawl-flags.js';
import { hasScheme } from './flags/values.js';

// The files that tell of a crawl: --stats, --failures and --report. They are written synchronously, so that a second
// Ctrl-C can still leave them whole.

/** Refuses a path that cannot be written, or that two flags name, while it costs nothing. Creates no file. */
export function checkPaths(flags: CrawlFlags, spiderFile: string | undefined): void {
  const records = { '--stats': flags.stats, '--failures': flags.failures, '--report': flags.report };
  const others = [
    ['the spider', spiderFile],
    ['-i', flags.input],
    ...(flags.output ?? []).map((target) => ['-o', target.replace(/:[a-z\d]+$/i, '')]),
  ];
  const owners = new Map<string, string>();
  for (const [flag, path] of [...others, ...Object.entries(records)] as [string, string | undefined][]) {
    if (path !== undefined && flag in records) checkWritable(flag, path);
    if (path === undefined || path === '-' || hasScheme(path) || path.startsWith('/dev/')) continue;
    const owner = owners.get(resolve(path));
    if (owner !== undefined) throw usageError(`${owner} and ${flag} both name ${path}. Give each a file of its own.`);
    owners.set(resolve(path), flag);
  }
}

function checkWritable(flag: string, path: string): void {
  if (path === '-') throw usageError(`${flag} takes a file: stdout is kept for items.`);
  let nearest = resolve(path);
  while (!existsSync(nearest)) nearest = dirname(nearest);
  const isItself = nearest === resolve(path);
  const isFolder = statSync(nearest).isDirectory();
  if (/[\\/]$/.test(path) || (isItself && isFolder))
    throw usageError(`${flag}: ${path} is a folder. Name a file in it.`);
  if (!isItself && !isFolder) throw usageError(`${flag}: cannot write ${path}, because ${nearest} is not a folder.`);
  try {
    accessSync(nearest, constants.W_OK);
  } catch (cause) {
    throw usageError(`${flag}: cannot write ${path}: ${messageOf(cause)}`, { cause });
  }
}

export function writeRecord(path: string, text: string): void {
  writing(path, () => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  });
}

/** The `--failures` file. A line is written as its failure happens, and a resumed job adds to the earlier lines. */
export function failureLog(path: string): Listeners {
  let descriptor: number | undefined;
  const open = (keep: boolean): number => {
    if (!keep) writeRecord(path, '');
    mkdirSync(dirname(path), { recursive: true });
    return openSync(path, 'a');
  };
  return {
    start: ({ resumed }) => writing(path, () => (descriptor ??= open(resumed))),
    failure: (failure) => writing(path, () => appendFileSync((descriptor ??= open(true)), lineOf(failure))),
  };
}

function lineOf(failure: Failure): string {
  const hidden = (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? hideCredentials(value) : value;
  return `${JSON.stringify(failure, hidden)}\n`;
}

function writing(path: string, write: () => unknown): void {
  try {
    write();
  } catch (cause) {
    throw cause instanceof CrawlError
      ? cause
      : new CrawlError('output', `cannot write ${path}: ${messageOf(cause)}`, { cause });
  }
}
