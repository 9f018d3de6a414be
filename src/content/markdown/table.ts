import type { Document } from '../../document/document.js';
import { typeSet } from '../../document/tree/names.js';
import { gridOf, type GridRow, widthOf } from '../table-grid.js';

/** A table of data, and the Markdown of its cells by node, which is filled in as they are written. */
export interface DataTable {
  readonly rows: readonly GridRow[];
  readonly texts: Map<number, string>;
}

/** A table with one of these in it lays out the page. */
const isTooBigForCell = typeSet('h1 h2 h3 pre table');
/** These keep a table's Markdown within a multiple of its markup. */
const PLACES_A_NODE = 50;
const LONGEST_REPEATED = 500;

/** The table at `node`, if it has two rows and two columns of the elements that `isUsed` accepts. */
export function dataTableAt(
  document: Document,
  node: number,
  isUsed: (node: number) => boolean,
): DataTable | undefined {
  const end = document.end(node);
  for (let inner = node + 1; inner < end; inner++) if (isTooBigForCell(document.type(inner))) return undefined;
  const rows = gridOf(document, node, PLACES_A_NODE * (end - node)) ?? [];
  const isWide = ({ cells }: GridRow): boolean => new Set(cells.filter((cell) => isUsed(cell ?? 0))).size > 1;
  const isData = rows.length > 1 && rows.some(isWide) && document.attribute(node, 'role') !== 'presentation';
  return isData && widthOf(rows) * rows.length <= PLACES_A_NODE * (end - node) ? { rows, texts: new Map() } : undefined;
}

/**
 * A cell is repeated in every place that it spans, since a blank would read as "no value". A title across the whole
 * table is given once. Several rows of headings become one, as Markdown has no more.
 */
export function tableOf(document: Document, { rows, texts }: DataTable): string {
  const width = widthOf(rows);
  const written = new Set<number | undefined>();
  const grid = rows.map(({ cells }) => {
    const isTitle = cells.every((cell) => cell === cells[0]);
    return Array.from({ length: width }, (_, column) => {
      const text = texts.get(cells[column] ?? 0) ?? '';
      const isRepeat = written.size === written.add(cells[column]).size;
      return isRepeat && (isTitle || text.length > LONGEST_REPEATED) ? '' : text.replaceAll('|', '\\|');
    });
  });
  const isHead = ({ cells, isInHead }: GridRow, index: number): boolean =>
    (isInHead || cells.every((cell) => document.name(cell!) === 'th')) && (index === 0 || cells[0] !== cells.at(-1));
  const heads = grid.slice(
    0,
    Math.max(
      1,
      rows.findIndex((row, index) => !isHead(row, index)),
    ),
  );
  const head = grid[0]!.map((_, column) => [...new Set(heads.map((cells) => cells[column]))].join(' ').trim());
  const body = grid.slice(heads.length).filter((cells) => cells.some(Boolean));
  return [head, head.map(() => '---'), ...body].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
