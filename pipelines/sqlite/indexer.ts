import { columnsOf } from './columns.js';
import { type Database, FORMAT_VERSION, formatOf, INDEX_SCHEMA, type Statement } from './database.js';
import { type Text, textOf, topicsOf } from './text.js';

const TOPICS = 24;
const ROWS_AT_ONCE = 500;

/** Keeps the full-text index of a file's items. */
export class Indexer {
  readonly #words: Statement;
  readonly #topics: Statement;

  constructor(database: Database) {
    this.#words = database.prepare(
      'REPLACE INTO words (rowid, title, labels, body, links, names) VALUES (?, ?, ?, ?, ?, ?)',
    );
    this.#topics = database.prepare('REPLACE INTO topics (rowid, title, body) VALUES (?, ?, ?)');
  }

  index(number: number, text: Text): void {
    const { title, labels, body, links, names } = columnsOf(text);
    this.#words.run(number, ...[title, labels, body, links, names].map((tokens) => tokens.join(' ')));
    this.#topics.run(number, title.join(' '), topicsOf(body, TOPICS).join(' '));
  }
}

/** Makes the index of an older file anew from its items. Call it in a transaction, so that a crash leaves the old one. */
export function upgradeIndex(database: Database): void {
  if (formatOf(database) === FORMAT_VERSION) return;
  database.exec(`DROP TABLE words; DROP TABLE topics; ${INDEX_SCHEMA}`);
  const indexer = new Indexer(database);
  const after = database.prepare(
    `SELECT number, item FROM items WHERE number > ? ORDER BY number LIMIT ${ROWS_AT_ONCE}`,
  );
  for (let last = 0; ;) {
    const rows = after.all(last) as { number: number; item: string }[];
    if (rows.length === 0) return;
    for (const { number, item } of rows) indexer.index((last = number), textOf(JSON.parse(item)));
  }
}
