import { isDeepStrictEqual } from 'node:util';
import type { Item } from '../../src/index.js';
import { type Database, formatOf } from './database.js';
import { aboutness } from './mentions.js';
import { cutIntoWords, type Term, termsOf } from './query.js';
import { rank } from './rank.js';
import { simplified } from './simplified.js';
import { Highlighter, type SnippetPart } from './snippet.js';
import { type Match, standingsOf } from './standing.js';
import { textOf, withoutLinks } from './text.js';

/** One result of `search()`. */
export interface Hit<T = Item> {
  /** The item's `url` field, else the page that it came from. */
  url: string | null;
  title: string | null;
  /** Higher is better. Comparable within one query only. */
  score: number;
  snippet: SnippetPart[];
  item: T;
}

type Candidate = Omit<Hit, 'snippet'> & Match;

/** This many of the best by BM25 are read and scored again. It is the same for any limit, and so is their order. */
const RESCORED = 50;

export function findHits(database: Database, query: string, limit: number): Hit[] {
  const terms = termsOf(query);
  if (terms.length === 0) return [];
  const hits = hitsFor(database, query, terms, limit);
  const words = hits.length === 0 ? cutIntoWords(terms) : terms;
  return isDeepStrictEqual(words, terms) ? hits : hitsFor(database, query, words, limit);
}

function hitsFor(database: Database, query: string, asked: readonly Term[], limit: number): Hit[] {
  const terms = formatOf(database) === 1 ? asked : asked.map((term) => term.map(simplified));
  const read = database.prepare('SELECT url, item FROM items WHERE number = ?');
  const highlighter = new Highlighter(terms);
  try {
    const found: Candidate[] = [];
    for (const { number, score } of rank(database, terms, limit)) {
      const row = read.get(number) as { url: string | null; item: string } | undefined;
      // A row that was deleted with SQL is still in the index.
      if (row === undefined) continue;
      const item = JSON.parse(row.item) as Item;
      const { title = null, marked } = textOf(item);
      const candidate = { url: row.url, title, score, marked, body: withoutLinks(marked), item };
      if (found.push(candidate) >= Math.max(limit, RESCORED)) break;
    }
    const best = found[0]?.score ?? 0;
    const rescored = found.slice(0, RESCORED);
    const sought = { pieces: terms.flat(), typed: query.trim().toLowerCase().replace(/\(\)$/, '') };
    const standings = standingsOf(rescored, sought.typed);
    for (const [index, each] of rescored.entries())
      each.score += best * (standings[index]! + aboutness(highlighter, sought, each.title ?? '', each.body));
    return found
      .toSorted((a, b) => b.score - a.score)
      .slice(0, limit)
      .map(({ url, title, score, body, item }) => ({
        url,
        title,
        score,
        snippet: highlighter.snippet(title ?? '', body),
        item,
      }));
  } finally {
    highlighter.close();
  }
}
