import { isHttp, withoutFragment } from '../url/parts.js';
import { withoutAnchor } from '../url/route.js';
import type { Document } from './document.js';
import { readableText } from './readable-text.js';
import { FIRST_OWN_TYPE, lowerAscii, typeOf } from './tree/names.js';

/** Where to look for links. */
export interface LinkPlaces {
  /** Only links in these nodes, or on them. The default is the whole document. */
  roots?: readonly number[] | undefined;
  /** With neither of these, frames and `<link rel=next>` and `prev` count too. */
  tags?: readonly string[] | undefined;
  attrs?: readonly string[] | undefined;
}

/** A link on a page. */
export interface Link {
  /** Absolute. It has a fragment only if that is a route, on a rendered page. */
  url: string;
  text: string;
  /** Whether `rel` says `nofollow`. */
  nofollow: boolean;
}

const TAGS = ['a', 'area'];
const ATTRS = ['href'];
const [NAMED, LINK, FRAME] = [1, 2, 3];
/** What kind of link each type of element is. Every node is tested, so the test is one look into a table. */
const USUAL_KINDS = new Uint8Array(FIRST_OWN_TYPE);
for (const [tag, kind] of Object.entries({ a: NAMED, area: NAMED, link: LINK, frame: FRAME, iframe: FRAME }))
  USUAL_KINDS[typeOf(tag)] = kind;
const [NEXT, PREV] = ['next', 'prev'].map((word) => Buffer.from(word).readInt32BE());
const SPACE = 0x20;
const HASH = 0x23;
const AMPERSAND = 0x26;
/** The bytes of an address that stand for themselves: printable ASCII, but for `#` and `&`. */
const IS_PLAIN = new Uint8Array(256).fill(1, SPACE + 1, 0x7f);
IS_PLAIN[HASH] = IS_PLAIN[AMPERSAND] = 0;
const KEPT_HREFS = 8192;
const LONGEST_KEPT = 200;
/** By a hash of their bytes. Most links are repeats, and comparing bytes is far cheaper than making a string. */
const keptHrefs = Array<string>(KEPT_HREFS).fill('');

/**
 * The distinct link addresses, unresolved and without fragments, in document order. A link to a fragment of the base
 * URL gives the empty string.
 */
export function hrefsOf(document: Document, options: LinkPlaces = {}): string[] {
  const { bytes, cells } = document;
  const hrefs = new Set<string>();
  eachLink(document, options, (_, attribute) => {
    const start = cells[attribute + 2]!;
    const limit = cells[attribute + 3]!;
    let end = start;
    let hash = 0;
    for (; end < limit && IS_PLAIN[bytes[end]!] === 1; end++) hash = (hash * 31 + bytes[end]!) & 0xffffff;
    if (end < limit && bytes[end] !== HASH) return void hrefs.add(cutFragment(document.attributeValue(attribute)));
    if (end - start > LONGEST_KEPT) return void hrefs.add(bytes.toString('latin1', start, end));
    const slot = (hash ^ (hash >> 12)) % KEPT_HREFS;
    if (!spells(bytes, start, end, keptHrefs[slot]!)) keptHrefs[slot] = bytes.toString('latin1', start, end);
    hrefs.add(keptHrefs[slot]!);
  });
  return [...hrefs];
}

function spells(bytes: Uint8Array, start: number, end: number, text: string): boolean {
  if (text.length !== end - start) return false;
  for (let at = start; at < end; at++) if (bytes[at] !== text.charCodeAt(at - start)) return false;
  return true;
}

/** White space before a `#` is part of the URL, but at the end of an address it would be trimmed. */
function cutFragment(href: string): string {
  const address = withoutFragment(href);
  const last = address.length === href.length ? '' : address.at(-1);
  return last && last <= ' ' && address.trim() !== '' ? address.replace(/ [\t\n\r]*$/, '%20') : address;
}

/** Every HTTP link in document order, repeats included: two links to one page may differ in text. */
export function linksOf(document: Document, options: LinkPlaces & { keepsRoutes?: boolean } = {}): Link[] {
  const cut = options.keepsRoutes ? withoutAnchor : withoutFragment;
  const links: Link[] = [];
  eachLink(document, options, (node, attribute) => {
    const url = document.resolve(document.attributeValue(attribute));
    if (url === undefined || !isHttp(url)) return;
    const nofollow = /(?:^|[\s,])nofollow(?:$|[\s,])/i.test(document.attribute(node, 'rel') ?? '');
    links.push({ url: cut(url), text: readableText(document, node), nofollow });
  });
  return links;
}

function eachLink(document: Document, options: LinkPlaces, visit: (node: number, attribute: number) => void): void {
  const { roots = [0], tags = TAGS, attrs = ATTRS } = options;
  const isUsual = (options.tags ?? options.attrs) === undefined;
  const kinds = isUsual ? USUAL_KINDS : kindsOf(document, tags);
  let done = 0;
  for (const root of roots.toSorted((a, b) => a - b)) {
    const end = document.end(root);
    for (let node = Math.max(root, done); node < end; node++) {
      const type = document.type(node);
      const kind = type < kinds.length ? kinds[type] : 0;
      if (kind === 0) {
        if (node !== root && document.isTemplate(node)) node = document.end(node) - 1;
      } else if (kind === NAMED) {
        for (const name of attrs) {
          const attribute = document.findAttribute(node, name);
          if (attribute >= 0) visit(node, attribute);
        }
      } else {
        const attribute = kind === LINK ? neighbourOf(document, node) : sourceOfFrame(document, node);
        if (attribute >= 0) visit(node, attribute);
      }
    }
    done = Math.max(done, end);
  }
}

function kindsOf(document: Document, tags: readonly string[]): Uint8Array {
  const types = tags.map((tag) => document.typeNamed(document.isXml ? tag : lowerAscii(tag)));
  const kinds = new Uint8Array(Math.max(0, ...types) + 1);
  for (const type of types) kinds[type] = NAMED;
  return kinds;
}

/** The `href` of a `<link>` to the next or the previous page, or -1. Every page has `<link>`s, so no string is made. */
function neighbourOf(document: Document, link: number): number {
  const { bytes, cells } = document;
  const rel = document.findAttribute(link, 'rel');
  if (rel < 0) return -1;
  let word = 0;
  for (let at = cells[rel + 2]!, end = cells[rel + 3]!, start = at; at <= end; at++) {
    // The last four letters, in lower case, as one number.
    if (at < end && bytes[at]! > SPACE) word = (word << 8) | bytes[at]! | SPACE;
    else if (at - start === 4 && (word === NEXT || word === PREV)) return document.findAttribute(link, 'href');
    else start = at + 1;
  }
  return -1;
}

/** The attribute that says what a frame shows, or -1. A browser may have put its content after it already. */
function sourceOfFrame(document: Document, frame: number): number {
  const after = document.end(frame);
  if (after < document.size && document.findAttribute(after, 'data-frame') >= 0) return -1;
  const lazy = document.findAttribute(frame, 'data-src');
  return lazy >= 0 ? lazy : document.findAttribute(frame, 'src');
}
