import { COLUMN_TYPES, type ColumnType } from './options.js';
import { textOf, type Value } from './values.js';

/**
 * What the values so far say of a column: `null` if there were none, `[]` if all were empty lists, and `bigint` for
 * integers that a floating-point number would round.
 */
export type Guess = ColumnType | 'bigint' | '[]' | null;

/** Without an offset, a time names no instant. */
const INSTANT = /^\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)$/;
/** No leading zeros, and few enough digits for a number to keep them all. */
const DECIMAL = /^-?(?=[\d.]{1,16}$)(?:0|[1-9]\d{0,14})(?:\.\d+)?$/;

export function typeOf(value: Value): Guess {
  if (typeof value === 'string') return 'text';
  if (typeof value === 'number') return Number.isSafeInteger(value) ? 'integer' : 'number';
  if (typeof value === 'boolean') return 'boolean';
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? 'integer' : 'bigint';
  if (value === null) return null;
  if (value instanceof Date) return 'timestamp';
  if (!Array.isArray(value)) return 'json';
  let type: Guess = null;
  for (const part of value as Value[]) {
    if (typeof part === 'object' && part !== null) return 'json';
    type = widen(type, typeOf(part), 'json');
  }
  return listOf(type);
}

/** The narrowest type that holds the values of both. Scalars that have nothing in common become `mixed`. */
export function widen(a: Guess, b: Guess, mixed: Guess = 'text'): Guess {
  if (a === b || b === null) return a;
  if (a === null) return b;
  if (isList(a) && isList(b)) return listOf(widen(elementOf(a), elementOf(b), 'json'));
  if (isList(a) || isList(b) || a === 'json' || b === 'json') return 'json';
  const other = a === 'integer' ? b : b === 'integer' ? a : undefined;
  return other === 'number' || other === 'bigint' ? other : mixed;
}

/** The type to give a column of which `guess` is all that is known. */
export function settle(guess: Guess): ColumnType {
  return guess === null ? 'text' : guess === '[]' ? 'text[]' : guess === 'bigint' ? 'integer' : guess;
}

/** `value` as a column of this type holds it, or `undefined` if it does not fit without loss. */
export function convert(value: Value, type: ColumnType): Value | undefined {
  if (value === null || type === 'json') return value;
  if (type === 'text') return textOf(value);
  if (type === 'boolean') return typeof value === 'boolean' ? value : undefined;
  if (type === 'timestamp') {
    const date = typeof value === 'string' && INSTANT.test(value) ? new Date(value) : value;
    return date instanceof Date && !Number.isNaN(date.getTime()) ? date : undefined;
  }
  if (type === 'integer' || type === 'number') {
    const number = typeof value === 'string' && DECIMAL.test(value) ? Number(value) : value;
    const found = typeOf(number);
    if (type === 'integer') return found === 'integer' || found === 'bigint' ? number : undefined;
    return found === 'integer' || found === 'number' ? Number(number) : undefined;
  }
  if (!Array.isArray(value)) return undefined;
  const parts = (value as Value[]).map((part) => convert(part, settle(elementOf(type))));
  return parts.includes(undefined) ? undefined : parts;
}

/** Says why a row is refused. It leaves the value out, so that all such rows have one message. */
export function misfit(field: string, value: Value, type: string): string {
  return `its field "${field}" is of the type ${settle(typeOf(value))}, which does not fit its column (${type})`;
}

export const isList = (type: Guess): boolean => type?.endsWith('[]') === true;

export const elementOf = (list: Guess): Guess => (list!.slice(0, -2) || null) as Guess;

export function listOf(element: Guess): Guess {
  return element === null ? '[]' : (COLUMN_TYPES.find((type) => type === `${element}[]`) ?? 'json');
}
