import { CrawlError, type SinkContext, usageError } from '../../src/index.js';
import { Columns } from '../columns/columns.js';
import type { ColumnList } from '../columns/options.js';
import type { Opener } from '../on-demand.js';
import { type Database, type Dialect, inTransaction, type TableColumn } from './database.js';
import { rekey, StoredIds } from './row-ids.js';
import { commentFor, ID, type SqlTarget, Table } from './table.js';
import { TableWriter } from './writer.js';

export interface SqlSettings extends SqlTarget {
  readonly columns: ColumnList | undefined;
  readonly waitMs: number;
}

/** Checks that the server answers and lets us write, and gives the function that opens the table. */
export async function inspectTable(target: SqlSettings, dialect: Dialect, context: SinkContext): Promise<Opener> {
  if (!target.table.every((name) => dialect.allowsName(name)))
    throw usageError(`${target.name}: the table's name is too long, or has a character that the server does not take.`);
  const table = new Table(target, dialect, context.log);
  const connected = async <T>(use: (database: Database) => Promise<T>): Promise<T> => {
    const database = await dialect.connect(target.uri);
    return use(database).finally(() => database.close());
  };
  await connected(async (database) => {
    if (await table.refresh(database)) await checkRights(database, dialect, table, keyColumns(table, target, dialect));
  });

  return () =>
    connected(async (database) => {
      await database.exclusively(() => prepare(database, dialect, table, target));
      const key = keyColumns(table, target, dialect);
      const storedIds = key.length === 0 && context.durable ? new StoredIds(target, dialect) : undefined;
      if (storedIds !== undefined) await database.exclusively(() => storedIds.create(database));
      const columns = new Columns(target.columns, context.spider.schema, table.isOurs ? dialect.maxColumns : Infinity);
      const declared = columns.list.filter(({ source }) => source === 'columns');
      await table.fit(database, declared);
      return new TableWriter({ target, dialect, table, columns, key, storedIds }, context);
    });
}

async function prepare(database: Database, dialect: Dialect, table: Table, target: SqlTarget): Promise<void> {
  const comment = commentFor(target.key);
  if (!(await table.refresh(database))) await database.createTable(table.quoted, ID, comment);
  else if (table.isOurs) {
    if (table.comment !== comment) await inTransaction(database, () => rekey(database, dialect, table, target));
    // Also shows, before any page is fetched, that we may alter the table.
    await database.setComment(table.quoted, comment);
  }
  await table.refresh(database);
}

/** The columns by which a row replaces another. None, if rows can only be added. */
function keyColumns(table: Table, { name, key }: SqlTarget, { quote }: Dialect): TableColumn[] {
  const id = table.columns.filter((column) => column.name === ID);
  if (id.length > 0 && table.isUnique(id) && (table.isOurs || key.length === 0)) return id;
  const columns = key.flatMap((field) => table.find(field) ?? []);
  if (columns.length === key.length && (key.length === 0 || table.isUnique(columns))) return columns;
  const names = columns.map((column) => quote(column.name)).join(', ');
  const problem =
    columns.length < key.length
      ? 'the table has no such column'
      : `it needs a unique index. Run CREATE UNIQUE INDEX by_key ON ${table.quoted} (${names})`;
  throw new CrawlError('output-invalid', `cannot use ${key.join(', ')} as the key of ${name}: ${problem}.`);
}

/** Runs statements that touch no row, but need the same rights as those that will. */
async function checkRights(database: Database, dialect: Dialect, table: Table, key: TableColumn[]): Promise<void> {
  const column = dialect.quote((key[0] ?? table.columns[0])?.name ?? ID);
  await database
    .query(`INSERT INTO ${table.quoted} (${column}) SELECT NULL FROM (SELECT 1) AS nothing WHERE false`)
    // MySQL misses a required column even in no rows, once it has checked the rights.
    .catch((error: unknown) => (dialect.blame(error) === 'row' ? undefined : Promise.reject(error)));
  if (key.length > 0) await database.query(`UPDATE ${table.quoted} SET ${column} = ${column} WHERE false`);
}
