import type { Document } from './document.js';
import { changeInPieces, LongText } from './long-text.js';
import { typeSet } from './tree/names.js';

const isUnread = typeSet('script style template iframe noembed noframes');
const partsWords = typeSet(`
  address article aside blockquote body br caption center dd details dialog dir div dl dt fieldset figcaption figure
  footer form h1 h2 h3 h4 h5 h6 head header hgroup hr legend li listing main menu nav ol optgroup option p plaintext pre
  search section select summary table tbody td textarea tfoot th thead title tr ul xmp`);

/** The text inside `root` as a reader sees it, on one line. A script or style gives its text only as the root. */
export function readableText(document: Document, root: number): string {
  if (root !== 0 && !document.isElement(root)) return collapseSpace(document.text(root));
  const text = new LongText();
  /** Where each block that is still open ends. */
  const blockEnds: number[] = [];
  for (let node = root + 1, end = document.end(root); node < end; node++) {
    while (blockEnds.length > 0 && blockEnds.at(-1)! <= node) {
      blockEnds.pop();
      text.add(' ');
    }
    const type = document.type(node);
    if (document.isText(node)) text.add(document.text(node));
    else if (!document.isXml && isUnread(type)) node = document.end(node) - 1;
    else if (document.isXml ? standsApart(document, node) : partsWords(type)) {
      text.add(' ');
      blockEnds.push(document.end(node));
    }
  }
  return collapseSpace(text.toString());
}

/** XML has no blocks, but an element that directly follows another is a field of its own, and no part of a word. */
function standsApart(document: Document, node: number): boolean {
  const previous = document.previousSibling(node);
  return document.isElement(node) && previous >= 0 && document.isElement(previous);
}

export function collapseSpace(text: string): string {
  return changeInPieces(text, /(?<!\s)\s/g, (piece) => piece.replaceAll(/\s\s+|[^\S ]/g, ' ')).trim();
}
