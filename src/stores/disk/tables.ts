import type { Scanned } from '../../model/store.js';
import { idOf } from '../../url/fingerprint.js';
import type { Delayed, LargeTable, Table } from '../storage.js';
import type { Database } from './database.js';
import type { DiskHeader } from './disk-header.js';
import { counterKey, numberIn, numberKey, SPACE } from './keys.js';

const DUE_READ_AHEAD = 8;
const SCANNED_AT_ONCE = 1000;

/** Each name is filed under its hash, as names may be long. `entries` lists only those that are saved. */
export class DiskTable implements Table {
  readonly #database: Database;
  readonly #space: string;

  constructor(database: Database, space: string) {
    this.#database = database;
    this.#space = space;
  }

  get(name: string): string | undefined {
    const text = this.#database.get(this.#space + idOf(name));
    return text === undefined ? undefined : toEntry(text)[1];
  }

  set(name: string, value: string): void {
    this.#database.set(...toChange(this.#space, name, value));
  }

  delete(name: string): void {
    this.#database.set(this.#space + idOf(name), undefined);
  }

  *entries(): Iterable<[string, string]> {
    for (const [, text] of this.#database.entries(this.#space)) yield toEntry(text);
  }
}

/** A table whose keys are hex digits already. */
export class HexTable implements LargeTable {
  readonly #database: Database;
  readonly #space: string;

  constructor(database: Database, space: string) {
    this.#database = database;
    this.#space = space;
  }

  get(key: string): string | undefined {
    return this.#database.get(this.#space + key);
  }

  set(key: string, value: string): void {
    this.#database.set(this.#space + key, value);
  }

  delete(key: string): void {
    this.#database.set(this.#space + key, undefined);
  }

  scan(cursor = this.#space): Scanned {
    const rows = this.#database.some(this.#space, cursor, SCANNED_AT_ONCE);
    return {
      entries: rows.map(([key, value]) => [key.slice(this.#space.length), value]),
      cursor: rows.length < SCANNED_AT_ONCE ? undefined : `${rows.at(-1)![0]}00`,
    };
  }
}

/** The record of one entry of a {@link DiskTable}. */
export function toChange(space: string, name: string, value: string): [key: string, value: string] {
  return [space + idOf(name), JSON.stringify([name, value])];
}

export function toEntry(text: string): [name: string, value: string] {
  return JSON.parse(text) as [string, string];
}

/** Keyed by the time when each is due. */
export class DiskDelayed implements Delayed {
  nextAt = Infinity;
  readonly #database: Database;
  readonly #header: DiskHeader;

  constructor(database: Database, header: DiskHeader) {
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
    for (const key of this.#database.keys(SPACE.delayed, SPACE.delayed, DUE_READ_AHEAD)) {
      this.nextAt = numberIn(key, SPACE.delayed.length);
      if (this.nextAt > time || records.length === max) return records;
      records.push(this.#database.read(key));
      this.#database.set(key, undefined);
    }
    this.nextAt = Infinity;
    return records;
  }
}
