import { pipeline } from 'node:stream';
import { CsvError, parse } from 'csv-parse';
import { parse as parseText } from 'csv-parse/sync';
import { cannotAppend } from '../failures.js';
import type { Content, Source } from './content.js';

/** How a CSV file is laid out. */
export type Layout = {
  readonly delimiter: string;
  readonly newline: string;
  readonly columns: readonly string[];
  /** The records above the header: a title, empty rows. */
  readonly headerAt: number;
  /** All records, the header and those above it included. */
  readonly records: number;
};

const DELIMITERS = [',', ';', '\t', '|'];
const NOT_UTF8 = 'it is not UTF-8 (a spreadsheet saves that as "CSV UTF-8")';
const SAMPLE_RECORDS = 50;
const LENIENT = { relax_column_count: true, relax_quotes: true, record_delimiter: ['\r\n', '\n', '\r'] };

/** The records of a file, each with its text as it stands there, less the line end and the file's BOM. */
export async function* recordsOf(
  content: Source,
  delimiter: string,
): AsyncGenerator<{ cells: string[]; line: string }> {
  const records = pipeline(decode(content), parse({ ...LENIENT, delimiter, raw: true }), () => {});
  try {
    for await (const { record, raw } of records as AsyncIterable<{ record: string[]; raw: string }>)
      yield { cells: record, line: /[\r\n]/.test(raw.slice(-1)) ? raw.slice(0, -1) : raw };
  } catch (error) {
    if (error instanceof CsvError) throw cannotAppend(content.name, `it is not valid CSV (${error.message})`, error);
    if ((error as NodeJS.ErrnoException).code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    throw cannotAppend(content.name, NOT_UTF8, error);
  }
}

async function* decode(content: Source): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  for await (const chunk of content.chunks()) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

/**
 * Finds the separator and the header of a file that anyone may have saved. It has no columns if it has no text, and
 * the `preferred` separator if it shows none.
 */
export async function layoutOf(content: Content, head: string, preferred: string): Promise<Layout> {
  if (head.slice(0, 4).includes('\0')) throw cannotAppend(content.name, NOT_UTF8);
  const text = head.replace(/^\uFEFF/, '');
  const { delimiter, headerAt } = bestTable(content.name, text, preferred);

  const { columns, records } = await measure(content, delimiter, headerAt);
  if (columns.some((name) => /^\s*https?:\/\//i.test(name)))
    throw cannotAppend(content.name, `it has no header: row ${headerAt + 1} holds a URL, not column names`);

  const newline = /\r\n?|\n/.exec(text.replaceAll(/"[^"]*"/g, ''))?.[0] ?? '\r\n';
  return { delimiter, newline, columns, headerAt, records };
}

/** Reads a whole file for its columns and the number of its records. */
export async function measure(
  content: Content,
  delimiter: string,
  headerAt: number,
): Promise<Pick<Layout, 'columns' | 'records'>> {
  let header: string[] = [];
  let width = 0;
  let records = 0;
  for await (const { cells } of recordsOf(content, delimiter)) {
    if (records === headerAt) header = cells;
    if (records++ >= headerAt && headerAt >= 0) width = Math.max(width, cells.length);
  }
  // Cells past the header's end have no name, and a new column must not claim them.
  return { columns: Array.from({ length: width }, (_, index) => header[index] ?? ''), records };
}

/** The start of a file, read with one separator. */
interface Table {
  readonly delimiter: string;
  readonly rows: readonly string[][];
  /** -1 if no row has text. */
  readonly headerAt: number;
}

/** The right separator gives many rows that are as wide as their header. */
function bestTable(name: string, text: string, preferred: string): Table {
  const declared = /^"?sep=(.)"?[\r\n]/i.exec(text)?.[1];
  if (declared !== undefined) return tableOf(text, declared, 1);
  const tables = [...new Set([preferred, ...DELIMITERS])].map((delimiter) => tableOf(text, delimiter, 0));
  const best = tables.reduce((a, b) => (scoreOf(b) > scoreOf(a) ? b : a));

  // One column whose values hold a separator looks like a table under a title.
  const byPreferred = tables[0]!;
  if (best === byPreferred || scoreOf(byPreferred) > 0 || best.rows[byPreferred.headerAt]?.length !== 1) return best;
  if (best.rows[best.headerAt]![1]!.startsWith(' ')) return byPreferred;
  const doubt = `row ${byPreferred.headerAt + 1} may be the header of a single column, or a title above columns`;
  throw cannotAppend(name, `${doubt} that are separated by ${JSON.stringify(best.delimiter)}`);
}

function scoreOf({ rows, headerAt }: Table): number {
  const width = rows[headerAt]?.length ?? 0;
  return width > 1 ? rows.filter((cells) => cells.length === width).length + 1 / (headerAt + 1) - 1 / width : 0;
}

function tableOf(text: string, delimiter: string, skip: number): Table {
  const rows = parseText(text, { ...LENIENT, delimiter, to: SAMPLE_RECORDS, skip_records_with_error: true });
  const hasText = (cell: string): boolean => cell.trim() !== '';
  const filled = rows.map((cells) => cells.filter(hasText).length);
  const reach = rows.map((cells) => cells.findLastIndex(hasText) + 1);
  const most = Math.max(...filled);

  // A title fills only the first few cells of its row, or ends before every row of the table does.
  const isHeader = (cells: string[], index: number): boolean => {
    if (index < skip || filled[index] === 0) return false;
    if (filled[index]! * 2 <= most) return reach[index]! >= Math.max(...reach);
    const below = reach.filter((_, other) => other > index && filled[other]! * 2 > most);
    return below.length < 2 || below.some((end) => end <= cells.length);
  };
  return { delimiter, rows, headerAt: rows.findIndex(isHeader) };
}
