import { stringify } from 'csv-stringify/sync';

/** A spreadsheet skips white space before a formula, and East Asian ones take the full-width signs too. */
const FORMULA = /^(?:[\t\r]|[\s\0]*[=+\-@＝＋－＠])/;
const NEGATIVE_NUMBER_OR_DASH = /^-(?:[\d.][\d.,]*(?:e[+-]?\d+)?%?)?$/i;

/** The text of a cell for a JSON value. */
export function cellOf(value: unknown): string {
  if (typeof value !== 'string') return value === null ? '' : JSON.stringify(value);
  return FORMULA.test(value) && !NEGATIVE_NUMBER_OR_DASH.test(value) ? `'${value}` : value;
}

/** Lines of CSV, each with `width` cells. */
export function linesOf(records: readonly string[][], width: number, delimiter: string, newline: string): string {
  const full = records.map((cells) => Array.from({ length: width }, (_, index) => cells[index] ?? ''));
  return stringify(full, {
    delimiter,
    record_delimiter: newline,
    // Any of these may be what the reader's locale splits on.
    quoted_match: /[,;|\t\r\n]/,
    // A lone empty cell would be an empty line, which readers skip.
    ...(width === 1 && { quoted_empty: true }),
  });
}
