import { cpSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { startNode } from './support/command.js';
import { scratch } from './support/scratch.js';

// scripts/bundle.mjs says why.
test('npm run build leaves no import() of our own modules, and require() can load each of them', async () => {
  const built = readdirSync('dist', { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(js|script)$/.test(name))
    .map((name) => [`dist/${name}`, readFileSync(`dist/${name}`, 'utf8')]);
  expect(built.filter(([, code]) => /\bimport\(['"]\./.test(code)).map(([file]) => file)).toEqual([]);

  const loads = built.flatMap(([file, code]) =>
    [...code.matchAll(/loadOwn\(['"](.*?)['"]\)/g)].map(([, path]) => `require('./${file}/../${path}');`),
  );
  expect(loads.length).toBeGreaterThan(40);
  expect(await startNode(['-e', loads.join('\n')]).ended).toMatchObject({ code: 0 });
});

test("a build that has moved, as an installed one has, does not take its own code for the user's", async () => {
  const path = scratch();
  for (const name of ['dist', 'package.json']) cpSync(name, path(name), { recursive: true });
  symlinkSync(resolve('node_modules'), path('node_modules'));
  const { stderr } = await startNode([path('dist/src/cli/main.js'), 'crawl', '--max-time', '2']).ended;
  expect(stderr).toMatch(/^crawlpipe: --max-time: /);
});
