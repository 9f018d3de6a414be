import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

/** Each row imports only from the rows above it. docs/architecture.md says what each folder is for. */
const ROWS = [
  ['src/model'],
  ['src/url', 'src/files', 'src/values'],
  ['src/seen', 'src/metrics'],
  ['src/document'],
  ['src/content'],
  ['src/http', 'src/input', 'src/stores'],
  ['src/traps'],
  ['src/spider'],
  ['src/page'],
  ['src/threads'],
  ['src/engine'],
  ['src/recrawl'],
  ['src/streams'],
  ['src/crawl.ts', 'src/config.ts'],
  ['src/index.ts'],
  ['pipelines'],
  ['src/cli'],
];
const PUBLIC = ['src/index.ts', 'pipelines/index.ts'];

const partOf = (file: string) => ROWS.flat().find((part) => file === part || file.startsWith(`${part}/`));
const rowOf = (file: string) => ROWS.findIndex((row) => row.includes(partOf(file)));

/** A page thread is a program of its own, and loads a TypeScript spider as the command does. */
const EXCEPTIONS = [['src/threads/load-spider.ts', 'src/cli/project/import-module.ts']];

function isAllowed(from: string, to: string) {
  if (partOf(from) === partOf(to) || EXCEPTIONS.some((pair) => pair[0] === from && pair[1] === to)) return true;
  return rowOf(to) >= 0 && rowOf(to) < rowOf(from) && (rowOf(from) <= rowOf(PUBLIC[0]) || PUBLIC.includes(to));
}

const files = ['src', 'pipelines']
  .flatMap((dir) => readdirSync(dir, { recursive: true }).map((name) => join(dir, String(name))))
  .filter((file) => file.endsWith('.ts'));

/** The project's files that a text names: in an import, or in a call that loads one later. */
const namedIn = (file: string, text: string) =>
  [...text.matchAll(/^(?!.*`).*(?:from |\()'(\.[^'$]*)\.js'/gm)].map((match) => join(dirname(file), `${match[1]}.ts`));

test('no import goes against the layers, and the sinks and the command use the public API alone', () => {
  const imports = files.flatMap((file) => namedIn(file, readFileSync(file, 'utf8')).map((to) => [file, to]));
  expect(imports.length).toBeGreaterThan(500);
  expect(imports.filter(([from, to]) => !isAllowed(from, to))).toEqual([]);
});

test('no module leads back to itself, not even through one that loads on first use', () => {
  // Types cannot make a cycle.
  const withoutTypes = (text: string) =>
    text.replaceAll(/^(?:import|export) type [^;]*;|(?:typeof |<)import\('[^']*'\)/gm, '');
  const loadedBy = (file: string) => namedIn(file, withoutTypes(readFileSync(file, 'utf8')));
  const cycles: string[] = [];
  const done = new Set<string>();
  function visit(file: string, path: string[]) {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(' > '));
    else if (!done.has(file)) for (const next of loadedBy(file)) visit(next, [...path, file]);
    done.add(file);
  }
  for (const file of files) visit(file, []);
  expect([done.size, cycles]).toEqual([files.length, []]);
});
