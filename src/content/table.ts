import { selectCss } from '../document/css/select.js';
import type { Document } from '../document/document.js';
import { readableText } from '../document/readable-text.js';
import type { Selected } from '../document/selector.js';
import { checkOptions, is } from '../model/options.js';
import { MAX_LENGTH, tooLarge } from './limits.js';
import { gridOf, widthOf } from './table-grid.js';

/** The options of `page.table()`. */
export interface TableOptions {
  /** How many rows the header has, if the markup does not show it. With 0, the columns are numbered. */
  headerRows?: number | undefined;
}

interface Cell {
  readonly node: number;
  readonly text: string;
}

/** A cell stands in each place that it spans. */
interface Row {
  readonly cells: (Cell | undefined)[];
  readonly isInHead: boolean;
}

/** A few spans can ask for any number of cells. */
const MAX_CELLS = 2_000_000;

/** The rows of the table that is selected, or of the first one inside it, as objects by header. */
export function tableOf(match: Selected | undefined, options: TableOptions): Record<string, string>[] {
  checkOptions('table()', options, { headerRows: is.integer(0) });
  const table = match && selectCss(match.document, match.node, 'table')[0]?.node;
  if (match === undefined || table === undefined) return [];
  const { document } = match;
  const rows = rowsOf(document, table).filter(({ cells }) => cells.some((cell) => cell?.text));
  const width = widthOf(rows);
  if (width * rows.length > MAX_CELLS) throw tooLarge('the table', MAX_CELLS, 'cells');

  const start = Math.max(
    0,
    rows.findIndex((row) => !isTitle(row)),
  );
  const headerRows = options.headerRows ?? countHeaderRows(document, rows.slice(start));
  // With no header under it, what looked like a title is a row.
  const end = headerRows === 0 ? 0 : start + headerRows;
  const header = rows.slice(start, end);
  const names = namesOf(header, width);

  const textOf = ({ cells }: Row): string[] => names.map((_, column) => cells[column]?.text ?? '');
  const headerLines = new Set(header.map((row) => textOf(row).join('\n')));
  const body = rows.slice(end).map(textOf);
  return body
    .filter((texts) => !headerLines.has(texts.join('\n')))
    .map((texts) => Object.fromEntries(texts.map((text, column) => [names[column]!, text])));
}

function rowsOf(document: Document, table: number): Row[] {
  const grid = gridOf(document, table, MAX_CELLS);
  if (grid === undefined) throw tooLarge('the table', MAX_CELLS, 'cells');
  const read = new Map<number, Cell>();
  let length = 0;
  function cellAt(node: number): Cell {
    const cell = read.get(node) ?? { node, text: readableText(document, node) };
    read.set(node, cell);
    if ((length += cell.text.length) > MAX_LENGTH) throw tooLarge('the table');
    return cell;
  }
  return grid.map(({ cells, isInHead }) => ({ cells: cells.map((node) => cellAt(node!)), isInHead }));
}

function countHeaderRows(document: Document, rows: readonly Row[]): number {
  const filled = ({ cells }: Row): Cell[] => cells.filter((cell): cell is Cell => Boolean(cell?.text));
  const isMarked = rows[0]?.isInHead
    ? (row: Row): boolean => row.isInHead
    : (row: Row): boolean => filled(row).every(({ node }) => document.name(node) === 'th');
  const marked = rows.findIndex((row, index) => !isMarked(row) || (index > 0 && !row.isInHead && isTitle(row)));
  if (marked !== 0) return marked > 0 ? marked : rows[0]?.isInHead ? rows.length : 1;

  // A header of plain cells is bold, or is words above a column of numbers.
  const [first, ...others] = rows as [Row, ...Row[]];
  const isBold = ({ node, text }: Cell): boolean =>
    selectCss(document, node, 'th, b, strong').some((bold) => readableText(document, bold.node) === text);
  const holdsNumbers = (_: unknown, column: number): boolean =>
    others.every(({ cells }) => /^[^\p{L}\d]*\d\P{L}*$/u.test(cells[column]?.text ?? ''));
  const isWords = filled(first).every(({ node, text }) => !/\d/.test(text) && document.name(node) === 'td');
  return others.length > 0 && (filled(first).every(isBold) || (isWords && first.cells.some(holdsNumbers))) ? 1 : 0;
}

/** One cell across the table, which heads the rows under it. */
function isTitle({ cells }: Row): boolean {
  return cells.length > 1 && cells.every((cell) => cell === cells[0]);
}

/** A column's header cells, joined. A second `Price` is `Price_2`, and a third column with no name is `column_3`. */
function namesOf(header: readonly Row[], width: number): string[] {
  const names = new Set<string>();
  const copies = new Map<string, number>();
  for (let column = 0; column < width; column++) {
    const texts = new Set(header.flatMap(({ cells }) => cells[column]?.text || []));
    const wanted = [...texts].join(' ') || `column_${column + 1}`;
    let name = wanted;
    while (names.has(name)) {
      copies.set(wanted, (copies.get(wanted) ?? 1) + 1);
      name = `${wanted}_${copies.get(wanted)}`;
    }
    names.add(name);
  }
  return [...names];
}
