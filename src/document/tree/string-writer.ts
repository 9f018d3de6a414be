import type { Draft } from './draft.js';
import type { TreeData } from './layout.js';

/** Fills a draft from a parser that gives strings, by writing them out as the bytes that the spans point into. */
export class StringWriter {
  readonly #draft: Draft;
  #bytes: Buffer;
  #length = 0;
  /** The latest text node, while nothing has been written after it. */
  #open = { node: -1, parent: -1, before: 0 };

  constructor(draft: Draft, expectedBytes: number) {
    this.#draft = draft;
    this.#bytes = Buffer.allocUnsafeSlow(expectedBytes + 64);
  }

  /** A node with no parent yet, which has one span for each of `parts`. */
  create(type: number, parts: readonly string[]): number {
    const from = this.addSpans(parts);
    return this.#draft.create(type, from, this.#draft.spansEnd);
  }

  /** Returns the cell at which the new spans start. */
  addSpans(parts: readonly string[]): number {
    const from = this.#draft.spansEnd;
    for (const part of parts) this.#draft.addSpan(this.#length, this.#write(part));
    this.endText();
    return from;
  }

  /** Parsers give text word by word; words that follow each other share one node. */
  insertText(type: number, text: string, parent: number, before = 0): void {
    const draft = this.#draft;
    if (this.#open.node >= 0 && this.#open.parent === parent && this.#open.before === before) {
      draft.spans[draft.spansEnd - 1] = this.#write(text);
      return;
    }
    const node = this.create(type, [text]);
    draft.insert(parent, node, before);
    this.#open = { node, parent, before };
  }

  /** To be called when nodes move: the next text may no longer stand beside the last. */
  endText(): void {
    this.#open.node = -1;
  }

  finish(kind: TreeData['kind']): TreeData {
    return this.#draft.finish({ kind, bytes: new Uint8Array(this.#bytes.subarray(0, this.#length)), isSource: false });
  }

  /** Returns where the text ends. */
  #write(text: string): number {
    const needed = this.#length + text.length * 3;
    if (needed > this.#bytes.length) {
      const larger = Buffer.allocUnsafeSlow(Math.max(needed, this.#bytes.length * 2));
      this.#bytes.copy(larger, 0, 0, this.#length);
      this.#bytes = larger;
    }
    return (this.#length += this.#bytes.write(text, this.#length));
  }
}
