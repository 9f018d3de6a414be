/** A value that survives `JSON.stringify` and `JSON.parse` unchanged. */
export type Json = string | number | boolean | null | readonly Json[] | { readonly [key: string]: Json | undefined };

/** Whether `value` is an object literal, and not an array or an instance of a class. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** Copies `value`, or throws a TypeError that names the first part that JSON would lose or change. */
export function copyJson(value: unknown, path: string, parents: readonly unknown[] = []): Json {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number' && Number.isFinite(value)) return value;
  if (parents.includes(value)) throw new TypeError(`${path} refers to itself`);
  const within = [...parents, value];
  if (Array.isArray(value)) return value.map((part, index) => copyJson(part ?? null, `${path}[${index}]`, within));
  if (!isPlainObject(value)) throw new TypeError(`${path} is ${describeKind(value)}, which JSON cannot hold`);
  const present = Object.entries(value).filter(([, part]) => part !== undefined);
  return Object.fromEntries(present.map(([key, part]) => [key, copyJson(part, `${path}.${key}`, within)]));
}

/** Names the kind of a value for a message, without showing its content: "a Date", "a string", "NaN". */
export function describeKind(value: unknown): string {
  if (value === null || value === undefined || typeof value === 'number') return String(value);
  const kind = typeof value === 'object' ? (value.constructor?.name ?? 'object') : typeof value;
  return `${/^[aeiou]/i.test(kind) ? 'an' : 'a'} ${kind}`;
}
