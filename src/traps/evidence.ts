import { crc32 } from 'node:zlib';
import type { Document } from '../document/document.js';
import { typeOf } from '../document/tree/names.js';
import { type CalendarPage, calendarPageOf } from './calendar.js';
import { type Content, contentIn, firstText } from './content.js';
import { type Growth, growthOf } from './growth.js';
import { logoutLinks } from './logout.js';
import { saysNotFound } from './same-pages.js';
import { type SessionSigns, sessionSignsOf } from './sessions.js';

const [TITLE, H1] = [typeOf('title'), typeOf('h1')];
/** A page with more links is an index, and looking at each would cost more than a trap there is likely to. */
const MOST_LINKS = 5000;
/** A "not found" page has its heading after no more than the site's menus. */
const HEADING_NODES = 3000;

/** What one page shows of traps. It is plain data, and for most pages only a checksum. */
export interface Evidence {
  readonly checksum: string;
  isNotFound?: true;
  growth?: Growth;
  calendar?: CalendarPage;
  sessions?: SessionSigns[];
  logouts?: string[];
}

export interface PageFacts {
  readonly isStart: boolean;
  /** Whether it was fetched with a cookie or other credentials. */
  readonly hasSession: boolean;
}

/** Looks at an HTML page and the links that rules found on it. It keeps no state, so any thread can run it. */
export function evidenceOf(document: Document, links: readonly string[], { isStart, hasSession }: PageFacts): Evidence {
  const { url, bytes, size } = document;
  const evidence: Evidence = { checksum: `${bytes.length}.${crc32(bytes)}` };
  const saysSo = (type: number): boolean => saysNotFound(firstText(document, type, Math.min(size, HEADING_NODES)));
  if (saysSo(TITLE) || saysSo(H1)) evidence.isNotFound = true;
  if (links.length === 0) return evidence;
  const logouts = hasSession ? logoutLinks(document, links) : [];
  if (logouts.length > 0) evidence.logouts = logouts;
  if (links.length > MOST_LINKS) return evidence;

  // The URLs say whether a page may be part of a trap, and only then is its content read.
  let read: Content | undefined;
  const content = (): Content => (read ??= contentIn(document));
  const growth = growthOf(url, links, content);
  const calendar = calendarPageOf(url, links, content);
  const sessions = sessionSignsOf(url, isStart, links, content);
  return Object.assign(evidence, growth && { growth }, calendar && { calendar }, sessions.length > 0 && { sessions });
}
