// Header values are held as latin1: each character is one byte, of whatever charset the server used.

export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

/** Takes off trailing spaces and tabs. `trim` would also take the byte A0, which ends many UTF-8 characters. */
export function trimBlanks(text: string): string {
  let end = text.length;
  while (text[end - 1] === ' ' || text[end - 1] === '\t') end--;
  return text.slice(0, end);
}

/** Percent-encodes the bytes of a latin1 string that are not ASCII, whatever charset they are in. */
export function escapeBytes(text: string): string {
  return text.replaceAll(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
}
