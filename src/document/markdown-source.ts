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
const KEPT_ATTRIBUTES = new Set(
  words('class id role style hidden aria-hidden aria-modal itemprop rel alt start colspan rowspan'),
);
const HEADING = /^h[1-6]$/;
const SECTION_CLASS = /^(?:section|(?:ref|simple)?sect\d?|sectionbody)$/;
const ESCAPES: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/**
 * What is inside `root`, as a page of well-formed markup with absolute URLs, and with nothing that cannot be main text. Starting from our tree
 * spares Readability a second HTML parser, and most of a page's bytes.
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
      // An anchor that is left open would make a link of all the text after it.
      const isAnchor = name === 'a' && document.findAttribute(node, 'href') < 0;
      const tag = /^[a-z][a-z\d-]*$/.test(name) && !isAnchor ? name : 'span';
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
  if (name === 'button' && HEADING.test(document.name(document.parent(node)))) return false;
  if (document.findAttribute(node, 'hidden') >= 0) return true;
  const isPermalink = name === 'a' && document.end(node) === node + 2 && /^[¶#§]$/.test(document.text(node));
  return isPermalink || LEFT_OUT.has(name) || document.attribute(node, 'role') === 'navigation';
}

/**
 * Readability picks the one element whose own paragraphs score best, so of a text in nested sections it would keep a
 * single section. It also drops a <div> with little text, as one that holds only a heading is.
 */
function isWrapper(document: Document, node: number, name: string): boolean {
  if (name !== 'div' && name !== 'section') return UNWRAPPED.has(name);
  const keys = document.attributes(node).map((attribute) => document.attributeName(attribute));
  if (keys.some((key) => key === 'style' || key.endsWith('hidden'))) return false;
  const isSection = SECTION_CLASS.test(document.attribute(node, 'class') ?? (name === 'section' ? name : ''));
  if (isSection) return startsWithHeading(document, node) && !/^comments?$/.test(document.attribute(node, 'id') ?? '');
  let inner = node;
  for (let depth = 0; depth < 4 && document.name(inner) === 'div'; depth++) {
    const [only, second] = document
      .children(inner)
      .filter((child) => !document.isText(child) || document.text(child).trim());
    if (only === undefined || second !== undefined) return false;
    inner = only;
  }
  return HEADING.test(document.name(inner));
}

function startsWithHeading(document: Document, section: number): boolean {
  for (let node = section + 1; node < Math.min(document.end(section), section + 20); node++) {
    if (HEADING.test(document.name(node))) return true;
    if (document.isText(node) && document.text(node).trim() !== '') break;
  }
  return false;
}

function attributesOf(document: Document, node: number, name: string): string {
  const isHeading = HEADING.test(name);
  let markup = '';
  for (const attribute of document.attributes(node)) {
    const key = document.attributeName(attribute);
    if (!KEPT_ATTRIBUTES.has(key)) continue;
    // Readability judges by the words in classes and ids. These ids repeat a title: "related-work" is no advert.
    if (key === 'id' && (isHeading || name === 'section' || name === 'dt')) continue;
    const value = document.attributeValue(attribute);
    markup += ` ${key}="${escape(isHeading && key === 'class' ? value.replaceAll(/header/gi, '') : value)}"`;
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
