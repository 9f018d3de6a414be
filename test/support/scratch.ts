import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** Makes a folder that is removed when the test ends, and returns a function that gives paths inside it. */
export function scratch(): (...parts: string[]) => string {
  const dir = mkdtempSync(join(tmpdir(), 'crawlpipe-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return (...parts) => join(dir, ...parts);
}
