import type { Failure, Item, Listeners } from '../../index.js';

/** Field names and reasons come from users and sites, so only this many of each are kept. */
const MAX_NAMES = 200;
/** Failed downloads leave these empty, through no fault of a selector. */
const MEDIA_RESULTS = ['images', 'files'];

/** What the summary needs beyond the stats. It covers this run only, and its size has a bound. */
export class Observations {
  items = 0;
  /** For each field, the items in which it had a value. */
  readonly filled = new Map<string, number>();
  /** The first failure with each code. */
  readonly failures = new Map<string, Failure>();
  /** The first URL that was dropped for each reason. */
  readonly dropped = new Map<string, string | undefined>();
  readonly droppedItems = new Map<string, string | undefined>();
  #hasMediaFailed = false;

  readonly listeners: Listeners = {
    item: (item) => this.#countFields(item),
    failure: (failure) => {
      this.#hasMediaFailed ||= failure.kind === 'media';
      keepFirst(this.failures, failure.code, failure);
    },
    drop: ({ kind, reason, url }) => keepFirst(kind === 'item' ? this.droppedItems : this.dropped, reason, url),
  };

  get emptyFields(): string[] {
    const empty = [...this.filled].filter(([, items]) => items === 0).map(([name]) => name);
    return this.#hasMediaFailed ? empty.filter((name) => !MEDIA_RESULTS.includes(name)) : empty;
  }

  #countFields(item: Item): void {
    this.items++;
    for (const name in item) {
      const before = this.filled.get(name) ?? (this.filled.size < MAX_NAMES ? 0 : undefined);
      if (before !== undefined) this.filled.set(name, before + Number(hasValue(item[name])));
    }
  }
}

function keepFirst<T>(examples: Map<string, T>, name: string, example: T): void {
  if (examples.size < MAX_NAMES && !examples.has(name)) examples.set(name, example);
}

/** 0 and false are values; blank text, and a list of nothing else, are not. */
function hasValue(value: unknown): boolean {
  return Array.isArray(value) ? value.some(isPresent) : isPresent(value);
}

function isPresent(value: unknown): boolean {
  return typeof value === 'string' ? /\S/.test(value) : value !== null && value !== undefined;
}
