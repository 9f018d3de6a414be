import { words } from '../../document/tree/names.js';

// The symbols that names are read as. 1 to 26 are the letters.
const EDGE = 0;
const START = 27;
const END = 28;
const SYMBOLS = 32;
const SPACE = 0x20;
const HYPHEN = 0x2d;
const COLON = 0x3a;
const BRACKET = 0x5b;
const FIRST_LOWER = 0x61;

/**
 * Finds which of up to 31 lists have a phrase in a `class` or an `id`. It is an Aho-Corasick automaton over the page's
 * bytes, so a byte costs one lookup however many phrases there are.
 *
 * A name is read as words in lower case: `postBody-2` is `post_body`. In a phrase, `_` is the edge of a word, `^` and
 * `$` are the ends of the name, and `{a,b}` gives choices. A name with a `!phrase` does not count for that list.
 */
export class Phrases {
  readonly #next: Uint16Array;
  /** By state: the lists with a phrase that ends there, and those with such a `!phrase`. */
  readonly #found: Int32Array;
  readonly #barred: Int32Array;
  readonly #modifier: number;

  /** A name counts for nothing if it starts with one of `modifiers` and a hyphen, or has a `:` or `[`, as Tailwind's do. */
  constructor(lists: readonly string[], modifiers: string) {
    const phrases = [...lists, modifiers].map((list) => words(list).flatMap(expanded));
    const most = phrases.flat().reduce((sum, { length }) => sum + length + 1, 1);
    const next = (this.#next = new Uint16Array(most * SYMBOLS));
    this.#found = new Int32Array(most);
    this.#barred = new Int32Array(most);
    this.#modifier = 1 << lists.length;
    let states = 1;
    for (const [bit, list] of phrases.entries()) {
      for (const phrase of list) {
        let state = 0;
        for (const mark of phrase.replace('!', '').replace('^', '^_').replace('$', '_$'))
          state = next[state * SYMBOLS + symbolOf(mark)] ||= states++;
        (phrase.startsWith('!') ? this.#barred : this.#found)[state]! |= 1 << bit;
      }
    }
    this.#link(states);
  }

  /** One bit for each list with a phrase in one of the names between two offsets. */
  foundIn(bytes: Uint8Array, start: number, end: number): number {
    const next = this.#next;
    const found = this.#found;
    const barred = this.#barred;
    const opening = next[next[START]! * SYMBOLS + EDGE]!;
    let all = 0;
    for (let at = start; at < end; at++) {
      let state = opening;
      let bits = 0;
      let bars = 0;
      /** The letter before, or 0 at the start of a word. */
      let previous = 0;
      for (; at < end && bytes[at]! > SPACE; at++) {
        const byte = bytes[at]!;
        const letter = (byte | 0x20) - FIRST_LOWER + 1;
        const isLetter = letter >= 1 && letter <= 26;
        if (byte === COLON || byte === BRACKET || (byte === HYPHEN && found[state]! & this.#modifier)) bars = ~0;
        if (isLetter ? byte < FIRST_LOWER && previous >= FIRST_LOWER : previous !== 0) {
          state = next[state * SYMBOLS + EDGE]!;
          bits |= found[state]!;
          bars |= barred[state]!;
        }
        previous = isLetter ? byte : 0;
        if (!isLetter) continue;
        state = next[state * SYMBOLS + letter]!;
        bits |= found[state]!;
        bars |= barred[state]!;
      }
      if (previous !== 0) state = next[state * SYMBOLS + EDGE]!;
      const last = next[state * SYMBOLS + END]!;
      all |= (bits | found[state]! | found[last]!) & ~(bars | barred[state]! | barred[last]!);
    }
    return all & ~this.#modifier;
  }

  /** Where no phrase goes on, a state does as its fallback does: the longest end of its text that starts a phrase. */
  #link(states: number): void {
    const next = this.#next;
    const fallbacks = new Uint16Array(states);
    const queue = [0];
    for (const state of queue) {
      const fallback = fallbacks[state]!;
      this.#found[state]! |= this.#found[fallback]!;
      this.#barred[state]! |= this.#barred[fallback]!;
      for (let symbol = 0; symbol <= END; symbol++) {
        const child = next[state * SYMBOLS + symbol]!;
        const instead = state === 0 ? 0 : next[fallback * SYMBOLS + symbol]!;
        if (child === 0) next[state * SYMBOLS + symbol] = instead;
        else {
          fallbacks[child] = instead;
          queue.push(child);
        }
      }
    }
  }
}

function symbolOf(mark: string): number {
  return mark === '_' ? EDGE : mark === '^' ? START : mark === '$' ? END : mark.charCodeAt(0) - FIRST_LOWER + 1;
}

function expanded(phrase: string): string[] {
  const choices = /\{([^{}]*)\}/.exec(phrase);
  if (choices === null) return [phrase];
  return choices[1]!.split(',').flatMap((choice) => expanded(phrase.replace(choices[0], () => choice)));
}
