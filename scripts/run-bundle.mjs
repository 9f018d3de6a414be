// The build copies this file into dist/start/, beside the scripts that it runs.
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { cachedDataVersionTag } from 'node:v8';
import { Script } from 'node:vm';

const require = createRequire(import.meta.url);
const fileNamed = (name) => fileURLToPath(new URL(name, import.meta.url));

/** Bytecode suits only the Node that made it, with the same flags. Any other compiles the script as usual. */
export const bytecodeFile = (bundle) => fileNamed(`${bundle}.${process.version}.${cachedDataVersionTag()}.bytecode`);

export function compile(bundle, cachedData) {
  // Bytecode keeps this name for its stack traces, so a path would be that of the machine that built it.
  const filename = `crawlpipe:dist/start/${bundle}.script`;
  return new Script(readFileSync(fileNamed(`${bundle}.script`), 'utf8'), { filename, cachedData });
}

/** Runs a bundle and gives its exports. `modules` are the ES modules that it imports, by name. */
export function run(bundle, modules) {
  const bytecode = bytecodeFile(bundle);
  const start = compile(bundle, existsSync(bytecode) ? readFileSync(bytecode) : undefined).runInThisContext();
  return start((name) => modules[name] ?? require(name), import.meta.url);
}
