import { resolveUrl } from '../url/resolve.js';
import type { Document } from './document.js';
import { words } from './tree/names.js';

/** Where lazy-loading scripts keep an image's address while `src` holds a placeholder. */
const LAZY_SOURCES = words(`
  data-src data-original data-lazy-src data-lazy data-lazyload data-actualsrc data-original-src data-echo
  data-ks-lazyload lazy-src zoomfile file`);
const SOURCE_SETS = words('data-srcset data-lazy-srcset srcset');
const LAZY_BACKGROUNDS = words('data-bg data-background data-background-image data-bg-image');
/** The tokens of a `style` attribute that matter: a property's name, a `url()`, and what may hide their likeness. */
const STYLE =
  /(?<![\w-])([\w-]+)\s*:|url\(\s*(?:"((?:[^"\\]|\\.){0,8192})"|'((?:[^'\\]|\\.){0,8192})'|((?:[^"'()\s\\]|\\.){1,8192}))\s*\)|\/\*[^]*?(?:\*\/|$)|"[^"]*"|'[^']*'|\(\s*data:[^)]*|;/gi;
const CSS_ESCAPE = /\\(?:([\da-f]{1,6})\s?|(.))/gi;
/** Every image in a picture may search it, so the search has to be short. */
const MAX_PICTURE_NODES = 100;
/** No address at all, or a template that was never filled in. */
const PLACEHOLDER = /^\s*(?:data:|about:|blob:|javascript:|#|$)|\{\{|\$\{/i;
/** An address may hold commas, so only a comma at its end, or one after its descriptor, parts two candidates. */
const CANDIDATE = /([^\s,](?:\S*[^\s,])?)(?:,+|\s+([^,]*)|$)/g;

/** The address, still unresolved, that an element points to. */
export function addressOf(document: Document, node: number): string | undefined {
  const name = document.name(node);
  const attribute = (wanted: string): string | undefined => document.attribute(node, wanted);
  if (document.isXml) {
    const address = attribute('href') ?? attribute('url') ?? attribute('src') ?? attribute('xlink:href');
    const isLeaf = (): boolean => !document.children(node).some((child) => document.isElement(child));
    return address ?? (isLeaf() ? document.text(node) : undefined);
  }
  if (name === 'img' || name === 'source') return imageSource(document, node) ?? pictureSource(document, node);
  if (name === 'picture' || name === 'video' || name === 'audio') {
    const inner = name === 'picture' ? 'img' : 'source';
    const child = document.children(node).find((candidate) => document.name(candidate) === inner);
    return (
      imageSource(document, node) ?? (child === undefined ? firstSource(document, node) : addressOf(document, child))
    );
  }
  if (name === 'meta') return attribute('content');
  if (name === 'object') return attribute('data');
  if (name === 'form') return attribute('action');
  return attribute('href') ?? attribute('xlink:href') ?? imageSource(document, node) ?? background(document, node);
}

/** The top layer of the background. Of several declarations the last counts, as in a browser. */
function background(document: Document, node: number): string | undefined {
  const attribute = (name: string): string => document.attribute(node, name) ?? '';
  const lazy = LAZY_BACKGROUNDS.map(attribute).find((value) => /[./]/.test(value) && !PLACEHOLDER.test(value));
  if (lazy !== undefined && !/url\(/i.test(lazy)) return lazy;
  let [address, isInBackground]: [string | undefined, boolean] = [attribute('background') || undefined, false];
  for (const [token, property, ...spellings] of (lazy ? `background:${lazy}` : attribute('style')).matchAll(STYLE)) {
    const url = spellings.find(Boolean)?.replaceAll(CSS_ESCAPE, unescapeCss);
    if (property !== undefined || token === ';') {
      isInBackground = /^background(?:-image)?$/i.test(property ?? '');
      if (isInBackground) address = undefined;
    } else if (isInBackground && url !== undefined && !PLACEHOLDER.test(url)) address ??= url;
  }
  return address;
}

function unescapeCss(_: string, hex: string | undefined, character: string): string {
  return hex === undefined ? character : String.fromCodePoint(Math.min(Number.parseInt(hex, 16), 0x10ffff));
}

/** What an address at `node` is relative to. In XML, each `xml:base` around it has a say. */
export function baseAt(document: Document, node: number): string {
  if (!document.isXml) return document.baseUrl;
  const bases: string[] = [];
  for (let outer = node; outer > 0; outer = document.parent(outer)) {
    const base = document.attribute(outer, 'xml:base');
    if (base !== undefined) bases.push(base);
  }
  return bases.reduceRight((outer, base) => resolveUrl(base, outer) ?? outer, document.baseUrl);
}

function imageSource(document: Document, node: number): string | undefined {
  const valuesOf = (names: readonly string[]): string[] =>
    names.map((name) => document.attribute(node, name) ?? '').filter((value) => value !== '');
  // Some scripts use these names for flags and counters; an address has a dot or a slash.
  const lazy = valuesOf(LAZY_SOURCES).filter((value) => /[./]/.test(value));
  const largest = valuesOf(SOURCE_SETS).map(largestCandidate);
  const isSetLazy = valuesOf(SOURCE_SETS.slice(0, -1)).length > 0;
  // Beside a lazy `data-src`, a plain `srcset` may be just another placeholder.
  const sources = isSetLazy ? [...largest, ...lazy] : [...lazy, ...largest];
  return [...sources, ...valuesOf(['src'])].find((source) => !PLACEHOLDER.test(source));
}

/** An image with no address of its own may have one from the `<picture>` around it. */
function pictureSource(document: Document, node: number): string | undefined {
  const parent = document.parent(node);
  const isInPicture = document.name(node) === 'img' && document.name(parent) === 'picture';
  return isInPicture ? firstSource(document, parent) : undefined;
}

function firstSource(document: Document, picture: number): string | undefined {
  const end = Math.min(document.end(picture), picture + MAX_PICTURE_NODES);
  for (let child = picture + 1; child < end; child = document.end(child)) {
    if (document.name(child) === 'img') break;
    const source = document.name(child) === 'source' ? imageSource(document, child) : undefined;
    if (source !== undefined) return source;
  }
  return undefined;
}

function largestCandidate(srcset: string): string {
  let largest = { address: '', size: -1 };
  for (const [, address = '', descriptor = ''] of srcset.matchAll(CANDIDATE)) {
    const size = Number.parseFloat(descriptor) || 1;
    if (size > largest.size && !PLACEHOLDER.test(address)) largest = { address, size };
  }
  return largest.address;
}
