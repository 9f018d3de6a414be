import { is } from '../../src/index.js';

export const COLUMN_TYPES = [
  'text',
  'integer',
  'number',
  'boolean',
  'timestamp',
  'json',
  'text[]',
  'integer[]',
  'number[]',
  'boolean[]',
] as const;

/** What a column of a table holds. */
export type ColumnType = (typeof COLUMN_TYPES)[number];

/** The fields to write, in order: their names, or each name with its type. A type of `undefined` is left to the data. */
export type ColumnList = readonly string[] | Readonly<Record<string, ColumnType | undefined>>;

/** The option of every sink that writes a table. */
export interface ColumnOptions {
  /** By default all fields, with the types that the spider's schema or their values show. */
  columns?: ColumnList | undefined;
}

export const columnChecks = {
  columns: {
    wanted: `a list of field names, or an object that gives each a type (${COLUMN_TYPES.join(', ')})`,
    accepts(value: unknown): boolean {
      if (typeof value !== 'object' || value === null || Object.keys(value).length === 0) return false;
      const entry = Array.isArray(value) ? is.string : is.oneOf(undefined, ...COLUMN_TYPES);
      return is.listOf(entry).accepts(Object.values(value));
    },
  },
};

export function declaredIn(columns: ColumnList): Map<string, ColumnType | undefined> {
  if (Array.isArray(columns)) return new Map(columns.map((name: string) => [name, undefined]));
  return new Map(Object.entries(columns as Exclude<ColumnList, readonly string[]>));
}
