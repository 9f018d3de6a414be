import { toJson } from '../../src/index.js';
import { fieldsOf } from '../failures.js';

/** A field's value as a table sees it: a date, a 64-bit integer, or what JSON holds. */
export type Value = string | number | boolean | bigint | Date | object | null;

/** An item's fields, in order. */
export type Fields = [name: string, value: Value][];

/** The fields of an item. Throws a TypeError that names the field that no table can hold. */
export function valuesOf(item: unknown): Fields {
  const isPlain = typeof item === 'object' && item !== null && !('toJSON' in item) && isRecord(item);
  const record = fieldsOf(isPlain ? item : JSON.parse(toJson(item)));
  const fields: Fields = [];
  for (const name of Object.keys(record)) {
    const value = record[name];
    if (value !== undefined) fields.push([name, isScalar(value) ? value : throughJson(name, value)]);
  }
  return fields;
}

function isRecord(item: object): boolean {
  return Object.prototype.toString.call(item) === '[object Object]';
}

function isScalar(value: unknown): value is Value {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return true;
  if (typeof value === 'bigint') return BigInt.asIntN(64, value) === value;
  return Number.isFinite(value instanceof Date ? value.getTime() : value);
}

function throughJson(name: string, value: unknown): Value {
  if (Array.isArray(value) && value.every((part) => typeof part === 'string')) return value;
  return (JSON.parse(toJson({ [name]: value })) as Record<string, Value>)[name]!;
}

/** A value as text: a date in ISO 8601, and a list or an object as JSON. */
export function textOf(value: NonNullable<Value>): string {
  if (value instanceof Date) return value.toISOString();
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

/** A value as JSON text. */
export function jsonOf(value: Value): string {
  return typeof value === 'bigint' ? String(value) : JSON.stringify(value);
}
