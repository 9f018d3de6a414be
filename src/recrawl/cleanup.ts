// The end of a round goes through the queue, as requests that are never sent. So its removals are written and committed
// like any page's rows, exactly once, and one worker does each part.
import type { Visit } from '../engine/visit.js';
import { Request } from '../model/request.js';
import type { Entry, Write } from '../model/store.js';
import { idOf } from '../url/fingerprint.js';
import { changeOf } from './comparison.js';
import { count, type RoundContext, type RoundVisit } from './context.js';
import { decodeItem, decodePage, pageWrite, readItems } from './history.js';
import { sweep } from './sweep.js';

/** A name that no site can have (RFC 6761). */
const END_OF_ROUND = 'http://end-of-round.invalid/';
/** A request has about so many chores and items. */
const PART_SIZE = 500;

/** What the end of a round does to one page. Jobs store it: mind their formats. */
export type Chore = {
  readonly page: string;
  /** Its items that are gone, and those that pass to another page. */
  readonly remove: string[];
  readonly release: string[];
  /** Its offers that it owns from now on. */
  readonly take: string[];
  /** Nothing links to it any more. */
  forget?: true;
};

/** The request that finds the chores. Every worker queues it, and the seen set lets one through. */
export function sweepEntry(runId: string): Entry {
  const key = END_OF_ROUND + runId;
  return { id: idOf(key), key, request: new Request({ url: END_OF_ROUND, source: 'round' }) };
}

export class Cleanup implements RoundVisit {
  readonly #visit: Visit;
  readonly #round: RoundContext;
  readonly #writes: Write[] = [];

  constructor(visit: Visit, round: RoundContext) {
    this.#visit = visit;
    this.#round = round;
  }

  async findChanges(): Promise<void> {
    const { record, result } = this.#visit;
    if (result.kind !== 'ok') return;
    const chores = record.lease.request.data as Chore[] | undefined;
    if (chores === undefined) return this.#queue(await sweep(this.#visit, this.#round));
    const pages = await this.#round.crawl.job.store.read(chores.map(({ page }) => ['pages', page]));
    const rows = await Promise.all(chores.map((chore, index) => this.#do(chore, pages[index])));
    this.#visit.items = rows.flat();
  }

  /** If a limit has cut its rows, the history stays as it is, so that its next visit gives the same ones. */
  writes(): Write[] {
    return this.#visit.result.kind === 'ok' ? this.#writes : [];
  }

  #queue(chores: readonly Chore[]): void {
    const { lease, repeats } = this.#visit.record;
    let part: Chore[] = [];
    let size = 0;
    for (const [index, chore] of chores.entries()) {
      part.push(chore);
      size += 1 + chore.remove.length + chore.take.length;
      if (size < PART_SIZE && index < chores.length - 1) continue;
      repeats.push({ id: idOf(`${lease.id} ${index}`), key: undefined, request: lease.request.with({ data: part }) });
      [part, size] = [[], 0];
    }
  }

  /** A page that `retryFailed` has read since the sweep may give its items after all, so each is looked up again. */
  async #do(chore: Chore, stored: string | undefined): Promise<object[]> {
    if (stored === undefined) return [];
    const { crawl, comparison, number } = this.#round;
    const memory = decodePage(stored);
    const isReached = memory.round === number;
    const orphans = new Set([...(memory.lost ?? []), ...(isReached ? [] : memory.owned)]);
    const remove = chore.remove.filter((id) => orphans.has(id));
    const offers = { ...memory.offers };
    const take = chore.take.filter((id) => id in offers);
    const items = await readItems(crawl.job.store, [...remove, ...take]);
    const rows = remove.map((_, index) => changeOf(decodeItem(items[index]!), 'removed'));
    for (const id of remove) this.#writes.push(['items', id, undefined]);

    for (const [index, id] of take.entries()) {
      const [old, text] = [items[remove.length + index], offers[id]!];
      delete offers[id];
      const previous = old === undefined ? undefined : comparison.previous(old, text);
      if (old !== undefined && previous === undefined) count(this.#visit, 'unchanged');
      else {
        rows.push(changeOf(decodeItem(text), previous ? 'changed' : 'added', previous));
        this.#writes.push(['items', id, text]);
      }
    }

    const left = new Set([...remove, ...chore.release]);
    const stays = (id: string): boolean => !left.has(id);
    const page = {
      ...memory,
      offers,
      owned: [...memory.owned.filter(stays), ...take],
      lost: memory.lost?.filter(stays),
    };
    if (!chore.forget || isReached) this.#writes.push(pageWrite(chore.page, page));
    else this.#writes.push(['pages', chore.page, undefined], ['links', chore.page, undefined]);
    return rows;
  }
}
