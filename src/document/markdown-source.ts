import { PageError } from '../model/errors.js';
import { withoutCredentials } from '../model/response.js';
import type { Document } from './document.js';
import { addressOf } from './element-url.js';
import {
  HEADING,
  isBlank,
  isFalselyHidden,
  isInSentence,
  isLeftOut,
  isLinkedProse,
  isNote,
  isWrapper,
} from './markdown-parts.js';
import { escape } from './serialize.js';
import { isVoid, words } from './tree/names.js';

const MAX_ELEMENTS = 100_000;
/** Both libraries recurse, and read a node's text once for each ancestor. Deeper elements leave only their text. */
const MAX_DEPTH = 64;

const KEPT_ATTRIBUTES = new Set(
  words('class id role style hidden aria-hidden aria-modal itemprop rel alt start colspan rowspan'),
);
const TITLED = new Set(words('a dt section'));
const CODE_LINES = new Set(words('div li p tr'));

/**
 * What is inside `root`, as a page of well-formed markup with absolute URLs, and with nothing that cannot be main text.
 * Starting from our tree spares Readability a second HTML parser, and most of a page's bytes.
 */
export function readableMarkup(document: Document, root = 0): string {
  const end = document.end(root);
  let [head, body, elements] = ['', '', 0];
  const open: { end: number; tag: string }[] = [];
  for (let node = root + 1; node <= end; node++) {
    while (open.length > 0 && open.at(-1)!.end <= node) body += open.pop()!.tag;
    if (node === end) break;
    if (document.isText(node)) body += escape(document.text(node));
    if (!document.isElement(node)) continue;
    const name = document.name(node);
    if (name === 'title' && head === '') head = `<title>${escape(document.text(node))}</title>`;
    if (isLeftOut(document, node, name)) {
      node = document.end(node) - 1;
    } else if (++elements > MAX_ELEMENTS) {
      throw new PageError('too-complex', `the page has more elements than the limit of ${MAX_ELEMENTS} for Markdown`);
    } else if (name === 'pre') {
      body += codeBlock(document, node);
      node = document.end(node) - 1;
    } else if (isWrapper(document, node, name) || open.length >= MAX_DEPTH) {
      body += ' ';
    } else {
      const tag = tagOf(document, node, name);
      const isEmpty = isVoid(document.type(node));
      body += `<${tag}${attributesOf(document, node, name)}${isEmpty ? '/>' : '>'}`;
      if (!isEmpty) open.push({ end: document.end(node), tag: `</${tag}>` });
    }
  }
  return `<html><head>${head}</head><body>${body}</body></html>`;
}

function tagOf(document: Document, node: number, name: string): string {
  // Readability keeps a <section> whatever it holds.
  if (isNote(document, node, name) || isLinkedProse(document, node, name)) return 'section';
  // An anchor that is left open would make a link of all the text after it.
  const isAnchor = name === 'a' && document.findAttribute(node, 'href') < 0;
  return /^[a-z][a-z\d-]*$/.test(name) && !isAnchor ? name : 'span';
}

function attributesOf(document: Document, node: number, name: string): string {
  const isHeading = HEADING.test(name);
  let markup = '';
  for (const attribute of document.attributes(node)) {
    const key = document.attributeName(attribute);
    if (!KEPT_ATTRIBUTES.has(key) || misleads(document, node, name, key)) continue;
    const value = document.attributeValue(attribute);
    markup += ` ${key}="${escape(isHeading && key === 'class' ? value.replaceAll(/header/gi, '') : value)}"`;
  }
  const address = name === 'a' || name === 'img' ? addressOf(document, realOf(document, node)) : undefined;
  const url = address === undefined ? '' : (document.resolve(address) ?? '');
  if (!/^(?:https?|ftp|mailto|tel):/.test(url)) return markup;
  return `${markup} ${name === 'a' ? 'href' : 'src'}="${escape(withoutCredentials(url))}"`;
}

/** Whether an attribute would make Readability drop an element that belongs to the text. */
function misleads(document: Document, node: number, name: string, key: string): boolean {
  if (key === 'style' || key.endsWith('hidden')) return isFalselyHidden(document, node);
  // Readability judges by the words in classes and ids. These ids repeat a title: "related-work" is no advert.
  if (key === 'id' && (HEADING.test(name) || TITLED.has(name) || document.end(node) === node + 1)) return true;
  return isInSentence(document, node, name);
}

/** An image that a script would load has its twin in the `<noscript>` after it. */
function realOf(document: Document, node: number): number {
  const isLazy = /lazy/i.test(document.attribute(node, 'class') ?? '') || addressOf(document, node) === undefined;
  if (document.name(node) !== 'img' || !isLazy) return node;
  const parentEnd = document.end(document.parent(node));
  const next = node + 1 < parentEnd && isBlank(document, node + 1) ? node + 2 : node + 1;
  if (next >= parentEnd || document.name(next) !== 'noscript') return node;
  return document.children(next).find((child) => document.name(child) === 'img') ?? node;
}

/** Code as bare text, because Readability would take a highlighter's `class="comment"` for readers' comments. */
function codeBlock(document: Document, pre: number): string {
  let code = '';
  for (let node = pre + 1; node < document.end(pre); node++) {
    const name = document.name(node);
    if (document.isText(node)) code += document.text(node);
    else if (name === 'br') code += '\n';
    else if (document.isElement(node) && isLeftOut(document, node, name)) node = document.end(node) - 1;
    else if (
      CODE_LINES.has(name) &&
      document.parent(node) < node - 1 &&
      document.isElement(document.previousSibling(node))
    )
      code += '\n';
  }
  const parent = document.parent(pre);
  const holders = [Math.min(pre + 1, document.end(pre) - 1), pre, parent, Math.max(0, document.parent(parent))];
  const classes = holders.map((node) => document.attribute(node, 'class') ?? '').join(' ');
  const language = /\b(?:language|lang|highlight(?:-source)?)-(?!default|none)([\w+#-]+)/.exec(classes)?.[1] ?? '';
  return `<pre><code class="language-${language}">${escape(code)}</code></pre>`;
}
