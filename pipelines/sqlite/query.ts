import { isRun, pairsOf, piecesOf, STOP_WORDS } from './text.js';

/** A page that answers a question seldom has these words of it. */
const QUESTION_WORDS: ReadonlySet<string> = new Set(
  '如何 怎么 怎么样 怎么办 怎样 什么 为什么 为何 哪些 哪里 请问 是 的 吗 呢 怎麼 怎麼樣 怎麼辦 怎樣 什麼 為什麼 為何 哪裡 請問 嗎'.split(
    ' ',
  ),
);

/** Pieces that must follow each other, as those of `os.path` do; or one run of unspaced script. */
export type Term = readonly string[];

/** The terms that an item must all have. Only letters and digits count, so no query has syntax. */
export function termsOf(query: string): Term[] {
  const terms: string[][] = [];
  for (const chunk of query.split(/\s+/)) {
    let phrase: string[] = [];
    for (const piece of piecesOf(chunk)) {
      if (isRun(piece)) {
        terms.push([piece]);
        phrase = [];
      } else if (phrase.push(piece) === 1) terms.push(phrase);
    }
  }
  const distinct = [...new Map(terms.map((term) => [term.join(' '), term])).values()];
  const telling = distinct.filter((term) => !STOP_WORDS.has(term.join(' ')));
  // One or two such words may be the point, as in "for loop". More make a sentence, and only cost time.
  return telling.length > 0 && distinct.length - telling.length > 2 ? telling : distinct;
}

/** The terms read as a Chinese question: each long run cut into words, less those that only make it a question. */
export function cutIntoWords(terms: readonly Term[]): Term[] {
  const all = terms.flatMap((term) => {
    const run = term[0]!;
    if (!isRun(run) || run.length < 4) return [term];
    const words = Array.from(new Intl.Segmenter('zh', { granularity: 'word' }).segment(run), ({ segment }) => segment);
    return words.some((word) => word.length > 1) ? words.map((word) => [word]) : [term];
  });
  const telling = all.filter((term) => !QUESTION_WORDS.has(term[0]!));
  return telling.length > 0 ? telling : all;
}

export function tokensOfTerm(term: Term): string[] {
  return term.flatMap((piece) => (isRun(piece) ? pairsOf(piece) : piece));
}

/** An FTS5 string. Tokens hold no quote, so nothing in them can end it. */
export function phraseOf(tokens: readonly string[]): string {
  return `"${tokens.join(' ')}"`;
}
