/** Enough for the blank lines that a server's templates leave before a page. */
export const SNIFF_BYTES = 4096;

/**
 * Whether some bytes begin as a web page does: what a server sends in a file's place to refuse it, or to ask for a login.
 * Such a page may open with any tag or a comment. An SVG does too, and a PDF may follow a script's warning and still open.
 */
export function isWebPage(bytes: Buffer): boolean {
  const start = bytes.toString('utf8', 0, SNIFF_BYTES).trimStart();
  const firstTag = /<(?:!doctype\s+)?([a-z]+)/i.exec(start)?.[1];
  return /^<[a-z!?]/i.test(start) && firstTag !== 'svg' && !start.includes('%PDF-');
}
