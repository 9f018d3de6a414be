import type { Document } from './document.js';
import { changeInPieces, LongText } from './long-text.js';
import { RAW_TEXT } from './tree/layout.js';
import { holdsRawText, isVoid, words } from './tree/names.js';

const ESCAPES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };
const FLAGS = new Set(
  words('checked compact declare defer disabled ismap multiple nohref noresize noshade nowrap readonly selected'),
);

/** A node and all inside it as markup, written the way Scrapy's selectors write it. */
export function serialize(document: Document, root: number): string {
  const markup = new LongText();
  const open: number[] = [];
  for (let node = root, end = document.end(root); node < end; node++) {
    if (!document.isElement(node)) markup.add(leaf(document, node));
    else {
      const isEmpty = document.end(node) === node + 1;
      markup.add(`<${document.name(node)}${attributesOf(document, node)}${isEmpty && document.isXml ? '/>' : '>'}`);
      if (!isEmpty || !(document.isXml || isVoid(document.type(node)))) open.push(node);
    }
    while (open.length > 0 && document.end(open.at(-1)!) === node + 1) markup.add(`</${document.name(open.pop()!)}>`);
  }
  return markup.toString();
}

function leaf(document: Document, node: number): string {
  const kind = document.kind(node);
  if (kind === 'document') return '';
  const text = document.text(node);
  if (kind === 'comment') return `<!--${text}-->`;
  if (kind === 'instruction') return `<?${document.name(node)} ${text}?>`;
  const isRaw = document.type(node) === RAW_TEXT && holdsRawText(document.type(document.parent(node)));
  return isRaw ? text : escape(text, /[&<>]/g);
}

function attributesOf(document: Document, node: number): string {
  const markup = new LongText();
  for (const attribute of document.attributes(node)) {
    const name = document.attributeName(attribute);
    const value = document.attributeValue(attribute);
    if (document.isXml) markup.add(` ${name}="${escape(value)}"`);
    else if (FLAGS.has(name) && (value === '' || value === name)) markup.add(` ${name}`);
    else if (value.includes('"') && !value.includes("'")) markup.add(` ${name}='${escape(value, /[&<>]/g)}'`);
    else markup.add(` ${name}="${escape(value)}"`);
  }
  return markup.toString();
}

export function escape(text: string, characters = /[&<>"]/g): string {
  return changeInPieces(text, /[&<>"]/g, (piece) => piece.replaceAll(characters, (character) => ESCAPES[character]!));
}
