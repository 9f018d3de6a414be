import { hash } from 'node:crypto';
import { CrawlError, type Logger } from '../../src/index.js';
import type { Column } from '../columns/columns.js';
import { looseName } from '../columns/names.js';
import { isList, settle } from '../columns/types.js';
import type { Database, Description, Dialect, NewColumn, TableColumn } from './database.js';

/** Holds the id of a row's item, or the hash of its key. */
export const ID = '_row_id';
/** The comment on each column that we made, and so may widen or clear. */
export const MADE = 'crawlpipe';
const FORMAT = 1;
const OUR_COMMENT = /^crawlpipe format (\d+), key (\w+)$/;

export interface SqlTarget {
  readonly name: string;
  readonly uri: string;
  /** The table's name, after its schema's if it has one. */
  readonly table: readonly string[];
  readonly key: readonly string[];
}

/** The comment that marks a table as ours, and tells which key the ids of its rows were made from. */
export function commentFor(key: readonly string[]): string {
  return `crawlpipe format ${FORMAT}, key ${key.length === 0 ? 'none' : shortHash(JSON.stringify(key))}`;
}

/** A table's columns, and the field that goes to each. Only a table that we made is ever altered. */
export class Table {
  readonly quoted: string;
  readonly #name: string;
  readonly #dialect: Dialect;
  readonly #log: Logger;
  #description!: Description;
  /** `undefined` for a field that someone else's table has no column for. */
  readonly #columnNames = new Map<string, string | undefined>();
  #byName = new Map<string, TableColumn>();

  constructor({ name, table }: SqlTarget, dialect: Dialect, log: Logger) {
    this.quoted = table.map(dialect.quote).join('.');
    this.#name = name;
    this.#dialect = dialect;
    this.#log = log;
  }

  get comment(): string {
    return this.#description.comment;
  }

  get isOurs(): boolean {
    return OUR_COMMENT.test(this.comment);
  }

  get columns(): readonly TableColumn[] {
    return this.#description.columns;
  }

  /** Reads the table's columns anew. Resolves to whether it exists. */
  async refresh(database: Database): Promise<boolean> {
    const description = await database.describe(this.quoted);
    if (description === undefined) return false;
    if (Number(OUR_COMMENT.exec(description.comment)?.[1]) > FORMAT)
      throw new CrawlError('output-invalid', `${this.#name} was made by a newer crawlpipe. Upgrade to write to it.`);
    this.#description = description;
    this.#byName = new Map(description.columns.map((column) => [column.name, column]));
    return true;
  }

  isUnique(columns: readonly TableColumn[]): boolean {
    return this.#description.unique.some(
      (names) => names.length === columns.length && columns.every(({ name }) => names.includes(name)),
    );
  }

  /** The column that a field was given by `fit`. */
  columnOf(field: string): TableColumn | undefined {
    const name = this.#columnNames.get(field);
    return name === undefined ? undefined : this.#byName.get(name);
  }

  /** The column of a field's name, if there is one. In someone else's table, case and spacing may differ. */
  find(field: string): TableColumn | undefined {
    const exact = (field === ID ? undefined : this.#byName.get(field)) ?? this.#byName.get(standInFor(field));
    if (exact !== undefined || this.isOurs) return exact;
    const words = (name: string): string => looseName(name).replaceAll('_', '');
    return this.columns.find(({ name }) => name !== ID && words(name) === words(field));
  }

  /** Gives each field a column. In our own table, one is added as soon as the field's type is known. */
  async fit(database: Database, fields: readonly Column[]): Promise<void> {
    const waiting = fields.filter(({ name }) => !this.#columnNames.has(name));
    const isMissing = ({ name, type }: Column): boolean => type !== null && this.find(name) === undefined;
    if (this.isOurs && waiting.some(isMissing))
      await this.#alter(database, async () => {
        const added = this.#nameColumns(waiting.filter(isMissing));
        if (added.length > 0) await database.addColumns(this.quoted, added, MADE);
      });

    const taken = new Set(this.#columnNames.values());
    const isExact = ({ name }: Column): number => Number(this.#byName.has(name));
    for (const { name, type, source } of waiting.toSorted((a, b) => isExact(b) - isExact(a))) {
      const found = this.find(name)?.name;
      if (found !== undefined && !taken.has(found)) {
        this.#columnNames.set(name, found);
        taken.add(found);
      } else if (type !== null && source !== 'expected') {
        this.#columnNames.set(name, undefined);
        this.#log.warn(`${this.#name} has no column for the field ${JSON.stringify(name)}, so it is left out.`);
      }
    }
  }

  /** Lets a column of ours that has had only integers hold fractions, unless that would round one of them. */
  allowFractions(database: Database, column: TableColumn): Promise<void> {
    return this.#alter(database, async () => {
      if (this.#byName.get(column.name)?.kind !== 'integer') return;
      const isHuge = `${this.#dialect.quote(column.name)} NOT BETWEEN -${2 ** 53} AND ${2 ** 53}`;
      const huge = await database.query(`SELECT 1 FROM ${this.quoted} WHERE ${isHuge} LIMIT 1`);
      if (huge.length === 0) await database.allowFractions(this.quoted, column);
    });
  }

  /** Another worker may have made the same change, so `change` sees the table as it is once it is its turn. */
  async #alter(database: Database, change: () => Promise<void>): Promise<void> {
    await database.exclusively(() => this.refresh(database).then(change));
    await this.refresh(database);
  }

  #nameColumns(fields: readonly Column[]): NewColumn[] {
    const dialect = this.#dialect;
    const taken = new Set(this.columns.map(({ name }) => dialect.foldName(name)));
    return fields.map(({ name: field, type }) => {
      const name = dialect.allowsName(field) && !taken.has(dialect.foldName(field)) ? field : standInFor(field);
      taken.add(dialect.foldName(name));
      return { name, kind: isList(type) ? 'json' : (settle(type) as NewColumn['kind']) };
    });
  }
}

/** The column's name for a field whose own is too long, not allowed, or taken by one that differs only in case. */
function standInFor(field: string): string {
  let start = field.replaceAll(/[\0\ud800-\udfff]/g, '').slice(0, 54);
  while (Buffer.byteLength(start) > 54) start = start.slice(0, -1);
  return `${start}_${shortHash(JSON.stringify(field))}`;
}

const shortHash = (text: string): string => hash('sha1', text).slice(0, 8);
