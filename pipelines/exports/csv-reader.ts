import { pipeline } from 'node:stream';
import { CsvError, parse } from 'csv-parse';
import { parse as parseText } from 'csv-parse/sync';
import { cannotAppend } from '../failures.js';
import type { Content } from './content.js';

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
const SAMPLE_RECORDS = 50;
const LENIENT = { relax_column_count: true, relax_quotes: true, record_delimiter: ['\r\n', '\n', '\r'] };

/** The records of a file, each with its text as it stands there, less the line end and the file's BOM. */
export async function* recordsOf(
  content: Content,
  delimiter: string,
): AsyncGenerator<{ cells: string[]; line: string }> {
  const records = pipeline(decode(content), parse({ ...LENIENT, delimiter, raw: true }), () => {});
  try {
    for await (const { record, raw } of records as AsyncIterable<{ record: string[]; raw: string }>)
      yield { cells: record, line: /[\r\n]/.test(raw.slice(-1)) ? raw.slice(0, -1) : raw };
  } catch (error) {
    if (error instanceof CsvError) throw cannotAppend(content.name, `it is not valid CSV (${error.message})`, error);
    if ((error as NodeJS.ErrnoException).code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    throw cannotAppend(content.name, 'it is not UTF-8 (a spreadsheet saves that as "CSV UTF-8")', error);
  }
}

async function* decode(content: Content): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  for await (const chunk of content.chunks()) yield decoder.decode(chunk, { stream: true });
  yield decoder.decode();
}

/** Finds the separator and the header of a file that anyone may have saved. It has no columns if it has no text. */
export async function layoutOf(content: Content, head: string): Promise<Layout> {
  if (head.includes('\0'))
    throw cannotAppend(content.name, 'it is not UTF-8 (a spreadsheet saves that as "CSV UTF-8")');
  const text = head.replace(/^\uFEFF/, '');
  const declared = /^"?sep=(.)"?[\r\n]/i.exec(text)?.[1];
  const tables = (declared === undefined ? DELIMITERS : [declared]).map((each) =>
    tableOf(text, each, declared ? 1 : 0),
  );
  const { delimiter, headerAt } = tables.reduce((best, table) => (table.score > best.score ? table : best));

  let header: string[] = [];
  let width = 0;
  let records = 0;
  for await (const { cells } of recordsOf(content, delimiter)) {
    if (records === headerAt) header = cells;
    if (records++ >= headerAt && headerAt >= 0) width = Math.max(width, cells.length);
  }
  if (header.some((name) => /^\s*https?:\/\//i.test(name)))
    throw cannotAppend(content.name, `it has no header: row ${headerAt + 1} holds a URL, not column names`);

  // Cells past the header's end have no name, and a new column must not claim them.
  const columns = Array.from({ length: width }, (_, index) => header[index] ?? '');
  const newline = /\r\n?|\n/.exec(text.replaceAll(/"[^"]*"/g, ''))?.[0] ?? '\r\n';
  return { delimiter, newline, columns, headerAt, records };
}

/** Reads the start of a file with one separator. The right one gives many rows that are as wide as their header. */
function tableOf(
  text: string,
  delimiter: string,
  skip: number,
): { delimiter: string; headerAt: number; score: number } {
  const rows = parseText(text, { ...LENIENT, delimiter, to: SAMPLE_RECORDS, skip_records_with_error: true });
  const filled = rows.map((cells, index) => (index < skip ? 0 : cells.filter((cell) => cell.trim() !== '').length));
  const most = Math.max(...filled);
  // A title fills few of the cells in its row, or has fewer cells than any row of the table.
  const isTitle = (index: number): boolean => {
    const below = rows.filter((_, other) => other > index && filled[other]! * 2 > most);
    return filled[index]! * 2 <= most || (below.length > 1 && below.every((row) => row.length > rows[index]!.length));
  };
  const headerAt = rows.findIndex((_, index) => !isTitle(index));
  const width = rows[headerAt]?.length ?? 0;
  const alike = rows.filter((cells) => cells.length === width).length;
  return { delimiter, headerAt, score: width > 1 ? alike + 1 / (headerAt + 1) - 1 / width : 0 };
}
