import type { Document } from './document.js';
import { changeInPieces, LongText } from './long-text.js';
import { typeSet, words } from './tree/names.js';

const isUnread = typeSet('script style template iframe noembed noframes');
const partsWords = typeSet(`
  address article aside blockquote body br caption center dd details dialog dir div dl dt fieldset figcaption figure
  footer form h1 h2 h3 h4 h5 h6 head header hgroup hr legend li listing main menu nav ol optgroup option p plaintext pre
  search section select summary table tbody td textarea tfoot th thead title tr ul xmp`);

/** Digits in these are a number of their own: `19<small>99</small>` is not 1999, nor is `<s>20</s>15` 2015. */
const partsDigits = new Set(words('sup sub small s strike del ins'));

/** The text inside `root` as a reader sees it, on one line. A script or style gives its text only as the root. */
export function readableText(document: Document, root: number): string {
  if (root !== 0 && !document.isElement(root)) return collapseSpace(document.text(root));
  const text = new LongText();
  /** Where each block that is still open ends. */
  const blockEnds: number[] = [];
  let previous = root;
  let previousEnd: string | undefined;
  for (let node = root + 1, end = document.end(root); node < end; node++) {
    while (blockEnds.length > 0 && blockEnds.at(-1)! <= node) {
      blockEnds.pop();
      text.add(' ');
      previousEnd = undefined;
    }
    const type = document.type(node);
    if (document.isText(node)) {
      const piece = document.text(node);
      text.add(isDigit(piece[0]) && isDigit(previousEnd) ? afterDigit(document, previous, node, piece) : piece);
      if (piece !== '') [previous, previousEnd] = [node, piece.at(-1)];
    } else if (!document.isXml && isUnread(type)) node = document.end(node) - 1;
    else if (document.isXml ? standsApart(document, node) : partsWords(type)) {
      text.add(' ');
      previousEnd = undefined;
      blockEnds.push(document.end(node));
    }
  }
  return collapseSpace(text.toString());
}

function isDigit(character: string | undefined): boolean {
  return character !== undefined && character >= '0' && character <= '9';
}

/** The text of `node`, which starts with a digit, as it has to be written after `previous`, which ends with one. */
function afterDigit(document: Document, previous: number, node: number, text: string): string {
  if (document.isXml) return text;
  const between: number[] = [];
  for (let opened = document.parent(node); opened > previous; opened = document.parent(opened)) {
    if (document.name(opened) === 'sup') return text.replace(/\d+/, raised);
    between.push(opened);
  }
  for (let closed = previous; document.end(closed) <= node; closed = document.parent(closed)) between.push(closed);
  return between.some((element) => partsDigits.has(document.name(element))) ? ` ${text}` : text;
}

export function raised(digits: string): string {
  return digits.replaceAll(/\d/g, (digit) => '⁰¹²³⁴⁵⁶⁷⁸⁹'[Number(digit)]!);
}

/** XML has no blocks, but an element that directly follows another is a field of its own, and no part of a word. */
function standsApart(document: Document, node: number): boolean {
  const previous = document.previousSibling(node);
  return document.isElement(node) && previous >= 0 && document.isElement(previous);
}

export function collapseSpace(text: string): string {
  const trimmed = text.trim();
  if (!/ \s|[^\S ]/.test(trimmed)) return trimmed;
  return changeInPieces(trimmed, /(?<!\s)\s/g, (piece) => piece.replaceAll(/\s\s+|[^\S ]/g, ' '));
}

/** The text of the first element of a type. */
export function firstText(document: Document, type: number, before: number): string {
  for (let node = 1; node < before; node++) if (document.type(node) === type) return document.text(node).trim();
  return '';
}
