import { textOf, type Value } from '../columns/values.js';

/** A spreadsheet skips white space before a formula, and East Asian ones take the full-width signs too. */
const FORMULA = /^(?:[\t\r]|[\s\0]*[=+\-@＝＋－＠])/;
const NEGATIVE_NUMBER_OR_DASH = /^-(?:[\d.][\d.,]*(?:e[+-]?\d+)?%?)?$/i;
/** Any of the separators may be what the reader's locale splits on. */
const NEEDS_QUOTES = /[",;|\t\r\n]/;

/** The text of a cell. */
export function cellOf(value: Value, escapeFormulas: boolean): string {
  if (typeof value !== 'string') return value === null ? '' : textOf(value);
  return escapeFormulas && FORMULA.test(value) && !NEGATIVE_NUMBER_OR_DASH.test(value) ? `'${value}` : value;
}

/** A line of CSV without its end. `cells` may have holes. */
export function lineOf(cells: readonly string[], delimiter: string): string {
  const needsQuotes = (cell: string): boolean => NEEDS_QUOTES.test(cell) || cell.includes(delimiter);
  return cells.map((cell) => (needsQuotes(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(delimiter);
}
