/** Its place in the one roster that it can be in, or -1. */
export interface Listed {
  rosterIndex: number;
}

/**
 * A set for things that come and go with every page. A `Set` that churns leaves a chain of old tables that still point
 * at what was deleted, which carries each page's body into the old generation and triples the major collections.
 */
export class Roster<T extends Listed> implements Iterable<T> {
  readonly #entries: T[] = [];

  get size(): number {
    return this.#entries.length;
  }

  add(entry: T): void {
    entry.rosterIndex = this.#entries.push(entry) - 1;
  }

  delete(entry: T): void {
    if (entry.rosterIndex < 0) return;
    const last = this.#entries.pop()!;
    if (last !== entry) this.#entries[(last.rosterIndex = entry.rosterIndex)] = last;
    entry.rosterIndex = -1;
  }

  /** Goes through a copy, so entries may be deleted on the way. */
  [Symbol.iterator](): Iterator<T> {
    return [...this.#entries].values();
  }
}
