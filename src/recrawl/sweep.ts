// The end of a round: which items are gone, and which have moved. It only reads; see cleanup.ts.
import { RequestFilter } from '../engine/request-filter.js';
import type { Visit } from '../engine/visit.js';
import { ROUND_COUNT } from '../model/rounds.js';
import type { Chore } from './cleanup.js';
import { count, type RoundContext } from './context.js';
import { allPages, decodeItem, type PageMemory, readItems } from './history.js';
import { unpackLinks } from './links.js';

interface Survey {
  /** The pages that this round did not reach, with the items that they own. */
  readonly unreached: Map<string, readonly string[]>;
  /** The items that pages which it did reach have lost. */
  readonly lost: Map<string, readonly string[]>;
  readonly partial: string[];
  items: number;
  hasOffers: boolean;
}

/** What is left to do for each page, once every page of the round has been committed. */
export async function sweep(visit: Visit, round: RoundContext): Promise<Chore[]> {
  const found = await survey(round);
  await spareWhatWasCutOff(found, round);
  const { unreached, lost } = found;
  const orphans = new Set([...unreached.values(), ...lost.values()].flat());
  const chores = new Map<string, Chore>();
  const choreOf = (page: string): Chore =>
    chores.get(page) ?? chores.set(page, { page, remove: [], release: [], take: [] }).get(page)!;

  const taken = new Set<string>();
  if (found.hasOffers) {
    for await (const pages of allPages(round.crawl.job.store)) {
      const offering = pages.filter(([id]) => !unreached.has(id));
      for (const { page, id, text, stored } of await offersOf(offering, round)) {
        if (!taken.has(id) && (orphans.has(id) || stored === undefined)) choreOf(page).take.push(id);
        else if (taken.has(id) || round.comparison.previous(stored!, text) === undefined) continue;
        else round.reportConflict(visit, round.comparison.describeKey(decodeItem(text)));
        if (orphans.has(id) || stored === undefined) taken.add(id);
      }
    }
  }

  const gone = [...orphans].filter((id) => !taken.has(id)).length;
  const before = found.items - (round.crawl.job.frontier.progress.counts[`${ROUND_COUNT}added`] ?? 0);
  const isTooMany = round.maxRemovedShare < 1 && gone > round.maxRemovedShare * before;
  if (isTooMany) count(visit, 'withheld', gone);
  for (const [page, ids] of [...unreached, ...lost]) {
    for (const id of ids) {
      if (taken.has(id)) choreOf(page).release.push(id);
      else if (!isTooMany) choreOf(page).remove.push(id);
    }
    if (unreached.has(page) && !isTooMany) choreOf(page).forget = true;
  }
  return [...chores.values()];
}

async function survey({ crawl, number }: RoundContext): Promise<Survey> {
  const found: Survey = { unreached: new Map(), lost: new Map(), partial: [], items: 0, hasOffers: false };
  for await (const pages of allPages(crawl.job.store)) {
    crawl.signal.throwIfAborted();
    for (const [id, { round, owned, lost = [], offers, isPartial }] of pages) {
      found.items += owned.length + lost.length;
      found.hasOffers ||= offers !== undefined;
      if (round !== number) found.unreached.set(id, [...owned, ...lost]);
      else if (lost.length > 0) found.lost.set(id, lost);
      if (round === number && isPartial) found.partial.push(id);
    }
  }
  return found;
}

/** Nothing is known of the pages below one that failed or was cut off, so they are taken off the unreached ones. */
async function spareWhatWasCutOff({ unreached, partial }: Survey, { crawl }: RoundContext): Promise<void> {
  const { settings, log, job } = crawl;
  // It gives each link the id that it has in the queue, and refuses none.
  const filter = new RequestFilter({
    maxDepth: Infinity,
    stripParams: settings.stripParams,
    renders: Boolean(settings.render),
    scope: { allows: () => true },
    traps: { keyOf: (url) => job.traps.keyOf(url), trapIn: () => undefined },
    log: { ...log, warn() {} },
    onDrop() {},
  });
  while (partial.length > 0 && unreached.size > 0) {
    const pages = partial.splice(-100);
    const links = await job.store.read(pages.map((id) => ['links', id]));
    for (const [index, page] of pages.entries())
      for (const { id } of filter.entriesOf(unpackLinks(links[index], 0), page, {}))
        if (unreached.delete(id)) partial.push(id);
  }
}

interface Offer {
  readonly page: string;
  readonly id: string;
  readonly text: string;
  /** The item as its owner last gave it. */
  readonly stored: string | undefined;
}

async function offersOf(pages: readonly (readonly [string, PageMemory])[], { crawl }: RoundContext): Promise<Offer[]> {
  const all = pages.flatMap(([page, { offers = {} }]) =>
    Object.entries(offers).map(([id, text]) => ({ page, id, text })),
  );
  const stored = await readItems(
    crawl.job.store,
    all.map(({ id }) => id),
  );
  return all.map((offer, index) => ({ ...offer, stored: stored[index] }));
}
