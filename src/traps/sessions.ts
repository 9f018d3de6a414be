// Session ids that a server writes into links. They stay in the URL that is fetched, since the server may need them,
// and are left out only when URLs are compared.
import { idOf } from '../url/fingerprint.js';
import { hostOf, pathStart } from '../url/parts.js';
import type { Content } from './content.js';
import type { TrapNotes } from './notes.js';

/** These mean a session wherever they stand, because a platform defines them. */
const PLATFORM_SLOT = /^(?:phpsessid|jsessionid|aspsessionid\w*|asp\.net_sessionid|cfid|cftoken|oscsid|zenid)$/i;
const PLATFORM_HINT = /sess(?:ion)?id\w{0,8}=|cf(?:id|token)=|oscsid=|zenid=|\/\([a-z]\(/i;
const ASP_NET_SEGMENT = /^\((?:[a-z]\([\w-]+\))+\)$/i;
/** In the query, or after a semicolon in the path. */
const PARAMETER = /([?&;])([^=&;/?]+)=([^&;/?]*)/g;
const SEGMENT = /\/([^/;]+)/g;
const MAY_HAVE_ID = /=[^&;/]{8}|\/[\w-]{12,}(?:[/?;]|$)/;
const PARAMETER_ID = /^(?=\D*\d).{8,}$/;
const SEGMENT_ID = /^(?:[a-z]{1,9}[-_])?(?:[\da-f-]{36}|(?=\D*\d)[a-z\d]{12,})$/i;
/** So many views of one page show an id in a site that has no other page. */
const VIEWS_OF_ONE_PAGE = 20;

/** A page whose links hold what may be ids of a session. */
export interface SessionSigns {
  /** Where they stand: a parameter's name, or the path before a segment. */
  readonly slot: string;
  /** Hashes of the page's content without the ids, and of those ids that are not in its own URL. */
  readonly content: string;
  readonly ids: string;
  /** Whether they are on links to several pages, as the id of a product or a story seldom is. */
  readonly isWidespread: boolean;
}

/** `url` without the ids for whose slot and value `isId` says so. */
function withoutIds(url: string, isId: (slot: string, value: string) => boolean): string {
  const start = pathStart(url);
  const target = url.slice(start);
  const rest = target
    .replace(/^[^?]*/, (path) =>
      path.replaceAll(SEGMENT, (all, segment: string, at: number) => (isId(path.slice(0, at + 1), segment) ? '' : all)),
    )
    .replaceAll(PARAMETER, (all, mark: string, name: string, value: string) =>
      !isId(name, value) ? all : mark === '?' ? '?' : '',
    );
  if (rest === target) return url;
  return url.slice(0, start) + (rest.startsWith('/') ? '' : '/') + rest.replace('?&', '?').replace(/\?$/, '');
}

function looksLikeId(slot: string, value: string): boolean {
  return (slot.startsWith('/') ? SEGMENT_ID : PARAMETER_ID).test(value);
}

function withoutSlot(url: string, slot: string): string {
  return withoutIds(url, (other, value) => other === slot && looksLikeId(slot, value));
}

/** The ids in a URL, by slot. */
function idsIn(url: string): Map<string, string> {
  const ids = new Map<string, string>();
  if (!MAY_HAVE_ID.test(url.slice(pathStart(url)))) return ids;
  withoutIds(url, (slot, value) => {
    if (looksLikeId(slot, value) && !PLATFORM_SLOT.test(slot)) ids.set(slot, value);
    return false;
  });
  return ids;
}

/** Only a start page and pages with an id of their own are looked at: all others are reached without one. */
export function sessionSignsOf(
  url: string,
  isStart: boolean,
  links: readonly string[],
  content: () => Content,
): SessionSigns[] {
  const own = idsIn(url);
  if (own.size === 0 && !isStart) return [];
  const slots = new Map<string, { pages: Set<string>; ids: Set<string> }>();
  for (const link of links) {
    for (const [slot, id] of idsIn(link)) {
      if (id === own.get(slot) || !(isStart || own.has(slot))) continue;
      const found = slots.get(slot) ?? { pages: new Set(), ids: new Set() };
      slots.set(slot, { pages: found.pages.add(withoutSlot(link, slot)), ids: found.ids.add(id) });
    }
  }
  // Many ids on links to one page are a list of products or the like.
  const likely = [...slots].filter(([, { pages, ids }]) => ids.size <= 2 * pages.size).slice(0, 3);
  return likely.map(([slot, { pages, ids }]) => {
    const { text, files } = content();
    const lower = new Set([...ids].map((id) => id.toLowerCase()));
    const shown = `${text} ${files}`.replaceAll(/[\w.%~-]{8,}/g, (word) => (lower.has(word.toLowerCase()) ? '' : word));
    return { slot, content: idOf(shown), ids: idOf([...ids].join()), isWidespread: pages.size > 1 };
  });
}

/** The last view of a page. Once two views have differed, the slot may choose its content, and it has no `repeats`. */
type View = { url: string; content: string; ids: string; repeats: number | null };

/** Learns where a site keeps its session ids: a page comes back with the same content, and other ids in its links. */
export class Sessions {
  readonly #notes: TrapNotes;

  constructor(notes: TrapNotes) {
    this.#notes = notes;
  }

  /** `url` without its session ids. */
  keyOf(url: string): string {
    const learnt = this.#slotsOf(url);
    if (learnt === undefined && !PLATFORM_HINT.test(url)) return url;
    return withoutIds(url, (slot, value) =>
      slot.startsWith('/') && ASP_NET_SEGMENT.test(value)
        ? true
        : PLATFORM_SLOT.test(slot) || (learnt?.includes(slot) === true && looksLikeId(slot, value)),
    );
  }

  /** Whether the page was read under another id before the site's ids were known, when no key was claimed for it. */
  wasRead(url: string): boolean {
    const views = this.#slotsOf(url)?.map((slot) => this.#notes.get<View>(viewKey(url, slot)));
    return views?.some((view) => view !== undefined && view.url !== idOf(url)) ?? false;
  }

  note(url: string, { slot, content, ids, isWidespread }: SessionSigns): void {
    const learnt = this.#slotsOf(url) ?? [];
    const key = viewKey(url, slot);
    const earlier = this.#notes.get<View>(key);
    if (learnt.includes(slot) || earlier?.repeats === null || (earlier?.ids === ids && earlier.content === content))
      return;
    const repeats = earlier === undefined ? 0 : earlier.content === content ? earlier.repeats + 1 : null;
    this.#notes.remember(key, { url: idOf(url), content, ids, repeats });
    if (!repeats) return;
    const pagesKey = `session-pages/${hostOf(url)}/${slot}`;
    const pages = (this.#notes.get<number>(pagesKey) ?? 0) + Number(repeats === 1 && isWidespread);
    this.#notes.save(pagesKey, pages);
    if (pages >= (/sess/i.test(slot) ? 1 : 2) || repeats >= VIEWS_OF_ONE_PAGE)
      this.#notes.save(`session/${hostOf(url)}`, [...learnt, slot]);
  }

  #slotsOf(url: string): string[] | undefined {
    // This is asked for every link of a crawl.
    return this.#notes.hasSaved ? this.#notes.get<string[]>(`session/${hostOf(url)}`) : undefined;
  }
}

function viewKey(url: string, slot: string): string {
  return `view/${idOf(`${slot} ${withoutSlot(url, slot)}`)}`;
}
