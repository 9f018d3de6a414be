import { hash } from 'node:crypto';
import { hashOfKey, keyValues, repeatedKey } from '../key.js';
import { type Database, type Dialect, inTransaction } from './database.js';
import { ID, type SqlTarget, type Table } from './table.js';

const ROWS_AT_ONCE = 500;

/** Gives the rows that are there the ids of this run's key, so that its items replace those of any earlier run. */
export async function rekey(database: Database, dialect: Dialect, table: Table, target: SqlTarget): Promise<void> {
  const { literal } = database;
  const fields = [...new Set(target.key.map((field) => field.split('.')[0]!))];
  const columns = fields.flatMap((field) => table.find(field) ?? []);
  if (fields.length === 0 || columns.length < fields.length) return;
  const chosen = columns.map(({ name }, index) => `${dialect.quote(name)} AS c${index}`).join(', ');

  const idOf = (row: Record<string, unknown>): string | undefined => {
    const values = columns.map(({ kind }, index) => {
      const value = row[`c${index}`];
      return kind === 'json' && typeof value === 'string' && /^[{"]/.test(value) ? JSON.parse(value) : value;
    });
    try {
      const item = Object.fromEntries(fields.map((field, index) => [field, values[index]]));
      return hashOfKey(keyValues(item, target.key));
    } catch {
      // A row without the key keeps its id.
      return undefined;
    }
  };

  // A row whose new id sorts later is met again, and then has the right one.
  for (let last = ''; ;) {
    const rows = await database.query(
      `SELECT ${ID}, ${chosen} FROM ${table.quoted} WHERE ${ID} > ${literal(last)} ORDER BY ${ID} LIMIT ${ROWS_AT_ONCE}`,
    );
    if (rows.length === 0) return;
    last = rows.at(-1)![ID] as string;
    const changes = rows
      .map((row) => ({ from: row[ID] as string, to: idOf(row) }))
      .filter(({ from, to }) => to !== undefined && to !== from);
    if (changes.length === 0) continue;
    const cases = changes.map(({ from, to }) => `WHEN ${literal(from)} THEN ${literal(to!)}`).join(' ');
    const ids = changes.map(({ from }) => literal(from)).join();
    await database
      .query(`UPDATE ${table.quoted} SET ${ID} = CASE ${ID} ${cases} END WHERE ${ID} IN (${ids})`)
      .catch((error: unknown) => {
        throw dialect.blame(error) === 'row' ? repeatedKey(target.name, target.key, error) : error;
      });
  }
}

/** Remembers which rows a job has stored in a table that has neither a key nor a column for their ids. */
export class StoredIds {
  readonly #quoted: string;
  readonly #table: string;

  constructor({ table }: SqlTarget, dialect: Dialect) {
    this.#quoted = [...table.slice(0, -1), 'crawlpipe_rows'].map(dialect.quote).join('.');
    this.#table = table.at(-1)!;
  }

  async create(database: Database): Promise<void> {
    if (await database.describe(this.#quoted)) return;
    await database.createTable(this.#quoted, ID, 'The rows that crawlpipe jobs have stored in tables without a key');
  }

  /** Gives `store` the rows that are not stored yet, and notes them in the same transaction. */
  once<T extends { id: string }>(database: Database, rows: readonly T[], store: (rows: T[]) => Promise<void>) {
    const byId = new Map(rows.map((row) => [hash('sha1', `${this.#table}/${row.id}`), row]));
    const list = (separator: string): string => [...byId.keys()].map(database.literal).join(separator);
    return inTransaction(database, async () => {
      for (const found of await database.query(`SELECT ${ID} FROM ${this.#quoted} WHERE ${ID} IN (${list(',')})`))
        byId.delete(found[ID] as string);
      if (byId.size === 0) return;
      await database.query(`INSERT INTO ${this.#quoted} (${ID}) VALUES (${list('),(')})`);
      await store([...byId.values()]);
    });
  }
}
