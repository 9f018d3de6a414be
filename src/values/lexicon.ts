import { plainCharacters } from './characters.js';

/** Scripts whose words touch each other. */
export const UNSPACED =
  /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}\p{sc=Tibt}]/u;

/** Lower case without accents, and of the same length, so that a match in it is at the same place in the text. */
export function fold(text: string): string {
  return text.replaceAll(/[A-Z\u00c0-\u058f\u1e00-\u1fff]/g, (character) =>
    character === 'ı' ? 'i' : character === 'ς' ? 'σ' : character.normalize('NFD')[0]!.toLowerCase()[0]!,
  );
}

/**
 * Words and phrases with their meanings, found whatever their case, accents and full stops. A `#` in a phrase stands
 * for a whole number.
 */
export class Lexicon<Meaning> {
  readonly #meanings = new Map<string, Set<Meaning>>();
  readonly #spellings = new Set<string>();
  #pattern: RegExp | undefined;

  add(phrase: string, meaning: Meaning): void {
    const spelling = fold(plainCharacters(phrase)).replace(/[. ]+$/, '');
    if (!/\p{L}/u.test(spelling)) return;
    this.#spellings.add(spelling);
    const key = keyOf(spelling);
    this.#meanings.set(key, (this.#meanings.get(key) ?? new Set<Meaning>()).add(meaning));
  }

  meaningsOf(phrase: string): Meaning[] {
    const key = keyOf(phrase);
    return [...(this.#meanings.get(key) ?? this.#meanings.get(key.replace(/\d+/, '#')) ?? [])];
  }

  /** Whether some phrase has this in it. */
  hasPart(folded: string): boolean {
    return [...this.#spellings].some((spelling) => spelling.includes(folded));
  }

  /** A regex for any of the phrases in folded text, with no groups. The longest is tried first. */
  get source(): string {
    const spellings = [...this.#spellings].sort((a, b) => b.length - a.length);
    return `(?:${spellings.map(patternOf).join('|') || '(?!)'})`;
  }

  /** Replaces each phrase in `text` with what `rewrite` gives for it. */
  replaceIn(text: string, rewrite: (found: Found) => string): string {
    return replaceFolded(text, (this.#pattern ??= new RegExp(this.source, 'gu')), rewrite);
  }
}

/** A match in folded text: what it was in the text itself, and what stands around it. */
export interface Found {
  readonly text: string;
  readonly before: string;
  readonly after: string;
  readonly groups: Readonly<Record<string, string | undefined>>;
}

/** Matches a global regex against the folded text, and replaces the matches in the text itself. */
export function replaceFolded(text: string, pattern: RegExp, rewrite: (found: Found) => string): string {
  const folded = fold(text);
  let [result, copied] = ['', 0];
  for (let match; (match = pattern.exec(folded)) !== null;) {
    const [start, end] = [match.index, pattern.lastIndex];
    const around = { before: text.slice(0, start), after: text.slice(end), groups: match.groups ?? {} };
    result += text.slice(copied, start) + rewrite({ text: text.slice(start, end), ...around });
    copied = end;
  }
  return result + text.slice(copied);
}

/** What the spellings of one phrase have in common. */
export function keyOf(phrase: string): string {
  return fold(phrase).replaceAll(/[. ]|(?<!\d)0(?=\d)/g, '');
}

function patternOf(spelling: string): string {
  const [first, last] = [neighbourOf(spelling[0]!), neighbourOf(spelling.at(-1)!)];
  const body = spelling
    .replaceAll(/[\\^$*+?()[\]{}|/]/g, String.raw`\$&`)
    .replaceAll(/\. ?| /g, (mark) => (mark === ' ' ? ' ?' : String.raw`\.? ?`))
    .replaceAll(/\d+|#/g, (number) => (number === '#' ? String.raw`(?<![\d.,])\d{1,6}` : `0?${number}`));
  return `${first && `(?<!${first})`}${body}${last && `(?!${last})`}\\.?`;
}

/** What would make a character at the edge of a phrase part of a longer word. Ranges compile faster than `\p{L}`. */
function neighbourOf(edge: string): string {
  if (/[\d#]/.test(edge)) return String.raw`\d`;
  if (UNSPACED.test(edge) || !/[\p{L}\p{M}]/u.test(edge)) return '';
  return /\p{sc=Latin}/u.test(edge)
    ? String.raw`[a-z\xdf-\u02af]`
    : String.raw`[\u0370-\u0963\u0971-\u1fff\u2d30-\u2d6f]`;
}

/** The value, if there is just one. */
export function only<Value>(values: readonly Value[]): Value | undefined {
  return values.length === 1 ? values[0] : undefined;
}
