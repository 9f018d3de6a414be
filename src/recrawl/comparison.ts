import { isDeepStrictEqual } from 'node:util';
import { isPlainObject } from '../model/json.js';
import { keyValues } from '../model/key.js';
import type { Item } from '../model/sink.js';
import { toJson } from '../model/to-json.js';
import { idOf } from '../url/fingerprint.js';
import { decodeItem, ID_DIGITS } from './history.js';

/** Says which items are the same thing, and how two forms of it differ. */
export class Comparison {
  readonly key: readonly string[];
  readonly #ignored: ReadonlySet<string>;

  constructor(key: readonly string[], ignore: readonly string[]) {
    this.key = key;
    this.#ignored = new Set([...ignore, '_change', '_previous']);
  }

  /** Throws a TypeError for an item without a key. */
  idOf(item: Item): string {
    return idOf(this.describeKey(item)).slice(0, ID_DIGITS);
  }

  describeKey(item: Item): string {
    const textOf = (value: unknown): string =>
      typeof value === 'object'
        ? JSON.stringify(JSON.parse(toJson(value)), inOrder)
        : JSON.stringify(`${value as string}`);
    return keyValues(item, this.key).map(textOf).join(', ');
  }

  /** The old values of the fields that differ, with `null` for one that is new. `undefined` if none does. */
  previous(oldText: string, newText: string): Item | undefined {
    if (oldText === newText) return undefined;
    const [old, fresh] = [oldText, newText].map((text) => this.#essence((JSON.parse(text) as [Item])[0], '') as Item);
    const valueIn = (item: Item, name: string): unknown => (Object.hasOwn(item, name) ? item[name] : undefined);
    const names = Object.keys({ ...old, ...fresh }).filter(
      (name) => !isDeepStrictEqual(valueIn(old!, name), valueIn(fresh!, name)),
    );
    if (names.length === 0) return undefined;
    const whole = decodeItem(oldText);
    return Object.fromEntries(names.map((name) => [name, valueIn(whole, name) ?? null]));
  }

  /** A value without the parts that are no change. `path` leads to it, and passes through lists. */
  #essence(value: unknown, path: string): unknown {
    if (Array.isArray(value)) return value.map((part) => this.#essence(part, path));
    if (!isPlainObject(value)) return value;
    const isMedia = 'checksum' in value && (value.status === 'downloaded' || value.status === 'uptodate');
    const kept = Object.entries(value).filter(
      ([name]) => !this.#ignored.has(path + name) && !(isMedia && name === 'status'),
    );
    return Object.fromEntries(kept.map(([name, part]) => [name, this.#essence(part, `${path}${name}.`)]));
  }
}

/** An item as a round gives it. */
export function changeOf(item: Item, change: 'added' | 'changed' | 'removed', previous?: Item): Item {
  const fields = 'toJSON' in item || item instanceof Map ? (JSON.parse(toJson(item)) as Item) : item;
  const { _previous, ...own } = fields;
  return { ...own, _change: change, ...(previous && { _previous: previous }) };
}

function inOrder(_name: string, value: unknown): unknown {
  return isPlainObject(value)
    ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}
