import { PageError } from '../model/errors.js';
import { isHttp } from '../url/parts.js';
import { resolveUrl } from '../url/resolve.js';
import { withoutAnchor } from '../url/route.js';
import { parseDate } from '../values/parse-date.js';
import { buildTree } from './build.js';
import { decodeText, encodingInXml, encodingOfBom } from './charset.js';
import { Document } from './document.js';
import { baseAt } from './element-url.js';

export interface SitemapEntry {
  /** Absolute. It has a fragment only if that is a route. */
  url: string;
  /** A time that names no zone is in UTC. A bare day, month or year stands for its last moment. */
  lastmod?: Date;
}

export interface Sitemap {
  /** Further sitemaps, from an index or a robots.txt. */
  sitemaps: SitemapEntry[];
  pages: SitemapEntry[];
  /** Set if the file stops before its end. The entries are then those before the cut. */
  cut?: PageError;
}

const COMMENT_OR_ROOT = /<!--[^]*?(?:-->|$)|<(?:[\w.-]{1,50}:)?(?:urlset|sitemapindex|rss|feed|RDF)(?:\s[^<>]*|\/)?>/gi;
const ROOT_END = /<\/(?:[\w.-]{1,50}:)?(?:urlset|sitemapindex|rss|feed|RDF)\s*>/i;
/** The children that hold an entry's date, the best first. */
const DATES = ['lastmod', 'updated', 'modified', 'pubdate', 'published', 'date'];

/**
 * Reads a sitemap, a sitemap index, an RSS or Atom feed, a list of URLs or the `Sitemap:` lines of a robots.txt.
 * The bytes say which it is. Entries that are no HTTP URLs are left out; their number has no limit.
 * Throws a PageError for anything else.
 */
export function readSitemap(bytes: Buffer, url: string): Sitemap {
  const text = decodeText(bytes, encodingOfBom(bytes) ?? encodingInXml(bytes) ?? 'utf-8');
  const lines = /^\s*</.test(text) ? [] : text.split(/[\r\n]+/).map((line) => line.trim());
  const entriesIn = (addresses: string[]): SitemapEntry[] =>
    addresses.flatMap((address) => entryOf(address, url) ?? []);
  if (lines.some((line) => /^(?:user-agent|site-?map)\s*:/i.test(line)) || /\/robots\.txt(?:$|\?)/.test(url)) {
    return { sitemaps: entriesIn(lines.map((line) => /^site-?map\s*:\s*([^\s#]+)/i.exec(line)?.[1] ?? '')), pages: [] };
  }
  for (const { 0: tag, index } of text.matchAll(COMMENT_OR_ROOT)) {
    // What stands before the root may be a script's warnings. What follows the last tag may be half a URL.
    if (tag.startsWith('<!--')) continue;
    const sitemap = readXml(text.slice(index, text.lastIndexOf('>') + 1), url);
    if (tag.endsWith('/>') || ROOT_END.test(text)) return sitemap;
    const entries = sitemap.pages.length + sitemap.sitemaps.length;
    return { ...sitemap, cut: new PageError('cut-sitemap', `the sitemap stops before its end, at entry ${entries}`) };
  }
  const pages = entriesIn(lines.filter((line) => /^https?:\/\//i.test(line)));
  if (pages.length > 0) return { sitemaps: [], pages };
  const found =
    text.trim() === '' ? 'is empty' : /<html|<!doctype html/i.test(text) ? 'is an HTML page' : 'lists no URLs';
  throw new PageError('bad-sitemap', `this is no sitemap or feed: it ${found}`);
}

function readXml(xml: string, url: string): Sitemap {
  const bytes = Buffer.from(xml);
  const document = new Document(buildTree(bytes, 'utf-8', 'xml'), bytes, { url });
  const sitemap: Sitemap = { sitemaps: [], pages: [] };
  const root = localName(document, 1);
  const isFeed = root !== 'urlset' && root !== 'sitemapindex';
  for (let node = 2; node < document.size; node++) {
    const name = localName(document, node);
    if (isFeed ? name !== 'item' && name !== 'entry' : name !== 'url' && name !== 'sitemap') continue;
    // An extension's elements, such as <image:loc>, have another prefix than the entry's own.
    const prefix = document.name(node).slice(0, -name.length);
    const children = document.children(node).filter((child) => document.isElement(child));
    const own = (wanted: string): number[] =>
      children.filter((child) => document.name(child).toLowerCase() === prefix.toLowerCase() + wanted);
    const address = isFeed ? feedAddress(document, own) : own('loc').map((loc) => document.text(loc))[0];
    const entry = entryOf(address ?? '', isFeed ? baseAt(document, own('link')[0] ?? node) : url);
    if (entry === undefined) continue;
    const lastmod = dateIn(document, children);
    if (lastmod !== undefined) entry.lastmod = lastmod;
    (name === 'sitemap' || root === 'sitemapindex' ? sitemap.sitemaps : sitemap.pages).push(entry);
  }
  return sitemap;
}

function feedAddress(document: Document, own: (name: string) => number[]): string | undefined {
  const links = own('link').filter((link) => (document.attribute(link, 'rel') ?? 'alternate') === 'alternate');
  const guids = own('guid').filter((guid) => document.attribute(guid, 'isPermaLink') !== 'false');
  return (
    links.map((link) => document.attribute(link, 'href') ?? document.text(link).trim()).find(Boolean) ??
    guids.map((guid) => document.text(guid).trim()).find(isHttp)
  );
}

function dateIn(document: Document, children: readonly number[]): Date | undefined {
  for (const name of DATES) {
    const node = children.find((child) => localName(document, child) === name);
    if (node !== undefined) return latestMoment(document.text(node).trim());
  }
  return undefined;
}

/** A page dated only by its day may have changed at any time of that day, so `since` must not go by its midnight. */
function latestMoment(text: string): Date | undefined {
  const date = parseDate(text, { timeZone: 'UTC' });
  const [, year, month, day] = /^(\d{4})(?:-(\d\d)(?:-(\d\d))?)?$/.exec(text) ?? [];
  if (date === undefined || year === undefined) return date;
  if (day !== undefined) date.setUTCDate(Number(day) + 1);
  else date.setUTCMonth(Number(month ?? 12));
  return new Date(date.getTime() - 1);
}

function localName(document: Document, node: number): string {
  const name = document.name(node);
  return name.slice(name.indexOf(':') + 1).toLowerCase();
}

function entryOf(address: string, base: string): SitemapEntry | undefined {
  const url = address.trim() === '' ? undefined : resolveUrl(address.trim(), base);
  return url !== undefined && isHttp(url) ? { url: withoutAnchor(url) } : undefined;
}
