import { HEADING } from './columns.js';
import type { Found, Highlighter } from './snippet.js';

/** Of each item, this many characters are read, and this many of the query's words. */
const [MOST_READ, MOST_FOUND] = [200_000, 2000];
const LONGEST_HEADING = 200;
/**
 * What each adds, as a share of the best BM25 score. Mentions and code count by their logarithm. They were chosen on
 * the manuals of Python, Django and SQLite, with the queries of bench/search-quality.mjs.
 */
const WEIGHTS = { mentions: 0.05, code: 0.15, title: 0.3, heading: 0.2, asTyped: 0.25 };

/** A query's words, and its text in lower case. */
interface Sought {
  readonly pieces: readonly string[];
  readonly typed: string;
}

interface Mention {
  readonly start: number;
  readonly end: number;
}

/**
 * How much an item is about the query, by what the index cannot tell. BM25 stops counting after a few mentions, favours
 * short pages, takes `row` in `max_row_size` for the word, and cannot tell `--create` from `created`.
 */
export function aboutness(highlighter: Highlighter, { pieces, typed }: Sought, title: string, body: string): number {
  const name = `# ${title.slice(0, LONGEST_HEADING)}`;
  const text = body.slice(0, MOST_READ).replaceAll('\\', '');
  const found = highlighter.find(text, MOST_FOUND);
  const mentions = wholeMentions(text, found, pieces);
  const inName = wholeMentions(name, highlighter.find(name), pieces);
  const inCode = mentions.filter(({ start, end }) => text[start - 1] === '`' && text[end] === '`');
  const lead = typed.search(/[\p{L}\p{N}]/u);
  const isAsTyped = ({ start }: Found): boolean =>
    text.slice(start - lead, start - lead + typed.length).toLowerCase() === typed &&
    !/\w/.test(text.charAt(start - lead - 1) + text.charAt(start - lead + typed.length));
  return (
    WEIGHTS.asTyped * Number(found.some(isAsTyped)) +
    WEIGHTS.mentions * Math.log1p(mentions.length) +
    WEIGHTS.code * Math.log1p(inCode.length) +
    WEIGHTS.title * Math.max(0, ...inName.map((mention) => shareOfHeading(name, mention))) +
    WEIGHTS.heading * Math.max(0, ...mentions.map((mention) => shareOfHeading(text, mention)))
  );
}

/** Where all the pieces stand in a row, and are no part of a longer name. */
function wholeMentions(text: string, found: readonly Found[], pieces: readonly string[]): Mention[] {
  return found.flatMap(({ start }, first) => {
    let end = start;
    for (const [index, piece] of pieces.entries()) {
      const next = found[first + index];
      if (next?.piece !== piece || next.start - end > 3 || /[\p{L}\p{N}\n]/u.test(text.slice(end, next.start)))
        return [];
      end = next.end;
    }
    return text[start - 1] === '_' || text[end] === '_' ? [] : { start, end };
  });
}

/** How much of a heading a mention is, its number apart; 0 in any other line. */
function shareOfHeading(text: string, { start, end }: Mention): number {
  const before = text.slice(Math.max(0, start - LONGEST_HEADING), start);
  const line = before.slice(before.lastIndexOf('\n') + 1) + text.slice(start, end + LONGEST_HEADING).split('\n', 1)[0]!;
  return HEADING.test(line) ? Math.min(1, (end - start) / line.replace(HEADING, '').replaceAll('`', '').length) : 0;
}
