import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { usageError } from '../../index.js';
import { shortPath } from '../describe-error.js';
import { hasScheme, httpUrl } from '../flags/values.js';
import { findProject, isFile, spiderFiles } from '../project/find.js';
import { ownSource } from '../scaffold/own-source.js';
import { projectFiles } from '../scaffold/project.js';
import { spiderSource, type Template } from '../scaffold/spiders.js';
import type { Terminal } from '../terminal.js';

export function newCommand(dir: string, terminal: Terminal): void {
  if (dir.trim() === '' || isFile(dir))
    throw usageError(`"${dir}" is not a folder. Name a new one, or . for this one.`);
  const name =
    basename(resolve(dir))
      .toLowerCase()
      .replaceAll(/[^a-z\d]+/g, '-')
      .replaceAll(/^-|-$/g, '') || 'spiders';
  const files = Object.entries(projectFiles(name, ownSource()));
  writeNew(files.map(([path, text]) => [join(dir, path), text]));
  const enter = resolve(dir) === process.cwd() ? [] : [`cd ${/^[\w./-]+$/.test(dir) ? dir : JSON.stringify(dir)}`];
  const steps = [...enter, 'npm install', 'npm test', 'npx crawlpipe crawl blog', 'npx crawlpipe generate NAME DOMAIN'];
  terminal.info([`Made ${files.map(([path]) => path).join(', ')} in ${dir}. Next:`, ...steps].join('\n  '));
}

export function generateCommand(
  name: string,
  domain: string,
  flags: { template?: Template },
  terminal: Terminal,
): void {
  if (!/^[\p{L}\d][\p{L}\d_-]*$/u.test(name))
    throw usageError(`"${name}" is no name for a spider. Use letters, digits, - and _.`);
  const project = findProject();
  const taken = spiderFiles(project).get(name);
  if (taken !== undefined) throw refusal(taken);
  const file = join(project.root, 'spiders', `${name}.ts`);
  writeNew([[file, spiderSource(flags.template ?? 'basic', name, startOf(domain))]]);
  terminal.info(`Made ${shortPath(file)}. Run it with: crawlpipe crawl ${name}`);
}

function startOf(domain: string): URL {
  if (hasScheme(domain)) return new URL(httpUrl(domain));
  // A server on this machine seldom has a certificate.
  const url = URL.parse(
    `${/^(?:localhost|127\.[\d.]+|\[::1\])(?:[:/]|$)/.test(domain) ? 'http' : 'https'}://${domain}`,
  );
  if (url === null || !/^[\w.:[\]-]+$/.test(url.hostname))
    throw usageError(`"${domain}" is not a domain. Write it like example.com.`);
  return url;
}

/** Writes all of the files, or none if one of them is there already. */
function writeNew(files: readonly (readonly [string, string])[]): void {
  const existing = files.find(([path]) => lstatSync(path, { throwIfNoEntry: false }) !== undefined);
  if (existing !== undefined) throw refusal(existing[0]);
  for (const [path, text] of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: 'wx' });
  }
}

function refusal(path: string): Error {
  return usageError(`${shortPath(path)} exists, and is never overwritten. Choose another name.`);
}
