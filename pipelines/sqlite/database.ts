import { createRequire } from 'node:module';
import type * as Sqlite from '@photostructure/sqlite';
import { CrawlError, messageOf, usageError } from '../../src/index.js';

export type Database = Sqlite.DatabaseSyncInstance;
export type Statement = Sqlite.StatementSyncInstance;

/** "crpp", in the file's header. */
const APPLICATION_ID = 0x63_72_70_70;
/** In format 1, `words` has only a title and a body, and Chinese is indexed as it was written. */
export const FORMAT_VERSION = 2;
const NOT_A_DATABASE = 26;

/** Text arrives already cut into tokens; this folds accents and stems English. */
export const TOKENIZER = `tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"`;

/** `words` indexes all text. `topics` indexes only what an item is mainly about, to shortlist among many matches. */
export const INDEX_SCHEMA = `
  PRAGMA user_version = ${FORMAT_VERSION};
  CREATE VIRTUAL TABLE words USING fts5(title, labels, body, links, names, content = '', contentless_delete = 1, ${TOKENIZER});
  CREATE VIRTUAL TABLE topics USING fts5(title, body, content = '', contentless_delete = 1, detail = column, ${TOKENIZER});
`;

export const SCHEMA = `
  PRAGMA application_id = ${APPLICATION_ID};
  CREATE TABLE items (number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, url TEXT, title TEXT, item TEXT NOT NULL);
  CREATE TABLE progress (file TEXT NOT NULL, batches INTEGER NOT NULL);
  INSERT INTO progress VALUES (hex(randomblob(16)), 0);
  ${INDEX_SCHEMA}
`;

/** `node:sqlite` came with Node 22. This is the same API on every version. */
export function openDatabase(path: string, readOnly = false): Database {
  return new (loadSqlite().DatabaseSync)(path, { readOnly, timeout: 30_000 });
}

/** It is an optional dependency. */
function loadSqlite(): typeof Sqlite {
  try {
    return createRequire(import.meta.url)('@photostructure/sqlite') as typeof Sqlite;
  } catch (cause) {
    const [reason] = messageOf(cause).split('\n');
    throw usageError(`SQLite did not load (${reason}). Install @photostructure/sqlite, or choose another output.`, {
      cause,
    });
  }
}

/** Whose file it is. Throws for one in a format that is newer than this code. */
export function kindOf(database: Database, name: string): 'ours' | 'blank' | 'foreign' {
  try {
    if (valueOf(database, 'PRAGMA application_id') !== APPLICATION_ID)
      return valueOf(database, 'SELECT 1 FROM sqlite_schema') === undefined ? 'blank' : 'foreign';
  } catch (error) {
    if (codeOf(error) === NOT_A_DATABASE) return 'foreign';
    throw error;
  }
  const version = formatOf(database);
  if (version <= FORMAT_VERSION) return 'ours';
  const problem = `${name} is in format ${version}, and this crawlpipe knows formats up to ${FORMAT_VERSION}`;
  throw new CrawlError('newer-format', `${problem}. Upgrade crawlpipe.`);
}

export function formatOf(database: Database): number {
  return Number(valueOf(database, 'PRAGMA user_version'));
}

/** The first column of the first row. */
export function valueOf(database: Database, sql: string, ...parameters: unknown[]): unknown {
  return Object.values((database.prepare(sql).get(...parameters) ?? {}) as object)[0];
}

/** SQLite's primary result code. */
export function codeOf(error: unknown): number {
  return Number((error as { errcode?: number }).errcode) & 0xff;
}

export function inTransaction<T>(database: Database, work: () => T): T {
  database.exec('BEGIN IMMEDIATE');
  try {
    const result = work();
    database.exec('COMMIT');
    return result;
  } catch (error) {
    if (database.isTransaction) database.exec('ROLLBACK');
    throw error;
  }
}
