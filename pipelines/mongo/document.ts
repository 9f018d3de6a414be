import { BSON, type Document } from 'mongodb';
import { fieldsOf } from '../failures.js';

/** MongoDB's 16 MiB, less room for the command around the document. */
export const MAX_BYTES = 16 * 1024 * 1024 - 1024;
const MAX_DEPTH = 100;

/** An item as MongoDB takes it, and no fewer bytes than it will have. */
export interface Sized {
  document: Document;
  bytes: number;
}

/**
 * Copies an item for the driver, which would store a URL or a Set as `{}` and fail a whole batch for one bad value.
 * Throws a TypeError that names the field that cannot be stored.
 */
export function toDocument(item: unknown, id: string): Sized {
  const copier = new Copier();
  const document = fieldsOf(copier.copy(item));
  document['_id'] ??= id;
  let bytes = copier.bytes + id.length * 3 + 16;
  if (bytes > MAX_BYTES) bytes = BSON.calculateObjectSize(document);
  if (bytes > MAX_BYTES) throw new RangeError(`it has ${bytes} bytes, and a MongoDB document holds at most 16 MiB`);
  return { document, bytes };
}

class Copier {
  bytes = 0;
  readonly #parents: object[] = [];
  readonly #path: (string | number)[] = [];

  copy(value: unknown): unknown {
    this.bytes += 24;
    if (typeof value === 'string') this.bytes += value.length * 3;
    else if (typeof value === 'object' && value !== null) return this.#copyObject(value);
    else if (typeof value === 'function' || typeof value === 'symbol') throw this.#refusal(`is a ${typeof value}`);
    else if (typeof value === 'bigint' && BigInt.asIntN(64, value) !== value)
      throw this.#refusal('needs more than 64 bits');
    return value ?? null;
  }

  #copyObject(value: object): unknown {
    if (value instanceof Date) {
      if (Number.isNaN(value.getTime())) throw this.#refusal('is an invalid date');
      return value;
    }
    if (value instanceof Uint8Array || value instanceof RegExp || '_bsontype' in value) return this.#asItIs(value);
    if (this.#parents.includes(value)) throw this.#refusal('is circular');
    if (this.#parents.length === MAX_DEPTH) throw this.#refusal(`is nested more than ${MAX_DEPTH} levels deep`);
    this.#parents.push(value);
    const copy = this.#copyParts(value);
    this.#parents.pop();
    return copy;
  }

  #copyParts(value: object): unknown {
    if (Array.isArray(value) || value instanceof Set)
      return [...(value as Iterable<unknown>)].map((part, index) => this.#copyAt(index, part));
    if ('toJSON' in value && typeof value.toJSON === 'function') return this.copy(value.toJSON());
    const kind = Object.prototype.toString.call(value);
    if (kind !== '[object Object]' && !(value instanceof Map))
      throw this.#refusal(`is of the type ${kind.slice('[object '.length, -1)}`);
    const fields = (value instanceof Map ? Object.fromEntries(value) : value) as Record<string, unknown>;
    const copy: Record<string, unknown> = {};
    for (const name of Object.keys(fields)) {
      if (fields[name] === undefined) continue;
      if (name.includes('\0')) throw this.#refusal('has a NUL character in the name of a field');
      this.bytes += name.length * 3;
      const part = this.#copyAt(name, fields[name]);
      if (name === '__proto__') Object.defineProperty(copy, name, { value: part, enumerable: true });
      else copy[name] = part;
    }
    return copy;
  }

  #copyAt(step: string | number, value: unknown): unknown {
    this.#path.push(step);
    const copy = this.copy(value);
    this.#path.pop();
    return copy;
  }

  /** Bytes, regular expressions and the driver's own types, or crawled JSON that only claims to be one. */
  #asItIs(value: object): object {
    try {
      this.bytes += value instanceof Uint8Array ? value.length : BSON.serialize({ value }).length;
      return value;
    } catch {
      throw this.#refusal('is not a value of this MongoDB driver, though it has a "_bsontype"');
    }
  }

  #refusal(fault: string): TypeError {
    const field = this.#path.slice(0, 8).join('.');
    return new TypeError(`${field === '' ? 'the item' : `its field "${field}"`} ${fault}, which MongoDB cannot store`);
  }
}
