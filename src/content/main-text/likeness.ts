import type { Document } from '../../document/document.js';
import { isLetter } from '../../document/tree/names.js';

// Markup is compared by hash, which needs no strings. Two kinds that collide are only weighed as one.

/** Classes often end in a state or a number, so only this many bytes of them count. */
const STYLE_BYTES = 12;
const [SPACE, HYPHEN, UNDERSCORE] = [0x20, 0x2d, 0x5f];

/** What the paragraphs of one text share: their names and classes, their parents', and their grandparents' names. */
export function styleOf(document: Document, element: number): number {
  const parent = Math.max(0, document.parent(element));
  const outer = document.type(Math.max(0, document.parent(parent)));
  return withMarkup(withMarkup(outer, document, parent, false), document, element, false);
}

/** What siblings that are built alike share: their name, and the letters that their first class starts with. */
export function shapeOf(document: Document, element: number): number {
  return withMarkup(document.parent(element), document, element, true);
}

function withMarkup(seed: number, document: Document, element: number, onlyLetters: boolean): number {
  const { cells, bytes } = document;
  let hash = mixed(mixed(1, seed), document.type(element));
  const classes = document.findAttribute(element, 'class');
  if (classes < 0) return hash;
  let at = cells[classes + 2]!;
  const end = onlyLetters ? cells[classes + 3]! : Math.min(cells[classes + 3]!, at + STYLE_BYTES);
  while (at < end && bytes[at]! <= SPACE) at++;
  for (; at < end; at++) {
    const byte = bytes[at]!;
    if (onlyLetters && !isLetter(byte) && byte !== HYPHEN && byte !== UNDERSCORE) break;
    hash = mixed(hash, byte);
  }
  return hash;
}

function mixed(hash: number, value: number): number {
  return Math.imul(hash ^ (hash >>> 15) ^ value, 0x2c1b3c6d) >> 1;
}
