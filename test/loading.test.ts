import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { startNode } from './support/command.js';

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
