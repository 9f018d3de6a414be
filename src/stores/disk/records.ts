import { checksum, Damage } from '../damage.js';
import { after, FIRST_HISTORY_SPACE, nameOfSpace, SPACE, spaceOf } from './keys.js';
import type { SqliteFile, Statement } from './sqlite-file.js';

/** A value of `null` deletes its key. */
export type Change = readonly [key: string, value: string | null];
type Row = [key: string, value: string, sum: number];

const ROWS_AT_ONCE = 256;
/** A key of another type has the same digits, and is not found where it is looked up. */
const KEY = "iif(typeof(key) = 'blob', lower(hex(key)), '')";
const RANGE = 'FROM records WHERE key >= unhex(?) AND key < unhex(?) ORDER BY key LIMIT ?';

/**
 * Texts in the order of their keys. Each has a checksum and each space a count, so a record that has changed is
 * noticed when it is read, and one that has gone when its space is.
 */
export class Records {
  readonly #file: SqliteFile;
  readonly #sql: Record<'get' | 'keys' | 'rows' | 'insert' | 'update' | 'delete', Statement>;
  #counts: Record<string, number>;

  constructor(file: SqliteFile, isNew: boolean) {
    if (isNew) file.exec('CREATE TABLE records (key BLOB PRIMARY KEY, value TEXT, sum INTEGER) WITHOUT ROWID');
    this.#file = file;
    this.#sql = {
      get: file.prepare('SELECT value, sum FROM records WHERE key = unhex(?)'),
      keys: file.prepare(`SELECT ${KEY} ${RANGE}`),
      rows: file.prepare(`SELECT ${KEY}, value, sum ${RANGE}`),
      insert: file.prepare('INSERT OR IGNORE INTO records (value, sum, key) VALUES (?, ?, unhex(?))'),
      update: file.prepare('UPDATE records SET value = ?, sum = ? WHERE key = unhex(?)'),
      delete: file.prepare('DELETE FROM records WHERE key = unhex(?)'),
    };
    this.#counts = isNew ? {} : (JSON.parse(present(SPACE.counts, this.get(SPACE.counts))) as Record<string, number>);
  }

  count(space: string): number {
    return this.#counts[space] ?? 0;
  }

  get(key: string): string | undefined {
    const row = this.#sql.get.get(key) as [value: string, sum: number] | undefined;
    return row && checked(key, row[0], row[1]);
  }

  /** The keys that start with `prefix`, from `start` on, read so many at a time. */
  *keys(prefix: string, start: string, atOnce: number): Iterable<string> {
    for (const [key] of range(this.#sql.keys, prefix, start, atOnce)) yield key;
  }

  *entries(space: string): Generator<[key: string, value: string]> {
    let count = 0;
    for (const [key, value, sum] of range(this.#sql.rows, space, space, ROWS_AT_ONCE)) {
      count++;
      yield [key, checked(key, value, sum)];
    }
    if (count !== this.count(space)) throw missing(space);
  }

  /** Reads all of a space, to see that it is whole. */
  check(space: string): void {
    const entries = this.entries(space);
    while (!entries.next().done);
  }

  /** Up to `limit` records of a space, from the key `start` on. */
  some(space: string, start: string, limit: number): [key: string, value: string][] {
    const rows = this.#sql.rows.all(start, after(space), limit) as Row[];
    return rows.map(([key, value, sum]) => [key, checked(key, value, sum)]);
  }

  clear(keepsHistory: boolean): void {
    this.#file.exec(`DELETE FROM records${keepsHistory ? ` WHERE key < x'${FIRST_HISTORY_SPACE}'` : ''}`);
    const kept = Object.entries(this.#counts).filter(([space]) => keepsHistory && space >= FIRST_HISTORY_SPACE);
    this.#counts = Object.fromEntries(kept);
  }

  /** For the file's next commit. After an error there must be none. */
  write(changes: Iterable<Change>): void {
    for (const [key, value] of changes) {
      const space = spaceOf(key);
      this.#counts[space] = this.count(space) + this.#put(key, value);
    }
    this.#put(SPACE.counts, JSON.stringify(this.#counts));
  }

  /** Returns the change in the number of records. */
  #put(key: string, value: string | null): number {
    if (value === null) return -this.#sql.delete.run(key).changes;
    const sum = checksum(key, value);
    if (this.#sql.insert.run(value, sum, key).changes > 0) return 1;
    this.#sql.update.run(value, sum, key);
    return 0;
  }
}

/** The value of a key that is known to be there. */
export function present(key: string, value: string | undefined): string {
  if (value === undefined) throw missing(key);
  return value;
}

function* range(select: Statement, prefix: string, start: string, atOnce: number): Iterable<Row> {
  for (let from = start; ;) {
    const rows = select.all(from, after(prefix), atOnce) as Row[];
    for (const row of rows) {
      if (!(row[0] >= from)) throw garbled(prefix);
      from = `${row[0]}00`;
      yield row;
    }
    if (rows.length < atOnce) return;
  }
}

function checked(key: string, value: string, sum: number): string {
  if (typeof value !== 'string' || checksum(key, value) !== sum) throw garbled(key);
  return value;
}

function garbled(key: string): Damage {
  return new Damage(`one of its "${nameOfSpace(spaceOf(key))}" records is garbled`);
}

function missing(key: string): Damage {
  return new Damage(`one of its "${nameOfSpace(spaceOf(key))}" records is missing`);
}
