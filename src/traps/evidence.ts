import { crc32 } from 'node:zlib';
import type { Document } from '../document/document.js';
import { firstText } from '../document/readable-text.js';
import { typeOf } from '../document/tree/names.js';
import { isCredential } from '../http/credentials.js';
import type { RequestHeaders } from '../model/request.js';
import { pathStart } from '../url/parts.js';
import { type CalendarPage, calendarPageOf } from './calendar-page.js';
import { type Content, contentIn } from './content.js';
import { type Growth, growthOf } from './growth.js';
import { logoutLinks } from './logout.js';
import { type PagerPage, pagerPageOf } from './pager.js';
import { Repeats, sampleOf, titleHashOf } from './repeats.js';
import { saysNotFound } from './same-pages.js';
import { type SessionSigns, sessionSignsOf } from './sessions.js';

const [TITLE, H1] = [typeOf('title'), typeOf('h1')];
/** A page with more links is an index, and looking at each would cost more than a trap there is likely to. */
const MOST_LINKS = 5000;
/** A "not found" page has its heading after no more than the site's menus. */
const HEADING_NODES = 3000;
/** A URL with a query, or with what may be a date, a page's number or an id in its path. */
const MAY_BE_IN_TRAP = /[?=]|[^:\d]\d{4}|(?:month|week|day)\/|page[/_-]?\d|\/[\w-]{12,}(?:\/|$)/i;
/** A calendar's day may link nowhere, and still shows whether its month is empty. */
const MAY_BE_DAY =
  /[/=](?:[12]\d{3}[-/]?\d\d?[-/]?\d\d?|\d\d?[-.]\d\d?[-.][12]\d{3})(?:\/|\.html?)?(?:&|$)|[?&]d(?:ay)?=\d/;
const PLAIN_HEADERS = new Set(['accept', 'accept-encoding', 'accept-language', 'referer', 'user-agent']);

/** What one page shows of traps. It is plain data, and for most pages only the sample. */
export interface Evidence {
  readonly sample: number;
  /** Of the whole body, if another page has had the same sample. */
  checksum?: string;
  isNotFound?: true;
  growth?: Growth | undefined;
  calendar?: CalendarPage | undefined;
  pager?: PagerPage | undefined;
  sessions?: SessionSigns[];
  logouts?: string[];
}

/** Looks at HTML pages, on any thread. Cheap tests come first, and a page's text is read only if one of them passes. */
export class Inspector {
  #repeats: Repeats | undefined;

  /** `links` are those that rules found, and `headers` those that were sent. */
  inspect(document: Document, links: readonly string[], isStart: boolean, headers: RequestHeaders): Evidence {
    const { url, bytes } = document;
    const repeats = (this.#repeats ??= new Repeats());
    const evidence: Evidence = { sample: sampleOf(bytes) };
    if (repeats.isRepeat(titleHashOf(document), url) && isNotFound(document)) evidence.isNotFound = true;
    else if (repeats.isRepeat(evidence.sample, url)) evidence.checksum = `${bytes.length}.${crc32(bytes)}`;
    if (links.length === 0) {
      if (MAY_BE_DAY.test(url)) evidence.calendar = calendarPageOf(document, links, () => contentIn(document));
      return evidence;
    }
    if (hasSession(headers)) evidence.logouts = logoutLinks(document, links);
    if (links.length <= MOST_LINKS && (isStart || MAY_BE_IN_TRAP.test(url) || hasDeeper(url, links)))
      addPatterns(evidence, document, links, isStart);
    return evidence;
  }
}

function addPatterns(evidence: Evidence, document: Document, links: readonly string[], isStart: boolean): void {
  const { url } = document;
  let read: Content | undefined;
  const content = (): Content => (read ??= contentIn(document));
  evidence.growth = growthOf(url, links, content);
  evidence.calendar = calendarPageOf(document, links, content);
  evidence.pager = pagerPageOf(url, links, content);
  evidence.sessions = sessionSignsOf(url, isStart, links, content);
}

/** Whether a link lies in a deeper folder than the page, as one that makes a path grow does. */
function hasDeeper(url: string, links: readonly string[]): boolean {
  const folderEnd = url.lastIndexOf('/') + 1;
  if (folderEnd === pathStart(url) + 1) return false;
  for (const link of links) if (link.includes('/', folderEnd)) return true;
  return false;
}

function hasSession(headers: RequestHeaders): boolean {
  for (const name in headers) if (!PLAIN_HEADERS.has(name) && isCredential(name)) return true;
  return false;
}

function isNotFound(document: Document): boolean {
  const before = Math.min(document.size, HEADING_NODES);
  return saysNotFound(firstText(document, TITLE, before)) || saysNotFound(firstText(document, H1, before));
}
