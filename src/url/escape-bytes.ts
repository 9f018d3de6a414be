/** Percent-encodes the bytes of a latin1 string that are not ASCII, whatever charset they are in. */
export function escapeBytes(text: string): string {
  return text.replaceAll(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
}
