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
  }
  return copy;
}

function emptyLike(value: object, isItem: boolean): object | undefined {
  if (Array.isArray(value)) return [];
  if (value instanceof Set) return new Set();
  if (value instanceof Map) return new Map();
  const prototype = Object.getPrototypeOf(value) as object | null;
  const isPlain = prototype === null || prototype === Object.prototype;
  return isPlain || isAllFields(value, isItem) ? (Object.create(prototype) as object) : undefined;
}

/** Whether an instance is no more than its fields. A value with its own JSON form is taken for one whole. */
function isAllFields(value: object, isItem: boolean): boolean {
  if (Object.prototype.toString.call(value) !== '[object Object]' || (!isItem && 'toJSON' in value)) return false;
  // On a copy, any method that reads a private field would throw. Only a class's source shows that it has one:
  // as it was written, or as tsc, Babel and esbuild rewrite it for older engines.
  for (let type: unknown = value.constructor; typeof type === 'function'; type = Object.getPrototypeOf(type)) {
    if (/\w\.#|_(?:classP|_p)rivate/.test(String(type))) return false;
  }
  return true;
}
