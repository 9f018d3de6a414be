import { describeKind } from './json.js';
import type { State } from './state.js';
import { toJson } from './to-json.js';

/** Where a state's values are, as JSON text. */
export interface Texts {
  get(key: string): string | undefined;
  set(key: string, text: string): unknown;
  delete(key: string): unknown;
  keys(): Iterable<string>;
}

/** It is frozen, so that `state.count = 1`, which no job would save, throws. */
export function stateOver(texts: Texts): State {
  return Object.freeze({
    get<Value>(key: string) {
      const text = texts.get(checked(key));
      return text === undefined ? undefined : (JSON.parse(text) as Value);
    },
    has: (key) => texts.get(checked(key)) !== undefined,
    set(key, value) {
      if (value === undefined) texts.delete(checked(key));
      else texts.set(checked(key), toJson({ value }).slice('{"value":'.length, -1));
    },
    delete: (key) => void texts.delete(checked(key)),
    keys: (prefix = '') => [...texts.keys()].filter((key) => key.startsWith(prefix)).toSorted(),
  } satisfies State);
}

function checked(key: unknown): string {
  if (typeof key !== 'string') throw new TypeError(`A key of the state must be a string, not ${describeKind(key)}.`);
  return key;
}
