import { usageError } from '../model/errors.js';
import { suggest } from '../model/options.js';
import { cellsOf } from './cells.js';
import type { Line, Lines } from './lines.js';

const DELIMITERS = ['\t', ',', ';', '|'];
const MAX_LINES_ABOVE_DATA = 50;
/** Names for the URL column, the surest first. */
const URL_NAMES = [/^(?:start[ _-]?)?urls?$/i, /^(?:links?|href|uri|web ?site|网址|網址|链接|鏈接|連結)$/i];

export interface Header {
  readonly line: number;
  readonly delimiter: string;
  readonly names: readonly string[];
  /** The index of the URL column. */
  readonly column: number;
}

interface SplitLine extends Line {
  readonly delimiter: string;
  readonly cells: readonly string[];
  readonly filled: number;
}

/** A separator and a last cell, unlike those of `/Paris,_Texas`, `/a,b.html`, `/a,b/c`, `;id=1` and `/@1.5,2.5`. */
const LAST_CELL = /(?:(?<!\d)[,;|]|[,;|](?!-?\d))(?!_|%20)[^,;|/?&=]*(?<!\.[a-z]{3,4})$/;

const isUrl = (cell: string): boolean => /^https?:\/\//i.test(cell);

/** Looks at the first lines, taking none, for the row that names the columns. A plain list of URLs has none. */
export async function findHeader(lines: Lines, file: string, wanted: string | undefined): Promise<Header | undefined> {
  const seen: SplitLine[] = [];
  let named: Header | undefined;
  let isList = false;
  for (let ahead = 0; ahead < MAX_LINES_ABOVE_DATA && !isList; ahead++) {
    const next = await lines.peek(ahead);
    if (next === undefined) break;
    if (next.text.includes('\0')) throw usageError(`${file} is not UTF-8 text. Save it as "CSV UTF-8", or as .xlsx.`);
    const line = split(next);
    if (line.filled === 0) continue;
    const hasUrl = line.cells.some(isUrl);
    const column = hasUrl ? -1 : columnByName(line.cells, wanted);
    // One word alone, such as "Links", may be a title with the real header below it.
    if (column >= 0 && line.filled > 1) return headerAt(line, column);
    if (column >= 0) named = headerAt(line, column);
    isList = isUrl(line.cells[0]!) && (line.filled === 1 || !seen.some((above) => above.filled > 1));
    if (hasUrl || !/^\s*#(?![,;\t|])/.test(line.text)) seen.push(line);
  }
  const hasWiderHeader = seen.some((line) => line.filled > 1 && !line.cells.some(isUrl));
  if (named !== undefined && (isList || !hasWiderHeader)) return named;
  if (!isList || wanted !== undefined) return headerByContent(seen, file, wanted);
  if (!(await allEndInCells(lines))) return undefined;
  const advice = 'Add one, such as "url,name", or just "url" if each whole line is a URL';
  throw usageError(`${file}, line ${seen.at(-1)!.number}: there seem to be columns but no header. ${advice}.`);
}

/** One URL may hold a comma. When every one ends in a comma and a word, the file is a table. */
async function allEndInCells(lines: Lines): Promise<boolean> {
  let found = false;
  for (let ahead = 0; ahead < MAX_LINES_ABOVE_DATA; ahead++) {
    const text = (await lines.peek(ahead))?.text.trim();
    if (text === undefined) break;
    if (!isUrl(text)) continue;
    if (!LAST_CELL.test(text)) return false;
    found = true;
  }
  return found;
}

/** With no telling name, the URL column is the one that holds URLs, and the header is the row above them. */
function headerByContent(seen: readonly SplitLine[], file: string, wanted: string | undefined): Header | undefined {
  const first = seen.find((line) => line.filled > 1 && line.cells.some(isUrl) && !line.text.startsWith('#'));
  const above = seen.filter((line) => line.number < (first?.number ?? Infinity) && !line.cells.some(isUrl));
  const [header] = above.toSorted((a, b) => b.filled - a.filled);
  if (wanted !== undefined) {
    throw usageError(`${file} has no column "${wanted}".${suggest(wanted, header?.cells ?? [])}`);
  }
  if (first === undefined) return undefined;
  if (header === undefined || header.filled < 2) {
    throw usageError(`${file}, line ${first.number}: there are columns but no header. Add one, such as "name,url".`);
  }
  const rows = seen.filter((line) => line.number > header.number).map((line) => cellsOf(line.text, header.delimiter));
  const columns = header.cells.flatMap((_, index) => (rows.some((row) => isUrl(row?.[index] ?? '')) ? [index] : []));
  if (columns.length === 1) return headerAt(header, columns[0]!);
  throw usageError(`${file}, line ${header.number}: cannot tell which column to crawl. Name that column "url".`);
}

function columnByName(cells: readonly string[], wanted: string | undefined): number {
  if (wanted !== undefined) return cells.findIndex((cell) => cell.toLowerCase() === wanted.toLowerCase());
  return URL_NAMES.map((name) => cells.findIndex((cell) => name.test(cell))).find((index) => index >= 0) ?? -1;
}

/** Splits a line at the delimiter that gives the most cells. */
function split(line: Line): SplitLine {
  const ways = DELIMITERS.map((delimiter) => ({ delimiter, cells: cellsOf(line.text, delimiter) ?? [line.text] }));
  const best = ways.reduce((most, way) => (way.cells.length > most.cells.length ? way : most));
  return { ...line, ...best, filled: best.cells.filter(Boolean).length };
}

function headerAt({ number, delimiter, cells }: SplitLine, column: number): Header {
  const uses = new Map<string, number>();
  const names = cells.map((name) => {
    const use = (uses.get(name) ?? 0) + 1;
    uses.set(name, use);
    return use === 1 || name === '' ? name : `${name}_${use}`;
  });
  return { line: number, delimiter, names, column };
}
