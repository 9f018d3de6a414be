// What a job remembers from round to round. Jobs store it: mind their formats.
import type { Item } from '../model/sink.js';
import type { Store, Write } from '../model/store.js';
import { toJson } from '../model/to-json.js';

/** Items by the id of their key, as {@link encodeItem} gives them. */
export type ItemsById = Record<string, string>;

/** What the last whole reading of a page was made from. While all of it holds, the callback would give the same. */
export interface Source {
  /** A digest of the spider's version and of the request. */
  readonly code: string;
  /** A digest of the final URL and the body. */
  readonly body: string;
  /** The `ETag`, or else `Last-Modified`. */
  readonly etag?: string | undefined;
  readonly modified?: string | undefined;
  /** The final URL, if it is not the request's. */
  readonly landing?: string | undefined;
  /** The sitemap's `lastmod` when the server was last asked, and when that was, in seconds. */
  readonly lastmod?: string | undefined;
  readonly askedAt?: number | undefined;
}

/** A page, under the id of its request. Each item belongs to exactly one page: that with its id in `owned` or `lost`. */
export interface PageMemory {
  /** The last round that reached it. */
  readonly round: number;
  readonly owned: readonly string[];
  /** Missing if it must be read again, as after a failure. */
  readonly source?: Source | undefined;
  /** The items that it owns and no longer gives. The end of a round removes them, or finds them on another page. */
  readonly lost?: readonly string[] | undefined;
  /** The items that it gives and another page owns. One takes over when that page loses its own. */
  readonly offers?: ItemsById | undefined;
  /** Whether some of its links may not have been followed, because it failed or a limit cut them off. */
  readonly isPartial?: true | undefined;
  /** The ids of what its item stages claimed, such as the values of `uniqueBy`. */
  readonly claims?: readonly string[] | undefined;
  /** While it may be visited again in this round: its changed items as they were before, and `''` for those it added. */
  readonly before?: ItemsById | undefined;
}

/** Item ids are 80 bits of a hash, which is ample for a billion items. */
export const ID_DIGITS = 20;

type Rest = Omit<PageMemory, 'round' | 'owned' | 'source'>;
type Encoded = [round: number, owned: string[], source: unknown[] | null, rest?: Rest];
const SOURCE_FIELDS = ['code', 'body', 'etag', 'modified', 'landing', 'lastmod', 'askedAt'] as const;

/** What nearly every page has goes by position, since a job may hold millions. */
export function pageWrite(id: string, { round, owned, source, ...rest }: PageMemory): Write {
  const filled = Object.entries(rest).filter(([, value]) => value === true || Object.keys(value ?? {}).length > 0);
  const fields = source && SOURCE_FIELDS.map((name) => source[name] ?? 0);
  return [
    'pages',
    id,
    JSON.stringify([round, owned, fields, ...(filled.length > 0 ? [Object.fromEntries(filled)] : [])]),
  ];
}

export function decodePage(text: string): PageMemory {
  const [round, owned, fields, rest] = JSON.parse(text) as Encoded;
  const source = fields && Object.fromEntries(SOURCE_FIELDS.map((name, index) => [name, fields[index] || undefined]));
  return { round, owned, source: (source ?? undefined) as Source | undefined, ...rest };
}

/** Every page of the history. A page may come twice. */
export async function* allPages(store: Store): AsyncGenerator<(readonly [id: string, page: PageMemory])[]> {
  let cursor: string | undefined;
  do {
    const batch = await store.scan('pages', cursor);
    yield batch.entries.map(([id, text]) => [id, decodePage(text)] as const);
    cursor = batch.cursor;
  } while (cursor !== undefined);
}

/** The item's JSON, and then the names of its fields that are dates: a database must get those back as dates. */
export function encodeItem(item: Item): string {
  const dates = Object.keys(item).filter((name) => item[name] instanceof Date);
  return `[${[toJson(item), ...dates.map((name) => JSON.stringify(name))].join()}]`;
}

export function decodeItem(text: string): Item {
  const [item, ...dates] = JSON.parse(text) as [Item, ...string[]];
  for (const name of dates) if (typeof item[name] === 'string') item[name] = new Date(item[name]);
  return item;
}

export function readItems(store: Store, ids: readonly string[]): Promise<(string | undefined)[]> {
  return store.read(ids.map((id) => ['items', id]));
}
