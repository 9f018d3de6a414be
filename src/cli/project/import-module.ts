import { chmodSync, mkdirSync, readFileSync, realpathSync } from 'node:fs';
import module from 'node:module';
import { homedir } from 'node:os';
import { dirname, join, sep } from 'node:path';
import type { Jiti } from 'jiti';
import * as crawlpipe from '../../index.js';
import { describeError, placeOf, shortPath } from '../describe-error.js';
import { jiti, pipelines } from '../on-demand.js';
import { OWN_ROOT } from '../own-package.js';

let loader: Jiti | undefined;
let isHooked = false;
const imported = new Set<string>();
/** Files that were imported before the last `forgetModules()`, and not since. */
const forgotten = new Set<string>();

/**
 * The default export of a user's module, in TypeScript or JavaScript. Wherever the file lies, its imports of crawlpipe
 * get the copy that is running: a second copy's requests and errors would fail every `instanceof`.
 */
export async function importDefault(file: string): Promise<unknown> {
  if (!isHooked && findsAnotherCopy(file)) {
    isHooked = true;
    await hookResolving();
  }
  try {
    loader ??= createLoader();
    imported.add(file);
    if (!forgotten.delete(file)) return await loader.import(file, { default: true });
    // Node never forgets an ES module, so this time jiti must run it, even if it is plain JavaScript.
    const options = { filename: file, async: true, forceTranspile: true };
    const exports = (await loader.evalModule(readFileSync(file, 'utf8'), options)) as { default?: unknown };
    return exports.default ?? exports;
  } catch (error) {
    throw crawlpipe.usageError(explain(error, file), { cause: error });
  }
}

/** Has the user's modules run again when they are next imported, since a sink or a stage serves only one crawl. */
export function forgetModules(): void {
  const cache = loader?.cache ?? {};
  const isUsers = (path: string): boolean =>
    !path.includes(`${sep}node_modules${sep}`) && !path.startsWith(join(OWN_ROOT, 'dist'));
  for (const path of Object.keys(cache)) if (isUsers(path)) delete cache[path];
  for (const file of imported) forgotten.add(file);
}

/** `register` is deprecated from Node 26, and `registerHooks` came with 22.15. */
async function hookResolving(): Promise<void> {
  const { registerHooks } = module as { registerHooks?(this: void, hooks: object): unknown };
  if (registerHooks === undefined) module.register('./resolve-hook.js', import.meta.url);
  else registerHooks({ resolve: (await import('./resolve-hook.js')).resolve });
}

function createLoader(): Jiti {
  return jiti().createJiti(import.meta.url, {
    virtualModules: {
      crawlpipe,
      get 'crawlpipe/pipelines'() {
        return pipelines();
      },
    },
    fsCache: cacheFolder(),
  });
}

/** jiti's default is the temporary folder, where another user could replace the code, or read a password in it. */
function cacheFolder(): string | false {
  try {
    const folder = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'crawlpipe', 'compiled');
    mkdirSync(folder, { recursive: true });
    chmodSync(folder, 0o700);
    return folder;
  } catch {
    return false;
  }
}

/** jiti leaves plain ES modules to Node, and steps in only if Node fails: so a copy that Node finds needs the hook. */
function findsAnotherCopy(file: string): boolean {
  try {
    return dirname(module.createRequire(file).resolve('crawlpipe/package.json')) !== realpathSync(OWN_ROOT);
  } catch {
    return false;
  }
}

function explain(error: unknown, file: string): string {
  const message = crawlpipe.messageOf(error);
  const [, problem, path, line] = /^ParseError: (.*?)\s*\n\s*(.*):(\d+):\d+$/s.exec(message) ?? [];
  if (path !== undefined) return `${shortPath(path)}:${line}: ${problem!.replace(/^.*?\.\w+: /, '')}`;
  const [, missing] = /^Cannot find (?:module|package) '([^']+)'/.exec(message) ?? [];
  if (missing !== undefined) {
    const advice = /^[./]/.test(missing) ? 'there is no such file' : 'it is not installed: run npm install';
    return `${shortPath(file)} needs "${missing}", and ${advice}.`;
  }
  const [first] = describeError(error).split('\n');
  return placeOf(error) === undefined ? `${shortPath(file)}: ${first}` : first!;
}
