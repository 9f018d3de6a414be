// Header values are held as latin1: each character is one byte, of whatever charset the server used.

export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

/** Takes off trailing spaces and tabs. `trim` would also take the byte A0, which ends many UTF-8 characters. */
export function trimBlanks(text: string): string {
  let end = text.length;
  while (text[end - 1] === ' ' || text[end - 1] === '\t') end--;
  return text.slice(0, end);
}

/** The text before the first `=` and the text after it, without their blanks. With no `=`, the name is empty. */
export function splitPair(pair: string): [name: string, value: string] {
  const trim = (text: string): string => trimBlanks(text).replace(/^[ \t]+/, '');
  const equals = pair.indexOf('=');
  return [trim(pair.slice(0, Math.max(0, equals))), trim(pair.slice(equals + 1))];
}

/** Milliseconds since 1970, or NaN. One of the three forms of an HTTP date names no zone, and means GMT all the same. */
export function parseHttpDate(text = ''): number {
  if (!text.includes(':')) return Number.NaN;
  return Date.parse(/:\d\d \d{4}$/.test(text) ? `${text} GMT` : text);
}
