import { selectCss } from '../../document/css/select.js';
import type { Document } from '../../document/document.js';
import { entities } from '../../document/libraries.js';
import { collapseSpace } from '../../document/readable-text.js';
import { isPlainObject } from '../../model/json.js';
import { jsonLdOf } from '../json-ld.js';
import { contentsOf, metaTagsOf } from '../meta.js';

export type Thing = Readonly<Record<string, unknown>>;

/** What a page says of itself, apart from its text. */
export interface Declared {
  /** The first content of the `<meta>` tags with a name, and all of them. */
  readonly meta: (name: string) => string | undefined;
  readonly allMeta: (name: string) => readonly string[];
  readonly metaNames: readonly string[];
  readonly things: readonly Thing[];
  /** The things that describe this page, its article first. */
  readonly works: readonly Thing[];
  readonly title: string | undefined;
  readonly siteName: string | undefined;
  /** The keys of what the site may be called: its declared name, and its host's. */
  readonly siteKeys: readonly string[];
}

const ARTICLE = /Article|Posting|Report|^Review$|Recipe|Question|HowTo/;
/** The rest are those that the page lists. */
const MOST_WORKS = 10;
const PAGE = /Page$|CreativeWork/;

export function declaredOf(document: Document): Declared {
  const listed = jsonLdOf(document).filter(isPlainObject) as Thing[];
  const things = listed.flatMap((thing) => (isPlainObject(thing.mainEntity) ? [thing, thing.mainEntity] : [thing]));
  const ofType = (type: RegExp): Thing[] => things.filter((thing) => isA(thing, type));
  // Without a `<title>` in the head, the first one may be the label of an icon.
  const title = selectCss(document, 0, 'title').find(({ node }) => document.name(document.parent(node)) !== 'svg');
  const tags = metaTagsOf(document);
  const allMeta = (name: string): string[] => contentsOf(document, tags.get(name) ?? []);
  const meta = (name: string): string | undefined => (tags.has(name) ? allMeta(name)[0] : undefined);
  const works = [...ofType(ARTICLE), ...ofType(PAGE)].slice(0, MOST_WORKS);
  const siteName = siteNameOf({ meta, things, works });
  return {
    meta,
    allMeta,
    metaNames: [...tags.keys()],
    things,
    works,
    siteName,
    siteKeys: siteKeysOf(siteName, document.url),
    title: title && plain(document.text(title.node)),
  };
}

export function isA(thing: Thing, type: RegExp): boolean {
  const names = thing['@type'];
  return (Array.isArray(names) ? names : [names]).some((name) => typeof name === 'string' && type.test(name));
}

/** A declared value on one line, if it is text. Templates escape JSON-LD and `<meta>` once too often. */
export function plain(value: unknown): string | undefined {
  if (typeof value !== 'string') return undefined;
  return collapseSpace(value.includes('&') ? entities().decodeHTMLStrict(value) : value) || undefined;
}

/** A property of each thing in a value, which may be a list, a reference by `@id`, or only the text. */
export function valuesOf({ things }: Pick<Declared, 'things'>, value: unknown, property: string): string[] {
  return [value]
    .flat()
    .slice(0, 100)
    .flatMap((member) => {
      if (!isPlainObject(member)) return plain(member) ?? [];
      const id = member['@id'];
      const thing = property in member || !id ? member : things.find((other) => other['@id'] === id);
      return [thing?.[property]].flat().flatMap((text) => plain(text) ?? []);
    });
}

function siteNameOf(declared: Pick<Declared, 'meta' | 'things' | 'works'>): string | undefined {
  const { meta, things, works } = declared;
  const site = things.find((thing) => isA(thing, /^WebSite$/));
  return (
    plain(meta('og:site_name')) ??
    plain(site?.name) ??
    works.flatMap((work) => valuesOf(declared, work.publisher, 'name'))[0] ??
    plain(meta('sitename') ?? meta('application-name'))
  );
}

function siteKeysOf(siteName: string | undefined, url: string): string[] {
  const labels = (URL.parse(url)?.hostname ?? '').replace(/^www\./, '').split('.');
  return [siteName ?? '', labels.join(''), labels.slice(0, -1).join(''), labels.at(-2) ?? ''].map(keyOf);
}

/** A name's letters and digits, by which two spellings of it are compared. */
export function keyOf(text: string): string {
  const lower = text.toLowerCase();
  // Unicode's classes take several times as long to match.
  return /[^\0-~]/.test(lower) ? lower.replaceAll(/[^\p{L}\p{N}]+/gu, '') : lower.replaceAll(/[^a-z\d]+/g, '');
}
