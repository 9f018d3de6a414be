import { CrawlError, messageOf, type Receipt, type Row, type SinkContext } from '../../src/index.js';
import type { Columns } from '../columns/columns.js';
import { convert, misfit, typeOf } from '../columns/types.js';
import { type Fields, type Value } from '../columns/values.js';
import { encodeEach, type Refusal } from '../failures.js';
import { hashOfKey, keyValues, lastOfEach } from '../key.js';
import type { Writer } from '../on-demand.js';
import { answered, type Patience, patiently } from '../patience.js';
import { type Database, type Dialect, type Insert, inTransaction, RowFault, type TableColumn } from './database.js';
import type { StoredIds } from './row-ids.js';
import { ID, MADE, type SqlTarget, type Table } from './table.js';

interface Parts {
  readonly target: SqlTarget & { readonly waitMs: number };
  readonly dialect: Dialect;
  readonly table: Table;
  readonly columns: Columns;
  /** The columns by which a row replaces another, if there are any. */
  readonly key: readonly TableColumn[];
  readonly storedIds: StoredIds | undefined;
}

interface Entry {
  readonly row: Row;
  /** The same for rows that are to be one. */
  readonly id: string;
  readonly fields: Fields;
}

/** Stores batches in a table of PostgreSQL or MySQL. */
export class TableWriter implements Writer {
  readonly #parts: Parts;
  readonly #patience: Patience;
  #database: Database | undefined;

  constructor(parts: Parts, { log, signal }: SinkContext) {
    const { name, waitMs } = parts.target;
    this.#parts = parts;
    this.#patience = { name, waitMs, log, signal, mayPass: (error) => parts.dialect.blame(error) === 'outage' };
  }

  async write(rows: readonly Row[]): Promise<Receipt> {
    const { target, columns } = this.#parts;
    const { encoded, refused } = encodeEach(rows, (row) => {
      const id = target.key.length === 0 ? row.id : hashOfKey(keyValues(row.item, target.key));
      return { row, id, fields: columns.admit(row.item) };
    });
    if (encoded.length > 0) await this.#store(encoded, refused);
    return { refused };
  }

  async close(): Promise<void> {
    await this.#database?.close();
  }

  /** One bad row fails a whole statement, so a batch that fails is halved until that row stands alone. */
  async #store(entries: readonly Entry[], refused: Refusal[]): Promise<void> {
    try {
      await patiently(this.#patience, () => this.#attempt(entries));
    } catch (error) {
      if (!this.#blamesRow(error)) throw error;
      if (entries.length === 1) return void refused.push({ row: entries[0]!.row, message: messageOf(error) });
      await this.#store(entries.slice(0, entries.length >> 1), refused);
      await this.#store(entries.slice(entries.length >> 1), refused);
    }
  }

  #blamesRow(error: unknown): boolean {
    return error instanceof RowFault || this.#parts.dialect.blame(error) === 'row';
  }

