import { type Database, openDatabase, TOKENIZER } from './database.js';
import { phraseOf, type Term } from './query.js';
import { simplified } from './simplified.js';
import { isRun, LETTER } from './text.js';

/** A stretch of a snippet. The text is as it was crawled, so escape it for wherever it is shown. */
export interface SnippetPart {
  text: string;
  /** Whether it is one of the query's words. */
  match: boolean;
}

export interface Found {
  readonly start: number;
  readonly end: number;
  /** The query's piece that it matches. */
  readonly piece: string;
}

const LENGTH = 160;
const LEAD_IN = 40;
const MOST_FOUND = 300;

/** Finds a query's words in texts, in every form that the index takes for the same word. */
export class Highlighter {
  readonly #words: string[];
  readonly #runs: ReadonlySet<string>;
  readonly #candidates: RegExp;
  readonly #meanings = new Map<string, string | undefined>();
  readonly #stemmer: Database = openDatabase(':memory:');
  readonly #lookUp;

  constructor(terms: readonly Term[]) {
    const pieces = [...new Set(terms.flat())];
    this.#words = pieces.filter((piece) => !isRun(piece));
    this.#runs = new Set(pieces.filter(isRun).map(fold));
    // Stemming leaves a word's first two letters alone, so only words that start with them need a look.
    const starts = this.#words.map((word) => Array.from(fold(word)).slice(0, 2).join(''));
    const words = starts.map((start) => `${start}(?<!${LETTER}${start})${LETTER}*`);
    this.#candidates = new RegExp(
      [...[...this.#runs].toSorted((a, b) => b.length - a.length), ...words].join('|'),
      'gv',
    );

    this.#stemmer.exec(`CREATE VIRTUAL TABLE query USING fts5(word, ${TOKENIZER})`);
    const insert = this.#stemmer.prepare('INSERT INTO query VALUES (?)');
    for (const word of this.#words) insert.run(word);
    this.#lookUp = this.#stemmer.prepare('SELECT word FROM query(?)');
  }

  /** The passage of the body that has most of the words; the title, if only that has any. */
  snippet(title: string, body: string): SnippetPart[] {
    const inBody = this.find(body);
    const inTitle = inBody.length > 0 ? [] : this.find(title);
    return inTitle.length > 0 ? passage(title, inTitle) : passage(body, inBody);
  }

  close(): void {
    this.#stemmer.close();
  }

  /** The first of the query's words in a text, in order. */
  find(text: string, most = MOST_FOUND): Found[] {
    const found: Found[] = [];
    for (const { 0: candidate, index } of fold(text).matchAll(this.#candidates)) {
      const piece = this.#runs.has(candidate) ? candidate : this.#meaningOf(candidate);
      if (piece !== undefined && found.push({ start: index, end: index + candidate.length, piece }) === most) break;
    }
    return found;
  }

  #meaningOf(candidate: string): string | undefined {
    if (!this.#meanings.has(candidate))
      this.#meanings.set(candidate, (this.#lookUp.get(phraseOf([candidate])) as { word: string } | undefined)?.word);
    return this.#meanings.get(candidate);
  }
}

/** Lower case, simplified, without Latin accents or full-width forms, and every character in its place. */
function fold(text: string): string {
  const plain = text.replaceAll(/[\u00C0-\u024F\u1E00-\u1EFF\uFF10-\uFF9D]/g, (letter) => letter.normalize('NFKD')[0]!);
  return simplified(plain).toLowerCase();
}

function passage(text: string, found: readonly Found[]): SnippetPart[] {
  const near = (first: Found): Found[] =>
    found.filter(
      ({ start, end }) => start === first.start || (start > first.start && end <= first.start + LENGTH - LEAD_IN),
    );
  const worth = (group: Found[]): number => new Set(group.map(({ piece }) => piece)).size * LENGTH + group.length;
  const best = found.map(near).reduce((a, b) => (worth(b) > worth(a) ? b : a), []);

  const [first, last] = [best[0]?.start ?? 0, best.at(-1)?.end ?? 0];
  const from = first <= LEAD_IN ? 0 : cutBetween(text, first - LEAD_IN, first, 1);
  const to = from + LENGTH >= text.length ? text.length : cutBetween(text, Math.max(last, from + LENGTH), last, -1);

  const parts: SnippetPart[] = [];
  const add = (part: string, match: boolean): void => {
    if (part !== '') parts.push({ text: part.replaceAll(/\s+/g, ' '), match });
  };
  let at = from;
  let dots = from > 0 ? '…' : '';
  for (const { start, end } of found.filter((each) => each.start >= from && each.end <= to)) {
    add(dots + text.slice(at, start), false);
    add(text.slice(start, end), true);
    [at, dots] = [end, ''];
  }
  add(dots + text.slice(at, to) + (to < text.length ? '…' : ''), false);
  return parts;
}

/** Moves a cut towards `limit` until it is at a space, if one is near, and never leaves it inside a character. */
function cutBetween(text: string, cut: number, limit: number, step: 1 | -1): number {
  for (let at = cut; at !== limit && Math.abs(at - cut) < 16; at += step)
    if (/\s/.test(text[step === 1 ? at - 1 : at] ?? '')) return at;
  return /[\uDC00-\uDFFF]/.test(text[cut] ?? '') ? cut + step : cut;
}
