import { describeKind } from './json.js';

/** Deeper than this, a value is most likely circular, and the slow way finds out. */
const PLAIN_DEPTH = 12;

/**
 * An item as JSON text. Dates become ISO text, sets become arrays and maps become objects. For what JSON would lose in
 * silence (NaN, a function, a promise, a BigInt, a cycle) it throws a TypeError that names the field.
 *
 * @example
 * toJson({ tags: new Set(['a']), at: new Date(0) }); // '{"tags":["a"],"at":"1970-01-01T00:00:00.000Z"}'
 */
export function toJson(item: unknown): string {
  return JSON.stringify(isPlain(item, PLAIN_DEPTH) ? item : simplified(item, '', [])) ?? 'null';
}

function isPlain(value: unknown, depth: number): boolean {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null || value === undefined) return true;
  if (typeof value !== 'object') return Number.isFinite(value);
  if (depth === 0 || (!Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype)) return false;
  for (const part of Array.isArray(value) ? value : Object.values(value)) if (!isPlain(part, depth - 1)) return false;
  return true;
}

function simplified(value: unknown, path: string, parents: readonly unknown[]): unknown {
  const refuse = (what: string): never => {
    throw new TypeError(`${path === '' ? 'the item' : `the field "${path}"`} is ${what}, which JSON cannot hold`);
  };
  if (typeof value !== 'object' || value === null) return isPlain(value, 0) ? value : refuse(describeKind(value));
  if (parents.includes(value)) return refuse('circular');
  if (value instanceof Date && Number.isNaN(value.getTime())) return refuse('an invalid date');
  if (value instanceof Uint8Array) return Buffer.from(value).toString('base64');

  const within = [...parents, value];
  if ('toJSON' in value && typeof value.toJSON === 'function') return simplified(value.toJSON(), path, within);
  if (Array.isArray(value) || value instanceof Set)
    return [...value].map((part, index) => simplified(part, `${path}[${index}]`, within));
  const isRecord = Object.prototype.toString.call(value) === '[object Object]';
  if (!isRecord && !(value instanceof Map)) return refuse(describeKind(value));
  const entries = value instanceof Map ? [...(value as Map<unknown, unknown>)] : Object.entries(value);
  return Object.fromEntries(
    entries.map(([key, part]) => [
      String(key),
      simplified(part, path === '' ? String(key) : `${path}.${String(key)}`, within),
    ]),
  );
}
