// Node 20 can keep the bytecode of a script, but not of an ES module. So each bundle becomes a script, with a small
// module beside it that runs it.
import { copyFileSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { setFlagsFromString } from 'node:v8';

/** require() loads these faster than an import does. */
const isCommonJs = (name) => isBuiltin(name) || name === 'commander';

/** Writes a bundle's code as `NAME.script`, and `NAME.js`, whose default export is an object of its exports. */
export function writeScript(folder, bundle, code) {
  const imported = [];
  const asConstants = (_, whole, parts, name) => {
    if (!isCommonJs(name)) imported.push(name);
    const isDefault = name.startsWith('.') || (whole !== undefined && !isCommonJs(name));
    const targets = [whole, parts?.replaceAll(' as ', ': ')].filter(Boolean);
    return `const ${targets.map((target) => `${target} = load('${name}')${isDefault ? '.default' : ''}`).join(', ')};`;
  };
  const body = code
    .replaceAll(/^import (?:\* as )?([\w$]+)?,? ?(\{.*\})? from "(.*)";$/gm, asConstants)
    .replace(/^export (\{.*\});$/m, (_, list) => `return ${list.replaceAll(/([\w$]+) as (\w+)/g, '$2: $1')};`)
    .replaceAll(/(?<=, )import\.meta\.url(?=\))/g, 'bundleUrl')
    .replaceAll(/\bimport\((?=['"]\.)/g, 'loadOwn(');
  if (/(?<![.\w])import\(/.test(body))
    throw new Error(
      `A script cannot call import(), as ${bundle} does. Move the call to a module that loads on first use.`,
    );

  writeFileSync(
    join(folder, `${bundle}.script`),
    `(function (load, bundleUrl) {'use strict'; const loadOwn = async (path) => load(path);\n${body}})`,
  );
  writeFileSync(
    join(folder, `${bundle}.js`),
    `import { run } from './run.js';
${imported.map((name, index) => `import * as module${index} from '${name}';`).join('\n')}
export default run('${bundle}', { ${imported.map((name, index) => `'${name}': module${index}`).join(', ')} });\n`,
  );
  copyFileSync(new URL('run-bundle.mjs', import.meta.url), join(folder, 'run.js'));
}

/** Compiles a bundle's script for this Node, with the V8 flags that are set now. */
export async function writeBytecode(folder, bundle) {
  const { bytecodeFile, compile } = await import(pathToFileURL(join(folder, 'run.js')));
  // Otherwise V8 compiles a function only when it is first called.
  setFlagsFromString('--no-lazy');
  const script = compile(bundle);
  setFlagsFromString('--lazy');
  writeFileSync(bytecodeFile(bundle), script.createCachedData());
}
