import { execFile } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';

const BLOCKS = 'test/types/.docs';

test("mistakes in a spider do not compile, and the examples and the docs' code do", async () => {
  rmSync(BLOCKS, { recursive: true, force: true });
  mkdirSync(BLOCKS);
  for (const file of ['README.md', ...readdirSync('docs').map((name) => `docs/${name}`)].filter((name) =>
    name.endsWith('.md'),
  )) {
    const text = readFileSync(file, 'utf8');
    for (const { 1: code, index } of text.matchAll(/^```ts\n(.*?)^```/gms)) {
      writeFileSync(`${BLOCKS}/${file.replace('/', '-')}-line-${text.slice(0, index).split('\n').length}.ts`, code);
    }
  }
  const errors = await new Promise((resolve) =>
    execFile('node_modules/.bin/tsc', ['-p', 'test/types'], (error, stdout) => resolve(stdout || error)),
  );
  expect(errors).toBeNull();
});
