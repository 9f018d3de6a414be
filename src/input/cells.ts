import { createRequire } from 'node:module';
import type * as CsvParse from 'csv-parse/sync';
import type { Lines } from './lines.js';

const MAX_LINES_IN_A_ROW = 1000;

let csv: typeof CsvParse | undefined;

/** The trimmed cells of one CSV row, or `undefined` if its quotes make no sense. */
export function cellsOf(row: string, delimiter: string): string[] | undefined {
  if (!row.includes('"')) return row.split(delimiter).map((cell) => cell.trim());
  csv ??= createRequire(import.meta.url)('csv-parse/sync') as typeof CsvParse;
  try {
    return csv.parse(row, { delimiter, relax_quotes: true, trim: true })[0]?.map((cell) => cell.trim());
  } catch {
    return undefined;
  }
}

/**
 * Takes the next row, which has several lines if a quoted cell does. Rows are cut here, and not by the CSV parser,
 * because to a parser a quote that is never closed holds the whole rest of the file; here it spoils its own line.
 */
export async function takeRow(lines: Lines, delimiter: string): Promise<string[] | undefined> {
  const texts: string[] = [];
  let state: QuoteState = 'closed';
  do {
    const line = await lines.peek(texts.length);
    if (line === undefined) break;
    state = quotesAfter(line.text, delimiter, state === 'open');
    texts.push(line.text);
  } while (state === 'open' && texts.length < MAX_LINES_IN_A_ROW);
  lines.skip(state === 'closed' ? texts.length : 1);
  return cellsOf(state === 'closed' ? texts.join('\n') : texts[0]!, delimiter);
}

type QuoteState = 'open' | 'closed' | 'broken';

function quotesAfter(text: string, delimiter: string, startsOpen: boolean): QuoteState {
  let open = startsOpen;
  for (let at = text.indexOf('"'); at >= 0; at = text.indexOf('"', at + 1)) {
    if (!open) open = isCellEdge(text, at, -1, delimiter);
    else if (text[at + 1] === '"') at++;
    else if (isCellEdge(text, at, 1, delimiter)) open = false;
    else return 'broken';
  }
  return open ? 'open' : 'closed';
}

function isCellEdge(text: string, quote: number, step: 1 | -1, delimiter: string): boolean {
  let at = quote + step;
  while (text[at] === ' ') at += step;
  return text[at] === undefined || text[at] === delimiter;
}
