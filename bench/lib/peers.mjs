import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { inBench } from './paths.mjs';

/** Debian's Python, which is the one that sees python3-scrapy. */
export const PYTHON = process.env.PYTHON ?? '/usr/bin/python3';

/** The folder of one of the packages in bench/peers/package.json. They are installed on first use. */
export function peerFolder(name) {
  const folder = inBench('peers/node_modules', name);
  if (!existsSync(folder)) {
    console.error('Installing the peers into bench/peers ...');
    const flags = ['--prefix', '.', '--ignore-scripts', '--no-package-lock', '--no-audit', '--no-fund'];
    execFileSync('npm', ['install', ...flags, '--loglevel=error'], { cwd: inBench('peers'), stdio: ['ignore', 2, 2] });
  }
  return folder;
}

export const versionIn = (folder) => JSON.parse(readFileSync(`${folder}/package.json`, 'utf8')).version;

/** `undefined` when Scrapy is not installed. */
export function scrapyVersion() {
  const { status, stdout } = spawnSync(PYTHON, ['-c', 'import scrapy; print(scrapy.__version__)'], {
    encoding: 'utf8',
  });
  return status === 0 ? stdout.trim() : undefined;
}
