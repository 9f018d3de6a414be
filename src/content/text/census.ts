import type { Document } from '../../document/document.js';
import { NODE_CELLS, RAW_TEXT, SPANS, TEXT } from '../../document/tree/layout.js';
import { typeOf, typeSet } from '../../document/tree/names.js';

const A = typeOf('a');
const isLandmark = typeSet('article h1 main');
const isDrawn = typeSet('br hr img math');
const SPACE = 0x20;
const FIRST_LETTER = 0x41;

/**
 * Running totals over a page's bytes. They tell at once how much any element holds, so most menus and hidden parts are
 * passed over without making a string of them.
 */
export class Census {
  readonly #document: Document;
  readonly #letters: Int32Array;
  readonly #linked: Int32Array;
  readonly #landmarks: Int32Array;
  readonly #ink: Int32Array;

  constructor(document: Document) {
    const { cells, bytes, size } = (this.#document = document);
    const letters = (this.#letters = new Int32Array(size + 1));
    const linked = (this.#linked = new Int32Array(size + 1));
    const landmarks = (this.#landmarks = new Int32Array(size + 1));
    const ink = (this.#ink = new Int32Array(size + 1));
    for (let node = 0, linkEnd = 0; node < size; node++) {
      const type = document.type(node);
      let count = 0;
      let hasInk = type === RAW_TEXT || isDrawn(type);
      if (type === A) linkEnd = document.end(node);
      const spansEnd = type === TEXT ? cells[(node + 1) * NODE_CELLS + SPANS]! : 0;
      for (let span = cells[node * NODE_CELLS + SPANS]!; span < spansEnd; span += 2) {
        const end = cells[span + 1]!;
        let at = cells[span]!;
        while (at < end && bytes[at]! <= SPACE) at++;
        hasInk ||= at < end;
        // The sign bit counts a letter without a branch, which text would keep mispredicting.
        for (; at < end; at++) count += (FIRST_LETTER - 1 - bytes[at]!) >>> 31;
      }
      ink[node + 1] = ink[node]! + (hasInk ? 1 : 0);
      letters[node + 1] = letters[node]! + count;
      linked[node + 1] = linked[node]! + (node < linkEnd ? count : 0);
      landmarks[node + 1] = landmarks[node]! + (isLandmark(type) ? 1 : 0);
    }
  }

  /** Roughly, the bytes of an element's text that are no digit, space or punctuation. */
  letters(node: number): number {
    return this.#within(this.#letters, node);
  }

  /** How many of its letters are in links. */
  linked(node: number): number {
    return this.#within(this.#linked, node);
  }

  /** Whether it holds an `<h1>`, an `<article>` or the `<main>`. */
  hasLandmark(node: number): boolean {
    return this.#within(this.#landmarks, node) > 0;
  }

  /** Whether a text or an element shows nothing but white space. */
  isBlank(node: number): boolean {
    return this.#within(this.#ink, node) === 0;
  }

  #within(totals: Int32Array, node: number): number {
    return totals[this.#document.end(node)]! - totals[node]!;
  }
}
