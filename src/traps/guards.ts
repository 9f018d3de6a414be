import type { Logger } from '../model/logger.js';
import type { JobMetadata } from '../model/job-metadata.js';
import { linksPastTheEnd } from './calendar.js';
import type { Evidence } from './evidence.js';
import { isEndless } from './growth.js';
import { TrapNotes } from './notes.js';
import { noteRepeatingPath, repeatsTooOften } from './repeating-path.js';
import { isPastLastPage } from './pager.js';
import { Twins } from './repeats.js';
import { SamePages } from './same-pages.js';
import { Sessions } from './sessions.js';

/**
 * The guards, by the reason that each gives for what it drops.
 *
 * @example
 * const avoided = TRAPS.filter((trap) => trap in stats.dropped);
 */
export const TRAPS = [
  'session-id',
  'growing-url',
  'repeating-path',
  'endless-calendar',
  'endless-pager',
  'logout',
  'www-twin',
] as const;
export type Trap = (typeof TRAPS)[number];

/** Keeps the links that rules find out of traps. A request that the user's code makes is never asked about. */
export class TrapGuards {
  readonly #allowed: ReadonlySet<Trap>;
  readonly #notes: TrapNotes;
  readonly #sessions: Sessions;
  readonly #samePages: SamePages;
  readonly #twins = new Twins();

  constructor(allowed: boolean | readonly Trap[] | undefined, metadata: JobMetadata, log: Logger) {
    this.#allowed = new Set(allowed === true ? TRAPS : allowed || []);
    this.#notes = new TrapNotes(metadata);
    this.#sessions = new Sessions(this.#notes);
    this.#samePages = new SamePages(log);
  }

  /** What a link is compared by, to tell whether its page has been seen. */
  keyOf(url: string): string {
    return this.#guards('session-id') ? this.#sessions.keyOf(url) : url;
  }

  /** Whether a link's page has been read under another session id, although its key is new. */
  wasRead(url: string): boolean {
    return this.#sessions.wasRead(url);
  }

  /** The last resort, for a trap whose pages all differ. */
  trapIn(url: string): Trap | undefined {
    return repeatsTooOften(url, this.#notes) && this.#guards('repeating-path') ? 'repeating-path' : undefined;
  }

  noteRedirect(url: string, landing: string): void {
    this.#samePages.noteRedirect(url, landing);
  }

  /** Whether the same page has come from the site's other name, with or without `www.`. */
  isTwin(url: string, { sample }: Evidence): boolean {
    return this.#guards('www-twin') && this.#twins.isTwin(url, sample);
  }

  /** Learns from a page, and gives those of its links that lead into a trap. */
  trapsOn(url: string, evidence: Evidence): Map<string, Trap> | undefined {
    const { checksum, isNotFound, growth, calendar, pager, sessions, logouts } = evidence;
    noteRepeatingPath(url, evidence.sample, this.#notes);
    if (isNotFound) this.#samePages.noteNotFound(url);
    if (checksum !== undefined) this.#samePages.noteBody(url, checksum);
    if (sessions !== undefined && this.#guards('session-id'))
      for (const signs of sessions) this.#sessions.note(url, signs);
    if ((growth ?? calendar ?? pager ?? logouts) === undefined) return undefined;
    const traps = new Map<string, Trap>();
    const guard = (trap: Trap, links: () => readonly string[] | undefined): void => {
      if (this.#guards(trap)) for (const link of links() ?? []) traps.set(link, trap);
    };
    guard('growing-url', () => (growth && isEndless(url, growth, this.#notes) ? growth.links : []));
    guard('endless-calendar', () => calendar && linksPastTheEnd(calendar, this.#notes));
    guard('endless-pager', () => (pager && isPastLastPage(pager, this.#notes) ? pager.links : []));
    guard('logout', () => logouts);
    return traps;
  }

  #guards(trap: Trap): boolean {
    return !this.#allowed.has(trap);
  }
}
