import { isPlainObject } from '../model/json.js';

/**
 * A deep copy, so that one branch never sees another's changes. Unlike `structuredClone` it keeps the item's class
 * and takes functions; values whose state it cannot see, such as an ObjectId or an instance with private fields, are
 * shared.
 */
export function copyItem(value: unknown, copies = new Map<unknown, unknown>()): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  if (value instanceof Date) return new Date(value);
  if (value instanceof URL) return new URL(value);
  if (value instanceof Uint8Array) return Uint8Array.prototype.slice.call(value);
  const copy = emptyLike(value, copies.size === 0);
  if (copy === undefined) return value;
  copies.set(value, copy);
  if (value instanceof Set) for (const part of value) (copy as Set<unknown>).add(copyItem(part, copies));
  else if (value instanceof Map)
    for (const [key, part] of value) (copy as Map<unknown, unknown>).set(key, copyItem(part, copies));
  else {
    for (const [key, part] of Object.entries(value)) {
      Object.defineProperty(copy, key, {
        value: copyItem(part, copies),
        writable: true,
        enumerable: true,
        configurable: true,
      });
    }
    if (!Array.isArray(value) && !makeWorkAlike(copy, value)) return copies.set(value, value).get(value);
  }
  return copy;
}

function emptyLike(value: object, isItem: boolean): object | undefined {
  if (Array.isArray(value)) return [];
  if (value instanceof Set) return new Set();
  if (value instanceof Map) return new Map();
  // A value with its own JSON form is taken for one whole.
  const isWhole = Object.prototype.toString.call(value) !== '[object Object]' || (!isItem && 'toJSON' in value);
  return isWhole && !isPlainObject(value)
    ? undefined
    : (Object.create(Object.getPrototypeOf(value) as object) as object);
}

/**
 * No copy has the private fields of its original, and only using them shows that there are any. False if a getter or
 * `toJSON` does. Any other method that fails for want of them is run on the original instead.
 */
function makeWorkAlike(copy: object, original: object): boolean {
  for (let type = Object.getPrototypeOf(copy) as object | null; type && type !== Object.prototype;) {
    for (const [name, member] of Object.entries(Object.getOwnPropertyDescriptors(type))) {
      if (name === 'constructor' || Object.hasOwn(copy, name)) continue;
      const method = member.value as unknown;
      // oxlint-disable-next-line typescript/unbound-method
      const reader = name === 'toJSON' ? method : member.get;
      if (
        typeof reader === 'function' &&
        attempt(reader, copy) === undefined &&
        attempt(reader, original) !== undefined
      )
        return false;
      if (typeof method === 'function')
        Object.defineProperty(copy, name, { ...member, value: withFallback(method, original) });
    }
    type = Object.getPrototypeOf(type) as object | null;
  }
  return true;
}

function attempt(method: Function, target: object): unknown {
  try {
    return Reflect.apply(method, target, []);
  } catch {
    return undefined;
  }
}

function withFallback(method: Function, original: object): (...args: unknown[]) => unknown {
  return function (this: object, ...args) {
    try {
      return Reflect.apply(method, this, args);
    } catch (error) {
      if (!(error instanceof TypeError && /private|instance of class/i.test(error.message))) throw error;
      return Reflect.apply(method, original, args);
    }
  };
}
