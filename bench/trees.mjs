// Builds every page under the given folders with the fast builder and with parse5, and compares the trees.
//   node bench/trees.mjs [--quick] [FOLDER...]
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Tokenizer } from 'htmlparser2';
import { buildTree } from '#src/document/build';
import { decodeText, encodingInHtml, guessEncoding } from '#src/document/charset';
import { Document } from '#src/document/document';
import { Draft } from '#src/document/tree/draft';
import { buildWithParse5 } from '#src/document/tree/parse5-builder';

const DEBIAN_DOCS = [
  '/usr/share/doc/postgresql-doc-15/html',
  '/usr/share/doc/python3.11/html',
  '/usr/share/debian-reference',
];
const { values, positionals } = parseArgs({ options: { quick: { type: 'boolean' } }, allowPositionals: true });
const draft = new Draft();

function pagesIn(folder) {
  const names = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => /\.html?$/.test(name));
  return names.slice(0, values.quick ? 30 : Infinity).map((name) => {
    const body = readFileSync(join(folder, name));
    return { name, body, encoding: encodingInHtml(body) ?? guessEncoding(body) };
  });
}

const usual = ({ body, encoding }) => buildTree(body, encoding, 'html');
const withParse5 = ({ body, encoding }) => buildWithParse5(decodeText(body, encoding), draft);

/** htmlparser2's tokenizer with callbacks that do nothing: the least that a builder on top of it could cost. */
const nothing = Object.fromEntries(
  `onattribdata onattribentity onattribend onattribname oncdata onclosetag oncomment ondeclaration onend onopentagend
   onopentagname onprocessinginstruction onselfclosingtag ontext ontextentity`
    .split(/\s+/)
    .map((name) => [name, () => {}]),
);
const tokenize = ({ body }) => new Tokenizer({ decodeEntities: false }, nothing).write(body.toString('latin1'));

function describe(document, node) {
  const attributes = document.attributes(node).map((at) => [document.attributeName(at), document.attributeValue(at)]);
  const content = document.isElement(node) ? document.name(node) : document.text(node);
  return JSON.stringify([document.kind(node), document.parent(node), document.end(node), content, attributes]);
}

function isSame(page) {
  const [a, b] = [usual(page), withParse5(page)].map((tree) => new Document(tree, page.body));
  for (let node = 1; node < a.size; node++) if (node >= b.size || describe(a, node) !== describe(b, node)) return false;
  return a.size === b.size;
}

/** CPU time for a page, in the best of three rounds. */
function microseconds(pages, work) {
  const rounds = Array.from({ length: 3 }, () => {
    const before = process.cpuUsage();
    for (const page of pages) work(page);
    const { user, system } = process.cpuUsage(before);
    return (user + system) / pages.length;
  });
  return `${Math.round(Math.min(...rounds))} µs`;
}

console.log(
  "| Folder | Pages | Same tree | Fast builder's share | A page | With parse5 only | htmlparser2's tokenizer alone |",
);
console.log('|---|---|---|---|---|---|---|');
for (const folder of positionals.length > 0 ? positionals : DEBIAN_DOCS.filter((path) => existsSync(path))) {
  const pages = pagesIn(folder);
  const share = `${((100 * pages.filter((page) => usual(page).isSource).length) / pages.length).toFixed(1)}%`;
  const times = [usual, withParse5, tokenize].map((work) => microseconds(pages, work));
  const different = pages.filter((page) => !isSame(page));
  console.log(`| ${[folder, pages.length, pages.length - different.length, share, ...times].join(' | ')} |`);
  for (const { name } of different) console.error(`the trees differ: ${join(folder, name)}`);
  if (different.length > 0) process.exitCode = 1;
}
