import { usageError } from './errors.js';
import { describeKind } from './json.js';
import { lazyLoader } from './lazy.js';

const levenshtein = lazyLoader(import.meta.url)<typeof import('fastest-levenshtein')>('fastest-levenshtein');

/** What one option accepts: `wanted` completes the sentence "… must be …". */
export interface Check {
  wanted: string;
  accepts(value: unknown): boolean;
}

/** A check for every key of `T`. */
export type Checks<T> = { readonly [Key in keyof T]-?: Check };

const check = (wanted: string, accepts: (value: unknown) => boolean): Check => ({ wanted, accepts });

/**
 * The checks that {@link checkOptions} takes.
 *
 * @example
 * const checks = { method: is.oneOf('POST', 'PUT'), fields: is.listOf(is.string) };
 */
export const is = {
  anything: check('anything', () => true),
  boolean: check('true or false', (value) => typeof value === 'boolean'),
  string: check('a string that is not empty', (value) => typeof value === 'string' && value !== ''),
  function: check('a function', (value) => typeof value === 'function'),
  object: check('an object', (value) => typeof value === 'object' && value !== null && !Array.isArray(value)),
  number: (min = -Infinity): Check =>
    check(
      min === -Infinity ? 'a number' : `a number from ${min}`,
      (value) => typeof value === 'number' && value >= min,
    ),
  integer: (min: number): Check =>
    check(
      `a whole number from ${min}`,
      (value) => (Number.isInteger(value) || value === Infinity) && Number(value) >= min,
    ),
  oneOf: (...choices: readonly unknown[]): Check => check(choices.join(' or '), (value) => choices.includes(value)),
  instanceOf: (type: abstract new (...args: never[]) => unknown): Check =>
    check(`a ${type.name}`, (value) => value instanceof type),
  listOf: (part: Check): Check =>
    check(
      `a list, each entry ${part.wanted}`,
      (value) => Array.isArray(value) && value.every((entry) => part.accepts(entry)),
    ),
  either: (...parts: readonly Check[]): Check =>
    check(parts.map((part) => part.wanted).join(', or '), (value) => parts.some((part) => part.accepts(value))),
  oneOrMany: (part: Check): Check =>
    check(`${part.wanted}, or a list of them`, (value) => [value].flat().every((entry) => part.accepts(entry))),
};

/**
 * Throws a usage error for an unknown key, naming the nearest known one, and for a value of the wrong kind.
 * A value of `undefined` counts as not given.
 *
 * @example
 * checkOptions('webhook()', options, { url: is.string, retries: is.integer(0) });
 */
export function checkOptions<T extends object>(owner: string, options: T, checks: Checks<T>): void {
  if (!is.object.accepts(options)) throw usageError(`${owner} takes an object, not ${describeKind(options)}.`);
  const known: Readonly<Record<string, Check>> = checks;
  for (const key of Object.keys(options)) {
    const rule = Object.hasOwn(known, key) ? known[key] : undefined;
    if (rule === undefined) throw usageError(`${owner} has no option "${key}".${suggest(key, Object.keys(known))}`);
    const value: unknown = options[key as keyof T];
    if (value === undefined || rule.accepts(value)) continue;
    const shown = typeof value === 'string' ? JSON.stringify(value) : describeKind(value);
    throw usageError(`${owner}: "${key}" must be ${rule.wanted}, not ${shown}.`);
  }
}

/** A sentence that offers the choice nearest to `word`, with a leading space; empty if none is near. */
export function suggest(word: string, choices: readonly string[]): string {
  const typed = word.toLowerCase();
  const near = choices
    .map((choice) => ({ choice, edits: levenshtein().distance(typed, choice.toLowerCase()) }))
    .filter(({ choice, edits }) => edits <= Math.max(2, word.length / 3) || choice.toLowerCase().startsWith(typed))
    .toSorted((a, b) => a.edits - b.edits);
  return near[0] === undefined ? '' : ` Did you mean "${near[0].choice}"?`;
}
