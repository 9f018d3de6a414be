// The second half of the build. Node takes a third of a millisecond to load a module, however small, and a crawl starts
// with hundreds. So those that every crawl needs are joined into a few files in dist/start/, and each one's own file
// becomes a re-export: a module is still one and the same by whichever path it is imported.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'rolldown';
import { tuneV8 } from '../dist/src/cli/tune-v8.js';
import { writeBytecode, writeScript } from './bytecode.mjs';

const DIST = resolve('dist');
const START = join(DIST, 'start');

/** Each file has what these modules import, less what an earlier file has. A page thread starts with only the first. */
const BUNDLES = {
  page: ['src/threads/tasks.js', 'src/page/scraper.js'],
  engine: ['src/index.js'],
  outputs: ['pipelines/index.js', 'pipelines/exports/inspect.js'],
  command: ['src/cli/program.js', 'src/cli/exit.js', 'src/cli/tune-v8.js'],
  article: ['src/content/article/article.js'],
};

/** By file: its bundle, and its exports with the names that they have there. */
const modules = new Map();

function pathFrom(folder, file) {
  const path = relative(folder, file).replaceAll('\\', '/');
  return path.startsWith('.') ? path : `./${path}`;
}

async function addModule(file, bundle) {
  if (modules.has(file)) return;
  const prefix = relative(DIST, file).replaceAll(/\.js$|\W/g, '_');
  const names = Object.keys(await import(pathToFileURL(file))).map((name) => [name, prefix + name]);
  modules.set(file, { bundle, names });
  for (const [, path] of readFileSync(file, 'utf8').matchAll(/^(?:import|export)\b[^;(=]*?'(\.[^']*)';$/gm))
    await addModule(join(dirname(file), path), bundle);
}

/** A module as a later bundle sees it. */
function reExport(file) {
  const { bundle, names } = modules.get(file);
  const list = names.map(([own, joined]) => `${joined} as ${own}`).join(', ');
  return `export { ${list} } from './${bundle}.js';\n`;
}

/** What is left in a module's own file. */
function stubFor(file) {
  const { bundle, names } = modules.get(file);
  return `import bundle from '${pathFrom(dirname(file), join(START, `${bundle}.js`))}';
export const { ${names.map(([own, joined]) => `${joined}: ${own}`).join(', ')} } = bundle;\n`;
}

const pluginFor = (bundle) => ({
  name: 'join',
  resolveId(path, importer, { kind }) {
    if (importer === undefined || path.startsWith(DIST)) return path;
    if (!path.startsWith('.') || (modules.get(importer)?.bundle ?? bundle) !== bundle)
      return { id: path, external: true };
    const file = join(dirname(importer), path);
    return kind === 'dynamic-import' ? { id: pathFrom(START, file), external: true } : file;
  },
  load(file) {
    if (file === bundle) {
      const exportsOf = ([path, { names }]) =>
        `export { ${names.map(([own, joined]) => `${own} as ${joined}`).join(', ')} } from ${JSON.stringify(path)};`;
      return [...modules]
        .filter(([, module]) => module.bundle === bundle)
        .map(exportsOf)
        .join('\n');
    }
    if (modules.get(file).bundle !== bundle) return reExport(file);
    // A module goes on finding files from where its own is.
    const url = `new URL('${pathFrom(START, file)}', import.meta.url).href`;
    return readFileSync(file, 'utf8').replaceAll(/(?<=\(|, )import\.meta\.url(?=[,)])/g, url);
  },
});

// It works on the compiler's own output, so the compiler must write all of that anew next time.
rmSync(join(DIST, '.tsbuildinfo'));
for (const [bundle, roots] of Object.entries(BUNDLES))
  for (const root of roots) await addModule(join(DIST, root), bundle);
rmSync(START, { recursive: true, force: true });
mkdirSync(START);
for (const bundle of Object.keys(BUNDLES)) {
  const { output } = await build({
    input: bundle,
    treeshake: false,
    makeAbsoluteExternalsRelative: false,
    plugins: [pluginFor(bundle)],
    output: { comments: false },
    write: false,
  });
  writeScript(START, bundle, output[0].code);
}
for (const file of modules.keys()) writeFileSync(file, stubFor(file));

// require() of an ES module throws if an import() that is under way needs one of the same files, and a callback
// requires what it uses, such as forms or dates, at any moment. So our own modules are all loaded by require().
const LOAD = `
import { createRequire as requireFrom } from 'node:module';
async function loadOwn(path) {
  return requireFrom(import.meta.url)(path);
}
`;
for (const name of readdirSync(DIST, { recursive: true }).filter((one) => one.endsWith('.js'))) {
  const code = readFileSync(join(DIST, name), 'utf8');
  const changed = code.replaceAll(/\bimport\((?=['"]\.)/g, 'loadOwn(');
  if (changed !== code) writeFileSync(join(DIST, name), changed + LOAD);
}

for (const bundle of Object.keys(BUNDLES)) await writeBytecode(START, bundle);
// The command's threads load after it has changed V8's flags.
tuneV8();
for (const bundle of ['page', 'article']) await writeBytecode(START, bundle);
