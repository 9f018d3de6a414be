import { execFile } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { manual } from '../support/manual.js';

const BLOCKS = 'test/types/.docs';

test("mistakes in a spider do not compile, and the examples and the docs' code do", async () => {
  rmSync(BLOCKS, { recursive: true, force: true });
  mkdirSync(BLOCKS);
  for (const [file, text] of manual) {
    for (const { 1: code, index } of text.matchAll(/^```ts\n(.*?)^```/gms)) {
      writeFileSync(`${BLOCKS}/${file.replaceAll('/', '-')}-line-${text.slice(0, index).split('\n').length}.ts`, code);
    }
  }
  const errors = await new Promise((resolve) =>
    execFile('node_modules/.bin/tsc', ['-p', 'test/types'], (error, stdout) => resolve(stdout || error)),
  );
  expect(errors).toBeNull();
});
