import { PageError } from '../model/errors.js';
import { withoutCredentials } from '../model/response.js';
import type { Document } from './document.js';
import { addressOf } from './element-url.js';
import { isVoid, words } from './tree/names.js';

const MAX_ELEMENTS = 100_000;
/** Both libraries recurse, and read a node's text once for each ancestor. Deeper elements leave only their text. */
const MAX_DEPTH = 64;
/** A `<noscript>` with more text than this is the page itself, for readers without scripts. */
const LONGEST_NOTICE = 500;

const LEFT_OUT = new Set(
  words(`
    audio base button canvas datalist embed frameset iframe input link meta nav noembed noframes object script select
    source style svg template textarea title video`),
);
const UNWRAPPED = new Set(words('html head body noscript picture'));
const KEPT_ATTRIBUTES = new Set(words('class id role style hidden aria-hidden aria-modal alt start colspan rowspan'));
const ESCAPES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/**
 * The page as well-formed markup with absolute URLs, and with nothing that cannot be main text. Starting from our tree
 * spares Readability a second HTML parser, and most of a page's bytes.
 */
export function readableMarkup(document: Document): string {
  let [head, body, elements] = ['', '', 0];
  const open: { end: number; tag: string }[] = [];
  for (let node = 1; node <= document.size; node++) {
    while (open.length > 0 && open.at(-1)!.end <= node) body += open.pop()!.tag;
    if (node === document.size) break;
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
    } else if (UNWRAPPED.has(name) || open.length >= MAX_DEPTH) {
      body += ' ';
    } else {
      const tag = /^[a-z][a-z\d-]*$/.test(name) ? name : 'span';
      const isEmpty = isVoid(document.type(node));
      body += `<${tag}${attributesOf(document, node, name)}${isEmpty ? '/>' : '>'}`;
      if (!isEmpty) open.push({ end: document.end(node), tag: `</${tag}>` });
    }
  }
  return `<html><head>${head}</head><body>${body}</body></html>`;
}

function isLeftOut(document: Document, node: number, name: string): boolean {
  if (name === 'noscript') return document.text(node).length <= LONGEST_NOTICE;
  if (name === 'footer' && document.name(document.parent(node)) === 'body') return true;
  // A button in a heading is an accordion's title.
  if (name === 'button' && /^h\d$/.test(document.name(document.parent(node)))) return false;
  const isPermalink = name === 'a' && document.end(node) === node + 2 && /^[¶#§]$/.test(document.text(node));
  return isPermalink || LEFT_OUT.has(name) || document.attribute(node, 'role') === 'navigation';
}

function attributesOf(document: Document, node: number, name: string): string {
  // Readability judges by words in classes and ids, but a heading's id is its text: "related-work" is no advert.
  if (/^h\d$/.test(name)) return '';
  let markup = '';
  for (const attribute of document.attributes(node)) {
    const key = document.attributeName(attribute);
    if (key === 'id' && (name === 'section' || name === 'dt')) continue;
    if (KEPT_ATTRIBUTES.has(key)) markup += ` ${key}="${escape(document.attributeValue(attribute))}"`;
  }
  const address = name === 'a' || name === 'img' ? addressOf(document, node) : undefined;
  const url = address === undefined ? '' : (document.resolve(address) ?? '');
  if (!/^(?:https?|ftp|mailto|tel):/.test(url)) return markup;
  return `${markup} ${name === 'a' ? 'href' : 'src'}="${escape(withoutCredentials(url))}"`;
}

/** Code as bare text, because Readability would take a highlighter's `class="comment"` for readers' comments. */
function codeBlock(document: Document, pre: number): string {
  let code = '';
  for (let node = pre + 1; node < document.end(pre); node++) {
    const name = document.name(node);
    if (document.isText(node)) code += document.text(node);
    else if (
      name === 'br' ||
      (name === 'div' && document.parent(node) < node - 1 && document.isElement(document.previousSibling(node)))
    )
      code += '\n';
    else if (LEFT_OUT.has(name)) node = document.end(node) - 1;
  }
  const parent = document.parent(pre);
  const holders = [Math.min(pre + 1, document.end(pre) - 1), pre, parent, Math.max(0, document.parent(parent))];
  const classes = holders.map((node) => document.attribute(node, 'class') ?? '').join(' ');
  const language = /\b(?:language|lang|highlight(?:-source)?)-(?!default|none)([\w+#-]+)/.exec(classes)?.[1] ?? '';
  return `<pre><code class="language-${language}">${escape(code)}</code></pre>`;
}

function escape(text: string): string {
  return text.replaceAll(/[&<>"]/g, (character) => ESCAPES[character]!);
}
