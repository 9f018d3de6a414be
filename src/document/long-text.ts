// V8 keeps a string that is built by `+=` or by a replace as a tree of its parts, at about 32 bytes for each. On a page
// of tens of megabytes that alone fills the heap, so long texts are moved out of the heap as they grow.

const PIECE_LENGTH = 1 << 18;

/** Joins any number of strings in bounded heap. */
export class LongText {
  #tail = '';
  #done: Buffer[] | undefined;

  add(text: string): void {
    this.#tail += text;
    if (this.#tail.length < PIECE_LENGTH) return;
    (this.#done ??= []).push(Buffer.from(this.#tail));
    this.#tail = '';
  }

  toString(): string {
    return this.#done === undefined ? this.#tail : Buffer.concat([...this.#done, Buffer.from(this.#tail)]).toString();
  }
}

/** `change(text)`, for a change that gives the same when the text is cut ahead of a match of the global regex `cut`. */
export function changeInPieces(text: string, cut: RegExp, change: (piece: string) => string): string {
  if (text.length <= PIECE_LENGTH) return change(text);
  const result = new LongText();
  for (let start = 0; start < text.length;) {
    cut.lastIndex = start + PIECE_LENGTH;
    const end = cut.exec(text)?.index ?? text.length;
    result.add(change(text.slice(start, end)));
    start = end;
  }
  return result.toString();
}

/** HTML and XML both read CR LF, and a lone CR, as LF. */
export function withPlainLineBreaks(text: string): string {
  return text.includes('\r') ? changeInPieces(text, /\r/g, (piece) => piece.replaceAll(/\r\n?/g, '\n')) : text;
}
