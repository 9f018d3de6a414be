import type { Value } from '../columns/values.js';

/** What a column of a table is to us. The server alone judges the values of an `other` one. */
export type Kind = 'text' | 'integer' | 'number' | 'boolean' | 'timestamp' | 'json' | 'other';

export interface TableColumn {
  readonly name: string;
  readonly kind: Kind;
  /** In the server's words. */
  readonly type: string;
  readonly comment: string;
  readonly hasDefault: boolean;
}

/** A table as the server describes it, without the columns that it computes itself. */
export interface Description {
  readonly comment: string;
  readonly columns: readonly TableColumn[];
  /** The columns of each unique index. */
  readonly unique: readonly (readonly string[])[];
}

export interface Insert {
  readonly columns: readonly TableColumn[];
  readonly rows: readonly (readonly Value[])[];
  /** The columns by which a row replaces another. With none, it is only added. */
  readonly key: readonly TableColumn[];
}

export interface NewColumn {
  readonly name: string;
  readonly kind: Exclude<Kind, 'other'>;
}

/** A connection, and the SQL in which the servers differ. `table` is always quoted already. */
export interface Database {
  query(sql: string): Promise<Record<string, unknown>[]>;
  /** Text as an SQL literal. */
  literal(this: void, text: string): string;
  describe(table: string): Promise<Description | undefined>;
  /** Makes a table of one column of text, its primary key, unless there is one. */
  createTable(table: string, column: string, comment: string): Promise<void>;
  setComment(table: string, comment: string): Promise<void>;
  addColumns(table: string, columns: readonly NewColumn[], comment: string): Promise<void>;
  /** Turns a column of integers into one of floating-point numbers. */
  allowFractions(table: string, column: TableColumn): Promise<void>;
  insert(table: string, insert: Insert): Promise<void>;
  /** Runs `change` while no other crawl changes a table. */
  exclusively<T>(change: () => Promise<T>): Promise<T>;
  close(): Promise<void>;
}

/** One of the two kinds of SQL server. */
export interface Dialect {
  readonly maxColumns: number;
  connect(uri: string): Promise<Database>;
  quote(this: void, name: string): string;
  /** Whether a column or a table can have this name, whole. */
  allowsName(name: string): boolean;
  /** The same for names that the server takes for one. */
  foldName(name: string): string;
  /** Whom an error blames: one of the rows, the user's rights, or a server that may come back. */
  blame(error: unknown): 'row' | 'rights' | 'outage' | undefined;
}

/** A row among those that were to be stored cannot be. */
export class RowFault extends Error {}

export const MERGED_KEYS =
  'a unique index takes it for a row with another key, as one that ignores case or accents does';

export async function inTransaction<T>(database: Pick<Database, 'query'>, work: () => Promise<T>): Promise<T> {
  await database.query('BEGIN');
  try {
    const result = await work();
    await database.query('COMMIT');
    return result;
  } catch (error) {
    // A connection that is lost has rolled back by itself.
    await database.query('ROLLBACK').catch(() => {});
    throw error;
  }
}
