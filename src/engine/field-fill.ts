import type { Item } from '../model/sink.js';
import { addCount, type Counts } from '../model/stats.js';

/** Field names may come from sites, so only this many are followed. */
const MOST_FIELDS = 200;
/** A job counts `field/<name>` for each item that has a value there, and `blank/<name>` for each that has none. */
const ITEMS = 'field-items';

/** Counts how often each field of the items has a value. */
export class FieldFill {
  readonly #fields = new Map<string, { filled: number; blank: number }>();
  #items = 0;

  /** `always` are followed however many others there are. */
  constructor(always: readonly string[]) {
    for (const name of always) this.#fields.set(name, { filled: 0, blank: 0 });
  }

  add(item: Item): void {
    this.#items++;
    for (const name in item) {
      let field = this.#fields.get(name);
      if (field === undefined && this.#fields.size < MOST_FIELDS)
        this.#fields.set(name, (field = { filled: 0, blank: 0 }));
      if (field === undefined) continue;
      if (hasValue(item[name])) field.filled++;
      else field.blank++;
    }
  }

  /** Moves what has been added since the last call into `counts`. */
  moveTo(counts: Counts): void {
    if (this.#items === 0) return;
    addCount(counts, ITEMS, this.#items);
    this.#items = 0;
    for (const [name, field] of this.#fields) {
      if (field.filled > 0) addCount(counts, `field/${name}`, field.filled);
      if (field.blank > 0) addCount(counts, `blank/${name}`, field.blank);
      field.filled = field.blank = 0;
    }
  }
}

export function isFillCount(name: string): boolean {
  return name === ITEMS || name.startsWith('field/') || name.startsWith('blank/');
}

/** For each field, the share of the items in which it has a value. */
export function filledShares(counts: Readonly<Counts>): Record<string, number> {
  const fields = Object.keys(counts).filter((name) => name !== ITEMS && isFillCount(name));
  const shareOf = (field: string): number => Math.min(1, (counts[`field/${field}`] ?? 0) / counts[ITEMS]!);
  return Object.fromEntries(
    fields.map((name) => name.slice(name.indexOf('/') + 1)).map((field) => [field, shareOf(field)]),
  );
}

/** 0 and false are values; blank text, and a list of nothing else, are not. */
function hasValue(value: unknown): boolean {
  return Array.isArray(value) ? value.some(isPresent) : isPresent(value);
}

function isPresent(value: unknown): boolean {
  return typeof value === 'string' ? /\S/.test(value) : value !== null && value !== undefined && !Number.isNaN(value);
}
