import { namesOf } from './columns.js';
import { type Database, formatOf } from './database.js';
import { phraseOf, type Term, tokensOfTerm } from './query.js';

/** Up to this many matches, every one is scored. */
const EXACT_UP_TO = 10_000;
const SHORTLIST = 1000;
/**
 * Three BM25 scores, for the title, the labels and all the text, so that the repeats in one do not drown another. FTS5
 * discounts each by the length of the whole page, so a smaller weight is lost on a long one. The weights are in the
 * order of the columns.
 */
const SCORE = '-(bm25(words, 100, 0, 0, 0, 0) + bm25(words, 0, 30, 0, 0, 30)) / 2 - bm25(words, 100, 0, 2, 0.1, 0)';
const FORMAT_1_SCORE = '-bm25(words, 100, 1)';
/** A term may be missing from a hit if this many items have it, and this many times as many as have the rarest term. */
const [COMMON_FROM, COMMON_TIMES] = [20, 5];
const BEST_FIRST = 'ORDER BY score DESC, number';

export interface Ranked {
  readonly number: number;
  readonly score: number;
}

/** The items that have the terms, best first. */
export function rank(database: Database, terms: readonly Term[], limit: number): Iterable<Ranked> {
  const newest = (table: string, query: string, count: number): number[] => {
    const sql = `SELECT json_group_array(rowid) AS list FROM (SELECT rowid FROM ${table}(?) ORDER BY rowid DESC LIMIT ${count})`;
    return JSON.parse((database.prepare(sql).get(query) as { list: string }).list) as number[];
  };
  const phrases = terms.map((term) => phraseOf(tokensOfTerm(term)));
  const needed =
    phrases.length === 1
      ? terms
      : neededOf(
          terms,
          phrases.map((phrase) => newest('words', phrase, EXACT_UP_TO).length),
        );
  const required = needed.map((term) => phraseOf(tokensOfTerm(term))).join(' ');
  // What stands after AND only adds to the score: the other terms, all of them in a row, and labels that name them.
  const names = [terms.flat(), ...needed.filter((term) => term.length > 1 || needed.length === 1)]
    .flatMap(namesOf)
    .map((name) => phraseOf([name]));
  const extras = new Set([...phrases, phraseOf(terms.flatMap(tokensOfTerm)), ...names]);
  const match = `${required} AND (${[...extras].join(' OR ')})`;
  const scores = `SELECT rowid AS number, ${formatOf(database) === 1 ? FORMAT_1_SCORE : SCORE} AS score FROM words(?)`;

  const matches = limit > SHORTLIST ? [] : newest('words', required, EXACT_UP_TO + 1);
  if (matches.length <= EXACT_UP_TO)
    return database.prepare(`${scores} ${BEST_FIRST}`).iterate(match) as Iterable<Ranked>;

  // Scoring is most of a query's time. The best of very many matches have the words in their title or repeat them.
  const tokens = terms.flatMap(tokensOfTerm).map((token) => phraseOf([token]));
  const [all, any] = [tokens.join(' '), tokens.join(' OR ')];
  const queries = new Set([`title: (${all})`, all, `title: (${any})`, any]);
  const shortlist = [...queries]
    .flatMap((query) => newest('topics', query, SHORTLIST))
    .concat(matches.slice(0, SHORTLIST));
  // The plus sign makes it one pass over the matches; a look-up for each would count the words anew every time.
  const sql = `${scores} WHERE +rowid IN (SELECT value FROM json_each(?)) ${BEST_FIRST}`;
  return database.prepare(sql).iterate(match, JSON.stringify(shortlist)) as Iterable<Ranked>;
}

/** People add words such as "function" or "error" to the name that they look for, and the page may not use them. */
function neededOf(terms: readonly Term[], counts: readonly number[]): Term[] {
  const common = Math.max(COMMON_FROM, COMMON_TIMES * Math.min(...counts));
  return terms.filter((_, index) => counts[index]! < common);
}
