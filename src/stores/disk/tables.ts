import { idOf } from '../../url/fingerprint.js';
import type { Delayed, Table } from '../storage.js';
import type { Database } from './database.js';
import type { Header } from './header.js';
import { counterKey, numberIn, numberKey, SPACE } from './keys.js';

/** LMDB's keys are short, so each name is filed under its hash. `entries` lists only those that are saved. */
export class DiskTable implements Table {
  readonly #database: Database;
  readonly #space: string;

  constructor(database: Database, space: string) {
    this.#database = database;
    this.#space = space;
  }

  get(name: string): string | undefined {
    return this.#entry(this.#space + idOf(name))?.[1];
  }

  set(name: string, value: string): void {
    this.#database.set(this.#space + idOf(name), JSON.stringify([name, value]));
  }

  delete(name: string): void {
    this.#database.set(this.#space + idOf(name), undefined);
  }

  *entries(): Iterable<[string, string]> {
    for (const key of this.#database.keys(this.#space)) {
      const entry = this.#entry(key);
      if (entry !== undefined) yield entry;
    }
  }

  #entry(key: string): [string, string] | undefined {
    const text = this.#database.get(key);
    return text === undefined ? undefined : (JSON.parse(text) as [string, string]);
  }
}

/** Keyed by the time when each is due. */
export class DiskDelayed implements Delayed {
  nextAt = Infinity;
  readonly #database: Database;
  readonly #header: Header;

  constructor(database: Database, header: Header) {
    this.#database = database;
    this.#header = header;
    // Takes none, but finds the first.
    this.takeDue(-Infinity, 0);
  }

  add(dueAt: number, record: string): void {
    this.#database.set(SPACE.delayed + numberKey(dueAt) + counterKey(++this.#header.sequence), record);
    this.#database.whenSaved(() => (this.nextAt = Math.min(this.nextAt, dueAt)));
  }

  takeDue(time: number, max: number): string[] {
    const records: string[] = [];
    for (const key of this.#database.keys(SPACE.delayed)) {
      this.nextAt = numberIn(key, SPACE.delayed.length);
      if (this.nextAt > time || records.length === max) return records;
      records.push(this.#database.get(key)!);
      this.#database.set(key, undefined);
    }
    this.nextAt = Infinity;
    return records;
  }
}