  async #attempt(entries: readonly Entry[]): Promise<void> {
    const { dialect, target } = this.#parts;
    const database = (this.#database ??= await dialect.connect(target.uri));
    try {
      await answered(this.#patience, this.#send(database, lastOfEach(entries)));
    } catch (error) {
      if (!this.#blamesRow(error)) {
        this.#database = undefined;
        database.close().catch(() => {});
      }
      throw error;
    }
  }

  async #send(database: Database, entries: readonly Entry[]): Promise<void> {
    const { table, key, storedIds } = this.#parts;
    await this.#makeRoom(database, entries);
    const insert = async (some: readonly Entry[]): Promise<void> => {
      for (const statement of this.#insertsOf(some)) await database.insert(table.quoted, statement);
    };
    if (storedIds !== undefined) return storedIds.once(database, entries, insert);
    if (key.length > 0) return insert(entries);

    // Nothing tells these rows from others, so they are sent again only if they are known not to be stored.
    let isCommitting = false;
    await inTransaction(database, () => insert(entries).then(() => (isCommitting = true))).catch((cause: unknown) => {
      if (!isCommitting || this.#blamesRow(cause)) throw cause;
      const problem = `${this.#patience.name} went away during a commit, so its last ${entries.length} rows may be missing`;
      throw new CrawlError('output-unreachable', `${problem}. With a job or a key they would be sent again.`, {
        cause,
      });
    });
  }

  /** Adds and widens columns for these rows. */
  async #makeRoom(database: Database, entries: readonly Entry[]): Promise<void> {
    const { table } = this.#parts;
    const columns = this.#parts.columns.list;
    // If the table cannot take another column, only the rows that need one are refused.
    await table.fit(database, columns).catch(async (error: unknown) => {
      if (!this.#blamesRow(error)) throw error;
      const used = new Set(entries.flatMap(({ fields }) => fields.map(([name]) => name)));
      const needed = columns.filter(({ name }) => used.has(name));
      await table.fit(database, needed);
    });
    for (const { name, type } of columns) {
      const column = table.columnOf(name);
      if (type === 'integer' || column?.kind !== 'integer' || column.comment !== MADE) continue;
      const isFraction = ([field, value]: Fields[number]): boolean => field === name && typeOf(value) === 'number';
      if (entries.some(({ fields }) => fields.some(isFraction))) await table.allowFractions(database, column);
    }
  }

  /** A field that an item lacks is cleared, unless its column has a default: such rows get a statement without it. */
  #insertsOf(entries: readonly Entry[]): Insert[] {
    const { table, key } = this.#parts;
    const fields = this.#parts.columns.list.map(({ name }) => [name, table.columnOf(name)] as const);
    const named = new Set(fields.map(([, column]) => column));
    const hasId = key[0]?.name === ID;
    const columns = table.columns.filter(
      (column) => named.has(column) || column.comment === MADE || (hasId && column.name === ID),
    );
    const indexes = new Map(columns.map((column, index) => [column as TableColumn | undefined, index]));
    const places = new Map(fields.map(([name, column]) => [name, indexes.get(column)]));
    const idAt = columns.findIndex(({ name }) => name === ID);
    const optional = columns.flatMap(({ hasDefault }, index) => (hasDefault ? [index] : []));
    const blank = columns.map(({ hasDefault }): Value | undefined => (hasDefault ? undefined : null));

    const groups = new Map<string, Insert & { rows: Value[][] }>();
    for (const entry of entries) {
      const values = blank.slice();
      if (hasId) values[idAt] = entry.id;
      for (const [name, value] of entry.fields) {
        const index = places.get(name);
        if (index !== undefined) values[index] = valueFor(columns[index]!, name, value);
      }
      const shape = optional.filter((index) => values[index] === undefined).join();
      if (!groups.has(shape)) {
        const given = columns.filter((_, index) => values[index] !== undefined);
        if (given.length === 0) throw new RowFault('the table has a column for none of its fields');
        groups.set(shape, { columns: given, rows: [], key });
      }
      groups.get(shape)!.rows.push(shape === '' ? (values as Value[]) : values.filter((value) => value !== undefined));
    }
    return [...groups.values()];
  }
}

/** Refuses what a server would round or reinterpret without a word. Text for someone else's column is left to it. */
function valueFor({ kind, type, comment }: TableColumn, field: string, value: Value): Value {
  if (kind === 'other') return value;
  const fitted = value === '' && kind !== 'text' && kind !== 'json' ? null : convert(value, kind);
  if (fitted !== undefined) return fitted;
  const isText = typeof value === 'string' && (kind !== 'integer' || /^\s*[+-]?\d+\s*$/.test(value));
  if (comment !== MADE && (isText || (kind === 'boolean' && (value === 0 || value === 1)))) return value;
  throw new RowFault(misfit(field, value, type));
}
