import { PageError } from '../model/errors.js';

/** The deepest nesting of embedded data. Sinks and the user's code walk it by recursion. */
export const MAX_DEPTH = 256;
/** The most characters of a script that is read, and of the data that microdata or a table expands to. */
export const MAX_LENGTH = 32_000_000;

export function tooDeep(what: string): PageError {
  return new PageError('too-deep', `${what} is nested more than ${MAX_DEPTH} levels deep`);
}

export function tooLarge(what: string, limit = MAX_LENGTH, unit = 'characters'): PageError {
  return new PageError('too-complex', `${what} has more than ${limit.toLocaleString('en')} ${unit}`);
}
