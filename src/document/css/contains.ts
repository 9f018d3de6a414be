import { perDocument, type Test } from './steps.js';

/** Up to this many nodes, reading an element's own text is cheaper than reading the page's. */
const SMALL_SUBTREE = 16;

/** All of a document's text, and how much of it comes before each node. */
const wholeText = perDocument((document) => {
  const offsets = new Int32Array(document.size + 1);
  const pieces: string[] = [];
  for (let node = 0; node < document.size; node++) {
    const piece = document.isText(node) ? document.text(node) : '';
    if (piece !== '') pieces.push(piece);
    offsets[node + 1] = offsets[node]! + piece.length;
  }
  return { text: pieces.join(''), offsets };
});

/** `:contains()`. Large elements share one search of the page, or each ancestor would read the same text again. */
export function containsTest(wanted: string): Test {
  const nextMatches = perDocument((document) => {
    const { text, offsets } = wholeText(document);
    let match = text.indexOf(wanted);
    return offsets.map((offset) => (match >= 0 && match < offset ? (match = text.indexOf(wanted, offset)) : match));
  });
  return (document, node) => {
    const end = document.end(node);
    if (end - node <= SMALL_SUBTREE) return document.text(node).includes(wanted);
    const match = nextMatches(document)[node]!;
    return match >= 0 && match + wanted.length <= wholeText(document).offsets[end]!;
  };
}
