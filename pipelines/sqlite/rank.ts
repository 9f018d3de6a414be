import type { Database } from './database.js';
import { phraseOf, type Term, tokensOfTerm } from './query.js';

/** Up to this many matches, every one is scored. */
const EXACT_UP_TO = 10_000;
const SHORTLIST = 1000;
/** FTS5 discounts a title's words by the length of the whole page, so a smaller weight is lost on a long one. */
const TITLE_WEIGHT = 100;
const SCORES = `SELECT rowid AS number, -bm25(words, ${TITLE_WEIGHT}, 1) AS score FROM words(?)`;
const BEST_FIRST = 'ORDER BY score DESC, number';

export interface Ranked {
  readonly number: number;
  readonly score: number;
}

/** The items that have all terms, best first by BM25. */
export function rank(database: Database, terms: readonly Term[], limit: number): Iterable<Ranked> {
  const match = terms.map((term) => phraseOf(tokensOfTerm(term))).join(' ');
  const newest = (table: string, query: string, count: number): number[] => {
    const sql = `SELECT json_group_array(rowid) AS list FROM (SELECT rowid FROM ${table}(?) ORDER BY rowid DESC LIMIT ${count})`;
    return JSON.parse((database.prepare(sql).get(query) as { list: string }).list) as number[];
  };

  const matches = limit > SHORTLIST ? [] : newest('words', match, EXACT_UP_TO + 1);
  if (matches.length <= EXACT_UP_TO)
    return database.prepare(`${SCORES} ${BEST_FIRST}`).iterate(match) as Iterable<Ranked>;

  // Scoring is most of a query's time. The best of very many matches have the words in their title or repeat them.
  const tokens = terms.flatMap(tokensOfTerm).map((token) => phraseOf([token]));
  const [all, any] = [tokens.join(' '), tokens.join(' OR ')];
  const queries = new Set([`title: (${all})`, all, `title: (${any})`, any]);
  const shortlist = [...queries]
    .flatMap((query) => newest('topics', query, SHORTLIST))
    .concat(matches.slice(0, SHORTLIST));
  // The plus sign makes it one pass over the matches; a look-up for each would count the words anew every time.
  const sql = `${SCORES} WHERE +rowid IN (SELECT value FROM json_each(?)) ${BEST_FIRST}`;
  return database.prepare(sql).iterate(match, JSON.stringify(shortlist)) as Iterable<Ranked>;
}
