import { execFile } from 'node:child_process';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { blocksOf, manual } from '../support/manual.js';

const BLOCKS = 'test/types/.docs';

test("mistakes in a spider do not compile, and the examples and the docs' code do", async () => {
  rmSync(BLOCKS, { recursive: true, force: true });
  mkdirSync(BLOCKS);
  for (const [file, text] of manual) {
    for (const { language, code, line } of blocksOf(text)) {
      // A guide's block that imports the reader's own files is checked in a project, by test/docs/guides.test.ts.
      if (language === 'ts' && !(file.startsWith('docs/guides/') && code.includes("from '../")))
        writeFileSync(`${BLOCKS}/${file.replaceAll('/', '-')}-line-${line}.ts`, code);
    }
  }
  const errors = await new Promise((resolve) =>
    execFile('node_modules/.bin/tsc', ['-p', 'test/types'], (error, stdout) => resolve(stdout || error)),
  );
  expect(errors).toBeNull();
});
