// Compares the items of one page with the history.
import { StageContext } from '../engine/item-context.js';
import { type Placed, placedItems } from '../engine/page-items.js';
import type { Visit } from '../engine/visit.js';
import { messageOf } from '../model/errors.js';
import type { Item } from '../model/sink.js';
import { idOf } from '../url/fingerprint.js';
import { changeOf } from './comparison.js';
import { count, type RoundContext } from './context.js';
import { encodeItem, type ItemsById, type PageMemory, readItems } from './history.js';

interface Given {
  readonly place: string;
  readonly item: Item;
  readonly text: string;
}

export interface PageChanges {
  /** The changes, each with its item's id and what the history is to hold under that. */
  readonly rows: (Placed & { readonly id: string; readonly text: string })[];
  readonly owned: string[];
  readonly offers: ItemsById;
  readonly before: ItemsById;
}

/**
 * Only an item's own page says that it has changed, and a new item goes to the first page that claims it. So a key has
 * at most one change in a round, whichever workers read the pages that give it, and however often.
 */
export async function changesOn(
  visit: Visit,
  memory: PageMemory | undefined,
  round: RoundContext,
): Promise<PageChanges> {
  const { comparison, additionsOnly, crawl } = round;
  const { store } = crawl.job;
  const byId = itemsById(visit, round);
  const ids = [...byId.keys()];
  const stored = ids.length === 0 ? [] : await readItems(store, ids);
  const own = new Set([...(memory?.owned ?? []), ...(memory?.lost ?? [])]);
  const isRevisit = visit.record.earlier !== undefined && memory?.round === round.number;
  const earlier = (isRevisit && memory.before) || {};
  const isAdded = await Promise.all(
    ids.map(async (id, index) => {
      if (earlier[id] !== undefined || stored[index] !== undefined) return earlier[id] === '';
      const key = `recrawl ${id}`;
      return store.claim(visit.record.lease, 'items', { id: idOf(key), key });
    }),
  );

  const changes: PageChanges = { rows: [], owned: [], offers: {}, before: { ...earlier } };
  for (const [index, id] of ids.entries()) {
    const old = earlier[id] ?? stored[index] ?? '';
    const { place, item, text } = chosen(byId.get(id)!, old, visit, round);
    if (!isAdded[index] && !own.has(id) && !additionsOnly) {
      changes.offers[id] = text;
      continue;
    }
    changes.owned.push(id);
    const previous = isAdded[index] || additionsOnly ? undefined : comparison.previous(old, text);
    if (!isAdded[index] && previous === undefined) {
      count(visit, 'unchanged');
      continue;
    }
    const change = changeOf(item, previous ? 'changed' : 'added', previous);
    changes.rows.push({ place, item: change, id, text: additionsOnly ? '[{}]' : text });
    changes.before[id] = old;
  }
  return changes;
}

/** An item that has no key, or that JSON cannot hold, fails. */
function itemsById(visit: Visit, { comparison, crawl }: RoundContext): Map<string, Given[]> {
  const byId = new Map<string, Given[]>();
  for (const { place, item } of placedItems(visit) as { place: string; item: Item }[]) {
    try {
      const [id, given] = [comparison.idOf(item), { place, item, text: encodeItem(item) }];
      if (byId.get(id)?.push(given) === undefined) byId.set(id, [given]);
    } catch (error) {
      const message = `a recrawl cannot compare an item: ${messageOf(error)}. Its key is set by --key (recrawl.key)`;
      new StageContext(crawl, visit).fail({ kind: 'item', url: visit.url, code: 'bad-key', message });
    }
  }
  return byId;
}

/** Of one page's items with one key, that which has not changed, so that their order makes no difference. */
function chosen(rivals: readonly Given[], old: string, visit: Visit, round: RoundContext): Given {
  if (rivals.length === 1) return rivals[0]!;
  const { comparison } = round;
  const isLike = (text: string) => (rival: Given) => comparison.previous(text, rival.text) === undefined;
  const winner = (old === '' ? undefined : rivals.find(isLike(old))) ?? rivals[0]!;
  for (const rival of rivals)
    if (!isLike(winner.text)(rival)) round.reportConflict(visit, comparison.describeKey(rival.item), visit.url);
  return winner;
}
