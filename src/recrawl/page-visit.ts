import type { Earlier } from '../engine/earlier.js';
import type { Visit } from '../engine/visit.js';
import type { Outcome, Write } from '../model/store.js';
import { idOf } from '../url/fingerprint.js';
import { count, type RoundContext, type RoundVisit } from './context.js';
import { decodePage, type PageMemory, pageWrite } from './history.js';
import { packLinks, unpackLinks, withEarlier } from './links.js';
import { changesOn, type PageChanges } from './page-changes.js';
import { PageCheck } from './page-check.js';

const GONE = new Set([404, 410]);
/** A page that was dropped for one of these reasons is crawled under another name. */
const ELSEWHERE = new Set(['duplicate', 'session-id', 'www-twin']);
const NOTHING: PageMemory = { round: 0, owned: [] };

/** Where a round remembers what its sitemaps say of a request. */
export const lastmodKey = (id: string): string => `lastmod ${id}`;

/** One page in a round: what the history has of it, and what it will have. */
export class PageVisit implements RoundVisit {
  readonly check: PageCheck;
  readonly #visit: Visit;
  readonly #round: RoundContext;
  readonly #memory: PageMemory;
  readonly #storedLinks: string | undefined;
  #changes: PageChanges | undefined;

  static async of(visit: Visit, round: RoundContext, hasSitemaps: boolean): Promise<PageVisit> {
    const { id } = visit.record.lease;
    const keys = [
      ['pages', id],
      ['links', id],
      ['remembered', lastmodKey(id)],
    ] as const;
    return new PageVisit(visit, round, await round.crawl.job.store.read(hasSitemaps ? keys : keys.slice(0, 2)));
  }

  private constructor(visit: Visit, round: RoundContext, [page, links, lastmod]: (string | undefined)[]) {
    this.#visit = visit;
    this.#round = round;
    this.#memory = page === undefined ? NOTHING : decodePage(page);
    this.#storedLinks = links;
    this.check = new PageCheck(visit, round, this.#memory, lastmod);
  }

  /** Whether the page need not be asked for. Where only additions count, a page with one item is done with. */
  canSkip(): boolean {
    const { owned, isPartial, round } = this.#memory;
    const isArticle = owned.length === 1 && !isPartial && this.#visit.request.source !== 'start';
    return (this.#round.additionsOnly && isArticle && round < this.#round.number) || this.check.isVouchedFor();
  }

  /** Gives the visit what the page gave before, in place of running the spider. */
  async replay(counted: 'pagesUnchanged' | 'pagesSkipped'): Promise<void> {
    const visit = this.#visit;
    const { record } = visit;
    record.isUnchanged = record.isPage = true;
    visit.response = undefined;
    visit.links = unpackLinks(this.#storedLinks, record.lease.request.depth);
    count(visit, counted);
    count(visit, 'unchanged', this.#memory.owned.length);
    const { store } = this.#round.crawl.job;
    for (const id of this.#memory.claims ?? []) await store.claim(record.lease, 'items', { id, key: id });
  }

  async findChanges(): Promise<void> {
    const visit = this.#visit;
    if (visit.items.length === 0) return;
    const { rows } = (this.#changes = await changesOn(visit, this.#memory, this.#round));
    visit.items = rows.map(({ item }) => item as object);
    visit.record.places = rows.map(({ place }) => place);
  }

  writes(outcome: Outcome): Write[] {
    const isFinal = outcome.kind === 'done';
    const { record, result } = this.#visit;
    const { id, request } = record.lease;
    const [old, round] = [this.#memory, this.#round.number];
    const isCut = Object.keys(record.counts).some((name) => name.startsWith('dropped/') && name !== 'dropped/scope');
    const isWhole = this.#isWhole();
    const isPartial = !isWhole || (isCut && result.kind === 'ok') || undefined;
    count(this.#visit, 'visits');
    if (record.isUnchanged && result.kind === 'ok')
      return [pageWrite(id, { ...old, round, source: this.check.source, isPartial, before: undefined })];

    const { rows = [], offers = {}, before = {} } = this.#changes ?? {};
    // A change that no output has taken is left for a retry, or for the next round, to find again.
    const isStored = 'earlier' in outcome ? storedIn(outcome.earlier as Earlier) : () => true;
    const unstored = new Set(rows.filter(({ place }) => !isStored(place)).map((row) => row.id));
    const owned = this.#changes?.owned.filter((one) => !(unstored.has(one) && before[one] === '')) ?? [];
    const writes = rows.filter((row) => !unstored.has(row.id)).map((row): Write => ['items', row.id, row.text]);
    const given = new Set(owned);
    const missing = (ids: readonly string[] = []): string[] => ids.filter((one) => !given.has(one));
    // An item that lost a claim, as to `uniqueBy`, may win it in the next round.
    const isSettled = isWhole && isFinal && result.kind === 'ok' && !record.hasLostClaim;
    const page = pageWrite(id, {
      round,
      owned: isWhole ? owned : [...owned, ...missing(old.owned)],
      lost: this.#round.additionsOnly ? [] : missing([...(old.lost ?? []), ...(isWhole ? old.owned : [])]),
      offers: isWhole ? offers : { ...old.offers, ...offers },
      source: isSettled ? this.check.source : undefined,
      claims: isSettled ? [...(record.claims ?? [])].map(idOf) : undefined,
      before: isFinal ? undefined : { ...(old.round === round && old.before), ...before },
      isPartial,
    });
    const { queuedLinks = [] } = record;
    const groups = isWhole ? queuedLinks : withEarlier(queuedLinks, unpackLinks(this.#storedLinks, request.depth));
    const links = packLinks(groups, request.depth);
    return [page, ...writes, ...(links === this.#storedLinks ? [] : [['links', id, links] as const])];
  }

  /** Whether what the page did not give is not there. A failure says nothing of that. */
  #isWhole(): boolean {
    const { result, record } = this.#visit;
    if (result.kind === 'dropped') return ELSEWHERE.has(result.error.code);
    // What `since` leaves out of a sitemap is still there.
    if (this.#visit.request.source === 'sitemap' && this.#round.crawl.spider?.sitemap?.since !== undefined)
      return false;
    const status = record.answer?.status ?? 200;
    // An item that lacks a media file, or that a sink refused, has been compared all the same.
    if (record.failures.some(({ kind, code }) => kind !== 'media' && code !== 'refused-item')) return false;
    if (result.kind === 'failed') return GONE.has(status) && result.error.code === `http-${status}`;
    // Many servers answer with an empty page when their script has crashed.
    if (status === 200 && record.answer?.bytes === 0) return false;
    return result.kind === 'ok' && (status < 400 || GONE.has(status));
  }
}

/** Tells whether the item at a place has reached any sink. */
function storedIn({ rows = [], sinks = [] }: Earlier): (place: string) => boolean {
  const places = new Set(sinks.flatMap(([, held]) => held.map((row) => rows[Number.parseInt(row)])));
  return (place) => sinks.length === 0 || places.has(place);
}
