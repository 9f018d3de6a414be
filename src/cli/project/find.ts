import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { usageError } from '../../index.js';

const EXTENSIONS = ['.ts', '.mts', '.js', '.mjs', '.cts', '.cjs'];

export interface Project {
  root: string;
  config: string | undefined;
}

/** The nearest folder, from `start` upwards, that has a config file or a package.json; else `start` itself. */
export function findProject(start = process.cwd()): Project {
  for (let root = start; root === start || isTrusted(root); root = dirname(root)) {
    const config = EXTENSIONS.map((extension) => join(root, `crawlpipe.config${extension}`)).find(isFile);
    if (config !== undefined || existsSync(join(root, 'package.json'))) return { root, config };
    if (root === dirname(root)) break;
  }
  return { root: start, config: undefined };
}

/** A config is code, so the search stops below a folder, such as /tmp, in which anyone could have left one. */
function isTrusted(folder: string): boolean {
  return process.platform === 'win32' || (statSync(folder).mode & 0o002) === 0;
}

export function isFile(path: string): boolean {
  return existsSync(path) && !statSync(path).isDirectory();
}

export function isModuleName(path: string): boolean {
  return EXTENSIONS.includes(extname(path));
}

/** The modules in the project's spiders folder and below it, by their names without the extension. */
export function spiderFiles({ root }: Project): Map<string, string> {
  const folder = join(root, 'spiders');
  if (!existsSync(folder) || isFile(folder)) return new Map();
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((path) => isModuleName(path) && !/\.(?:d|test|spec)\.\w+$/.test(path) && !/^[._]/.test(basename(path)))
    .toSorted((a, b) => EXTENSIONS.indexOf(extname(b)) - EXTENSIONS.indexOf(extname(a)));
  // Of blog.js and blog.ts, the later entry wins, and that is the source.
  return new Map(paths.map((path) => [path.slice(0, -extname(path).length).replaceAll('\\', '/'), join(folder, path)]));
}

/** The config that a command uses: the one that `--config` names, none for `--no-config`, else the project's. */
export function findConfig(flag: string | false | undefined, start?: string): string | undefined {
  if (flag === undefined) return findProject(start).config;
  if (flag !== false && !isFile(flag)) throw usageError(`--config: there is no file ${flag}.`);
  return flag === false ? undefined : resolve(flag);
}
