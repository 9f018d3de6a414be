import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { serveDemo } from '../../demo/site.mjs';
import { parseLines } from '../support/command.js';
import { scratch } from '../support/scratch.js';

/** A scratch folder with `files` in it, and no package.json or node_modules above it. */
export function folder(files: Record<string, string | Uint8Array> = {}) {
  const path = scratch();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(path(name)), { recursive: true });
    writeFileSync(path(name), content);
  }
  const text = (name: string) => readFileSync(path(name), 'utf8');
  return {
    cwd: path(),
    path,
    text,
    json: (name: string) => JSON.parse(text(name)),
    lines: (name: string) => parseLines(text(name)),
  };
}

/** Does for a new project what npm install would, with this repository's own packages. */
export function install(project: string): void {
  mkdirSync(`${project}/node_modules`);
  symlinkSync(resolve('.'), `${project}/node_modules/crawlpipe`);
  for (const used of ['zod', 'vitest']) symlinkSync(resolve(`node_modules/${used}`), `${project}/node_modules/${used}`);
}

export async function demo(): Promise<string> {
  const site = await serveDemo();
  onTestFinished(site.close);
  return site.url;
}

export const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 30_000, interval: 20 });

export const titlesIn = (stdout: string): string[] =>
  parseLines(stdout)
    .map(({ title }) => title)
    .toSorted((a, b) => (a < b ? -1 : 1));

/** A module that exports a spider with these members. */
export const spiderFile = (members: string) =>
  `import { defineSpider } from 'crawlpipe';\nexport default defineSpider({\n${members}\n});\n`;
