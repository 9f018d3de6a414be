import { isHttp, withoutFragment } from '../url/parts.js';
import type { Document } from './document.js';
import { readableText } from './readable-text.js';
import { lowerAscii } from './tree/names.js';

export interface LinkOptions {
  /** Only links in these nodes, or on them. The default is the whole document. */
  roots?: readonly number[] | undefined;
  tags?: readonly string[] | undefined;
  attrs?: readonly string[] | undefined;
}

/** A link on a page. */
export interface Link {
  /** Absolute, without a fragment. */
  url: string;
  text: string;
  /** Whether `rel` says `nofollow`. */
  nofollow: boolean;
}

const TAGS = ['a', 'area'];
const ATTRS = ['href'];
const HASH = 0x23;
const AMPERSAND = 0x26;

/**
 * The distinct link addresses, unresolved and without fragments, in document order. A link to a fragment of the base
 * URL gives the empty string.
 */
export function hrefsOf(document: Document, options: LinkOptions = {}): string[] {
  const { bytes, cells } = document;
  const hrefs = new Set<string>();
  // Repeats come in runs (a table of contents, an index), and comparing bytes is far cheaper than making a string.
  let lastStart = 0;
  let lastLength = -1;
  eachLink(document, options, (_, attribute) => {
    const start = cells[attribute + 2]!;
    const end = cells[attribute + 3]!;
    let length = 0;
    let isRepeat = true;
    for (; start + length < end; length++) {
      const byte = bytes[start + length]!;
      // After an ampersand, # belongs to a character reference.
      if (byte === HASH && (length === 0 || bytes[start + length - 1] !== AMPERSAND)) break;
      if (length >= lastLength || byte !== bytes[lastStart + length]) isRepeat = false;
    }
    if (isRepeat && length === lastLength) return;
    lastStart = start;
    lastLength = length;
    hrefs.add(length === 0 ? '' : cutFragment(document.attributeValue(attribute)));
  });
  return [...hrefs];
}

/** White space before a `#` is part of the URL, but at the end of an address it would be trimmed. */
function cutFragment(href: string): string {
  const address = withoutFragment(href);
  const last = address.length === href.length ? '' : address.at(-1);
  return last && last <= ' ' && address.trim() !== '' ? address.replace(/ [\t\n\r]*$/, '%20') : address;
}

/** Every HTTP link in document order, repeats included: two links to one page may differ in text. */
export function linksOf(document: Document, options: LinkOptions = {}): Link[] {
  const links: Link[] = [];
  eachLink(document, options, (node, attribute) => {
    const url = document.resolve(document.attributeValue(attribute));
    if (url === undefined || !isHttp(url)) return;
    const nofollow = /(?:^|[\s,])nofollow(?:$|[\s,])/i.test(document.attribute(node, 'rel') ?? '');
    links.push({ url: withoutFragment(url), text: readableText(document, node), nofollow });
  });
  return links;
}

function eachLink(document: Document, options: LinkOptions, visit: (node: number, attribute: number) => void): void {
  const { roots = [0], tags = TAGS, attrs = ATTRS } = options;
  const types = tags.map((tag) => document.typeNamed(document.isXml ? tag : lowerAscii(tag)));
  const lowest = Math.min(...types);
  const highest = Math.max(...types);
  let done = 0;
  for (const root of roots.toSorted((a, b) => a - b)) {
    const end = document.end(root);
    for (let node = Math.max(root, done); node < end; node++) {
      const type = document.type(node);
      if (type >= lowest && type <= highest && types.includes(type)) {
        for (const name of attrs) {
          const attribute = document.findAttribute(node, name);
          if (attribute >= 0) visit(node, attribute);
        }
      } else if (node !== root && document.isTemplate(node)) node = document.end(node) - 1;
    }
    done = Math.max(done, end);
  }
}
