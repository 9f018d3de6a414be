import { hash } from 'node:crypto';
import { CrawlError, type Key, toJson } from '../src/index.js';

export { type Key, keyCheck, keyValues } from '../src/index.js';

export function fieldsOfKey(key: Key | undefined): string[] {
  return [...new Set([key ?? []].flat())];
}

/** An id for a key's values, of one length however long they are. Values that a column holds alike have the same. */
export function hashOfKey(values: readonly unknown[]): string {
  return hash('sha256', JSON.stringify(values.map(spellingOf)), 'base64url');
}

function spellingOf(value: unknown): string {
  if (typeof value === 'boolean') return String(Number(value));
  if (typeof value !== 'object') return String(value as string);
  // A server may give an object's fields back in another order.
  const names = new Set<string>();
  const plain: unknown = JSON.parse(toJson(value), (name, part: unknown) => (names.add(name), part));
  return typeof plain === 'string' ? plain : JSON.stringify(plain, [...names].toSorted());
}

/** A server may apply a batch's writes in any order, or refuse a repeat, so of rows with one id only the last is sent. */
export function lastOfEach<T extends { readonly id: string }>(entries: readonly T[]): T[] {
  return [...new Map(entries.map((entry) => [entry.id, entry])).values()];
}

export function repeatedKey(name: string, fields: readonly string[], cause: unknown): CrawlError {
  const problem = `cannot use ${fields.join(', ')} as the key of ${name}: rows that are there already share a value`;
  return new CrawlError('output-invalid', `${problem}. Remove the repeats, or choose another key or output.`, {
    cause,
  });
}
