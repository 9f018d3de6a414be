/** Its place in the one set that it can be in, or -1. */
export interface Indexed {
  setIndex: number;
}

/**
 * A set for things that come and go with every page. A `Set` that churns leaves a chain of old tables that still point
 * at what was deleted, which carries each page's body into the old generation and triples the major collections.
 */
export class IndexedSet<T extends Indexed> implements Iterable<T> {
  readonly #entries: T[] = [];

  get size(): number {
    return this.#entries.length;
  }

  add(entry: T): void {
    entry.setIndex = this.#entries.push(entry) - 1;
  }

  delete(entry: T): void {
    if (entry.setIndex < 0) return;
    const last = this.#entries.pop()!;
    if (last !== entry) this.#entries[(last.setIndex = entry.setIndex)] = last;
    entry.setIndex = -1;
  }

  /** Goes through a copy, so entries may be deleted on the way. */
  [Symbol.iterator](): Iterator<T> {
    return [...this.#entries].values();
  }
}
