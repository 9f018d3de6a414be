// Items cross threads as structured clones, which drop an object's class without a word.
import { describeKind } from '../model/json.js';
import { asBuffer } from '../model/response.js';

/** Deeper than this a value is circular, which a clone can hold. */
const MAX_DEPTH = 64;
const COPIED_WHOLE = new Set<unknown>([Date.prototype, RegExp.prototype, Uint8Array.prototype, Buffer.prototype]);
const CONTAINERS = new Set<unknown>([Object.prototype, null, Array.prototype, Map.prototype, Set.prototype]);

/** Throws for an item that would not arrive as it is. Otherwise says whether any holds bytes. */
export function checkCanCross(items: readonly object[]): boolean {
  let hasBuffers = false;
  const parents: unknown[] = [];

  function check(value: unknown, field: string): void {
    if (typeof value === 'function' || typeof value === 'symbol') throw cannotCross(value, field);
    if (typeof value !== 'object' || value === null || parents.length > MAX_DEPTH || parents.includes(value)) return;
    const prototype: unknown = Object.getPrototypeOf(value);
    hasBuffers ||= value instanceof Uint8Array;
    if (COPIED_WHOLE.has(prototype)) return;
    if (!CONTAINERS.has(prototype)) throw cannotCross(value, field);
    parents.push(value);
    if (Symbol.iterator in value) for (const part of value as Iterable<unknown>) check(part, field);
    else for (const key in value) check((value as Record<string, unknown>)[key], field || key);
    parents.pop();
  }

  for (const item of items) check(item, '');
  return hasBuffers;
}

/** Makes Buffers again of the bytes in an item that has crossed. */
export function restoreBuffers(value: object, seen = new Set<object>()): void {
  seen.add(value);
  for (const [key, part] of Object.entries(value) as [string, unknown][]) {
    if (part instanceof Uint8Array) Reflect.set(value, key, asBuffer(part));
    else if (typeof part === 'object' && part !== null && !seen.has(part)) restoreBuffers(part, seen);
  }
}

function cannotCross(value: unknown, field: string): TypeError {
  return new TypeError(
    `${field === '' ? 'an item is' : `the field "${field}" holds`} ${describeKind(value)}, which cannot leave its thread. ` +
      'With parallel, give plain objects, lists, text, numbers, dates and bytes, and make other values in an item stage.',
  );
}
