import { randomUUID } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, type Receipt, type Row, type SinkContext, toJson } from '../../src/index.js';
import { checkWritable } from '../existing.js';
import { cannotAppend, encodeEach, fieldsOf, hasContent, wasChanged } from '../failures.js';
import { keyValues, repeatedKey } from '../key.js';
import type { Writer } from '../on-demand.js';
import {
  codeOf,
  type Database,
  inTransaction,
  kindOf,
  openDatabase,
  SCHEMA,
  type Statement,
  valueOf,
} from './database.js';
import { Indexer, upgradeIndex } from './indexer.js';
import { type Text, textOf } from './text.js';

const TOO_BIG = 18;
const CONSTRAINT = 19;

interface SqliteTarget {
  readonly name: string;
  readonly path: string;
  readonly key: readonly string[];
}

/** Tells a resumed job whether this is its file, and no older copy of it. */
type Progress = { readonly file: string; readonly batches: number };

interface Entry {
  readonly row: Row;
  readonly id: string;
  readonly json: string;
  readonly item: Record<string, unknown>;
  /** The key's values as JSON, if they decide which row it replaces. */
  readonly key: string[] | undefined;
}

/** Checks that the file may be written to, and gives the function that opens it. */
export function inspectDatabase(target: SqliteTarget, context: SinkContext): () => Writer {
  const { name, path } = target;
  const saved = context.position as Progress | undefined;
  const startsAnew = saved === undefined && context.existing === 'overwrite';
  const found = !checkWritable(path)?.size || startsAnew ? undefined : look(target);

  if (saved !== undefined && !(found?.file === saved.file && found.batches >= saved.batches)) {
    if (context.existing !== 'append') throw wasChanged(name);
    context.log.warn(`${name} is not the file that this job last wrote to; it gets the remaining rows only.`);
  }
  if (saved === undefined && found?.hasRows && context.existing === 'refuse' && target.key.length === 0)
    throw hasContent(name, context);

  return () => {
    mkdirSync(dirname(path), { recursive: true });
    if (startsAnew) for (const suffix of ['-wal', '-shm', '-journal', '']) rmSync(path + suffix, { force: true });
    const database = openDatabase(path);
    try {
      prepare(database, target, context.durable);
      return new TableWriter(database, target.key);
    } catch (error) {
      database.close();
      throw error;
    }
  };
}

function look({ name, path }: SqliteTarget): (Progress & { hasRows: boolean }) | undefined {
  const database = openDatabase(path);
  try {
    const kind = kindOf(database, name);
    if (kind === 'foreign') throw cannotAppend(name, 'it is not a database that crawlpipe made');
    if (kind === 'blank') return undefined;
    const progress = database.prepare('SELECT file, batches FROM progress').get() as Progress;
    return { ...progress, hasRows: valueOf(database, 'SELECT 1 FROM items') !== undefined };
  } finally {
    database.close();
  }
}

function prepare(database: Database, { name, key }: SqliteTarget, durable: boolean): void {
  database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = ${durable ? 'FULL' : 'NORMAL'}`);
  inTransaction(database, () => {
    if (kindOf(database, name) === 'blank') database.exec(SCHEMA);
    upgradeIndex(database);
    const index = `CREATE UNIQUE INDEX item_key ON items (${key.map(expressionOf).join(', ')})`;
    if (valueOf(database, 'SELECT 1 FROM sqlite_schema WHERE sql = ?', index) !== undefined) return;
    // The index of an earlier run's key would refuse rows that this run is to store.
    database.exec('DROP INDEX IF EXISTS item_key');
    if (key.length === 0) return;
    try {
      database.exec(index);
    } catch (error) {
      throw codeOf(error) === CONSTRAINT ? repeatedKey(name, key, error) : error;
    }
  });
}

/**
 * A field's value as JSON text, which tells `true` from 1. An index takes no parameters, so the path is spelled out.
 * The key's check has ruled out quotes that would end it.
 */
function expressionOf(field: string): string {
  const path = field.split('.').map((name) => `."${name.replaceAll("'", "''")}"`);
  return `nullif(item -> '$${path.join('')}', 'null')`;
}

class TableWriter implements Writer {
  receipt: Receipt;
  readonly #database: Database;
  readonly #key: readonly string[];
  readonly #indexer: Indexer;
  readonly #sql: Record<'byId' | 'byKey' | 'insert' | 'update' | 'advance', Statement>;

  constructor(database: Database, key: readonly string[]) {
    this.#database = database;
    this.#key = key;
    this.#indexer = new Indexer(database);
    const sameKey = key.map((field) => `${expressionOf(field)} = ?`).join(' AND ');
    this.#sql = {
      byId: database.prepare('SELECT number FROM items WHERE id = ?'),
      byKey: database.prepare(`SELECT number FROM items WHERE ${sameKey || 'false'}`),
      insert: database.prepare('INSERT INTO items (url, title, item, id) VALUES (?, ?, ?, ?)'),
      update: database.prepare('UPDATE items SET url = ?, title = ?, item = ? WHERE number = ?'),
      advance: database.prepare('UPDATE progress SET batches = batches + 1 RETURNING file, batches'),
    };
    this.receipt = { position: this.#advance() };
  }

  write(rows: readonly Row[]): Receipt {
    const { encoded, refused } = encodeEach(rows, (row) => this.#entryOf(row));
    return inTransaction(this.#database, () => {
      // The index flushes whenever a statement that can be undone follows it, so all rows go in before any is indexed.
      const stored = new Map<number, Text>();
      for (const entry of encoded) {
        const text = textOf(entry.item);
        try {
          // The row of an item that a recrawl has removed stays, and has no words to be found by.
          stored.set(this.#store(entry, text.title), entry.item['_change'] === 'removed' ? textOf({}) : text);
        } catch (error) {
          if (![CONSTRAINT, TOO_BIG].includes(codeOf(error)) && !messageOf(error).includes('JSON')) throw error;
          refused.push({ row: entry.row, message: `SQLite refused it: ${messageOf(error)}` });
        }
      }
      for (const [number, text] of [...stored].toSorted((a, b) => a[0] - b[0])) this.#indexer.index(number, text);
      return { position: this.#advance(), refused };
    });
  }

  close(): void {
    try {
      // A file at rest is then a single file, which can be copied or read from a read-only disk.
      this.#database.exec('PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE');
    } catch {
      // Someone else has it open, and the last one to close it folds the log in.
    }
    this.#database.close();
  }

  #entryOf(row: Row): Entry {
    const json = toJson(row.item);
    const item = fieldsOf(JSON.parse(json));
    const key = keyValues(item, this.#key).map((value) => JSON.stringify(value));
    const ownId = item['_id'] ?? undefined;
    if (ownId !== undefined) return { row, json, item, id: JSON.stringify(ownId), key: undefined };
    // A replayed page may list other items than before, so a row's id must not lead to the row of another key.
    return key.length > 0
      ? { row, json, item, id: randomUUID(), key }
      : { row, json, item, id: row.id, key: undefined };
  }

  #store({ row, id, json, item, key }: Entry, title: string | undefined): number {
    const { byId, byKey, insert, update } = this.#sql;
    const values = [typeof item['url'] === 'string' ? item['url'] : (row.url ?? null), title ?? null, json];
    const old = (key ? byKey.get(...key) : byId.get(id)) as { number: number } | undefined;
    if (old === undefined) return Number(insert.run(...values, id).lastInsertRowid);
    update.run(...values, old.number);
    return old.number;
  }

  #advance(): Progress {
    return { ...(this.#sql.advance.all()[0] as Progress) };
  }
}
