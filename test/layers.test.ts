import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

/** Each row imports only from the rows above it. docs/architecture.md says what each folder is for. */
const ROWS = [
  ['src/model'],
  ['src/url', 'src/files', 'src/values'],
  ['src/seen'],
  ['src/document'],
  ['src/content'],
  ['src/http', 'src/input', 'src/stores'],
  ['src/spider'],
  ['src/page'],
  ['src/threads'],
  ['src/engine'],
  ['src/streams'],
  ['src/crawl.ts', 'src/config.ts'],
  ['src/index.ts'],
  ['pipelines'],
  ['src/cli'],
];
const PUBLIC = ['src/index.ts', 'pipelines/index.ts'];

const partOf = (file: string) => ROWS.flat().find((part) => file === part || file.startsWith(`${part}/`));
const rowOf = (file: string) => ROWS.findIndex((row) => row.includes(partOf(file)));

function isAllowed(from: string, to: string) {
  if (partOf(from) === partOf(to)) return true;
  return rowOf(to) >= 0 && rowOf(to) < rowOf(from) && (rowOf(from) <= rowOf(PUBLIC[0]) || PUBLIC.includes(to));
}

test('no import goes against the layers, and the sinks and the command use the public API alone', () => {
  const files = ['src', 'pipelines'].flatMap((dir) =>
    readdirSync(dir, { recursive: true }).map((name) => join(dir, String(name))),
  );
  const imports = files
    .filter((file) => file.endsWith('.ts'))
    .flatMap((file) =>
      [...readFileSync(file, 'utf8').matchAll(/^(?!.*`).*(?:from |import\()'(\.[^'$]*)\.js'/gm)].map((match) => [
        file,
        join(dirname(file), `${match[1]}.ts`),
      ]),
    );
  expect(imports.length).toBeGreaterThan(500);
  expect(imports.filter(([from, to]) => !isAllowed(from, to))).toEqual([]);
});
