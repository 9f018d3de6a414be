import type { Earlier } from './earlier.js';
import type { Visit } from './visit.js';

/** An item, and its place among its page's items: `3`, then `3.0` and `3.1` for what a stage made of it. */
export interface Placed {
  readonly place: string;
  readonly item: unknown;
}

/** A visit's items with their places. A stream of the user's that changed their number has made them anew. */
export function placedItems(visit: Visit): Placed[] {
  const { items, record } = visit;
  const places = record.places?.length === items.length ? record.places : undefined;
  return items.map((item, index) => ({ place: places?.[index] ?? String(index), item }));
}

/** The sink of one branch, as a job knows it. */
export interface SinkIdentity {
  readonly key: string;
  readonly upserts: boolean;
}

/**
 * The items of one visit on their way into the sinks, or one plain item. Each has a row number, which it keeps in a
 * later visit of the same request. There each sink is given only the rows that it lacks.
 */
export class PageItems {
  readonly visit: Visit | undefined;
  /** What its rows' ids start with. */
  readonly id: string;
  /** Here an item's place is its row number. */
  rows: readonly Placed[];
  /** For each branch, the rows that its stages made of those, if it has stages. */
  readonly branchRows: (readonly Placed[])[] = [];
  /** For each branch, the rows that its sink refused. */
  readonly #refused: Set<string>[] = [];
  #refusedRows: Set<string> | undefined;
  readonly #earlier: Earlier | undefined;
  /** The place of each row's item, if the rows are not simply this visit's items in their order. */
  readonly #places: string[] | undefined;
  readonly #firstRow: number = 0;
  /** Rows below this were sent in an earlier visit. */
  readonly #firstNewRow: number = 0;
  readonly #refusedBefore: Set<string> | undefined;

  constructor(id: string, source: { visit: Visit } | { item: unknown }) {
    this.id = id;
    if ('item' in source) {
      this.rows = [{ place: '0', item: source.item }];
      return;
    }
    const { items, record } = (this.visit = source.visit);
    const earlier = (this.#earlier = record.earlier);
    if (earlier === undefined) {
      this.rows = items.map((item, index) => ({ place: String(index), item }));
      return;
    }
    const places = (this.#places = [...(earlier.rows ?? [])]);
    const numbers = new Map(places.map((place, index) => [place, index]));
    this.#firstRow = (earlier.callback ?? 0) + (earlier.errback ?? 0);
    this.#firstNewRow = this.#firstRow + places.length;
    this.#refusedBefore = new Set(earlier.refused);
    this.rows = placedItems(source.visit)
      .slice(earlier[record.madeBy ?? 'callback'] ?? 0)
      .map(({ place, item }) => ({
        place: String(this.#firstRow + (numbers.get(place) ?? places.push(place) - 1)),
        item,
      }));
  }

  /** The rows that count as items once no sink has refused them. */
  get uncounted(): readonly Placed[] {
    if (this.#earlier === undefined) return this.rows;
    return this.rows.filter(({ place }) => Number(place) >= this.#firstNewRow || this.#refusedBefore!.has(place));
  }

  /** The rows that became items in this visit. */
  get accepted(): readonly Placed[] {
    const refused = this.#refusedRows;
    return refused === undefined ? this.uncounted : this.uncounted.filter(({ place }) => !refused.has(place));
  }

  /** Gives up on the rows that were refused before and that the page no longer gives, and says how many they are. */
  forgetMissing(): number {
    const missing = this.#missing();
    for (const place of missing) this.#refusedBefore!.delete(place);
    return missing.length;
  }

  #missing(): string[] {
    if (!this.#refusedBefore?.size) return [];
    const present = new Set(this.rows.map(({ place }) => place));
    return [...this.#refusedBefore].filter((place) => !present.has(place));
  }

  /** Keeps only so many of the uncounted rows. */
  cut(room: number): void {
    const left = new Set(this.uncounted.slice(room));
    this.rows = this.rows.filter((row) => !left.has(row));
  }

  /** Leaves all its rows to a later visit. */
  clear(): void {
    this.rows = [];
    this.branchRows.length = 0;
  }

  /** The rows that a branch's sink holds from earlier visits. A sink that was renamed since is known by its place. */
  heldBy(branch: number, sinks: readonly SinkIdentity[]): ReadonlySet<string> | undefined {
    const before = this.#earlier?.sinks;
    if (before === undefined) return undefined;
    const same = before.find(([key]) => key === sinks[branch]!.key);
    const replaced = sinks.some(({ key }) => key === before[branch]?.[0]) ? undefined : before[branch];
    return new Set((same ?? replaced)?.[1]);
  }

  /** Whether a sink that can replace its rows should get them all again. */
  get mendsRows(): boolean {
    return this.#earlier?.lacksMedia === true;
  }

  /** True if no other sink has refused the same item. */
  refuse(branch: number, place: string): boolean {
    (this.#refused[branch] ??= new Set()).add(place);
    const refused = (this.#refusedRows ??= new Set());
    return refused.size < refused.add(place.split('.', 1)[0]!).size;
  }

  /** What a later visit must know of the rows so far. */
  history(sinks: readonly SinkIdentity[]): Pick<Earlier, 'rows' | 'refused' | 'sinks'> {
    const lastRow = this.rows.reduce((last, { place }) => Math.max(last, Number(place)), this.#firstNewRow - 1);
    const places = this.#places ?? placedItems(this.visit!).map(({ place }) => place);
    const refusedNow = this.uncounted.filter(({ place }) => this.#refusedRows?.has(place)).map(({ place }) => place);
    return {
      rows: places.slice(0, lastRow + 1 - this.#firstRow),
      refused: [...this.#missing(), ...refusedNow],
      sinks: sinks.map(({ key }, branch) => {
        const held = new Set(this.heldBy(branch, sinks));
        for (const { place } of this.branchRows[branch] ?? this.rows)
          if (!this.#refused[branch]?.has(place)) held.add(place);
        return [key, [...held]];
      }),
    };
  }
}
