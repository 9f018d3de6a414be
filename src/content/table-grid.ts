import type { Document } from '../document/document.js';

/** A row of a table. A cell's element stands in each place that it spans. */
export interface GridRow {
  readonly cells: (number | undefined)[];
  readonly isInHead: boolean;
}

const MAX_COLSPAN = 1000;

/**
 * The table model of the HTML Standard: a row span ends with its group, and a footer comes last. A few spans can ask
 * for any number of places, so past `maxCells` there is no grid.
 */
export function gridOf(document: Document, table: number, maxCells: number): GridRow[] | undefined {
  const children = (node: number, ...names: string[]): number[] =>
    document.children(node).filter((child) => names.includes(document.name(child)));
  const span = (node: number, name: string): number => Number.parseInt(document.attribute(node, name) ?? '');
  const grid: GridRow[] = [];
  let count = 0;
  for (const group of [...children(table, 'thead'), ...children(table, 'tbody'), ...children(table, 'tfoot')]) {
    const elements = children(group, 'tr');
    const rows = elements.map((): GridRow => ({ cells: [], isInHead: document.name(group) === 'thead' }));
    for (const [top, element] of elements.entries()) {
      let left = 0;
      for (const node of children(element, 'td', 'th')) {
        while (rows[top]!.cells[left] !== undefined) left++;
        const [colspan, rowspan] = [span(node, 'colspan'), span(node, 'rowspan')];
        const width = colspan > 0 ? Math.min(colspan, MAX_COLSPAN) : 1;
        const spanned = rows.slice(top, rowspan === 0 ? undefined : top + (rowspan > 0 ? rowspan : 1));
        if ((count += width * spanned.length) > maxCells) return undefined;
        for (const { cells } of spanned)
          for (let column = left; column < left + width; column++) cells[column] ??= node;
        left += width;
      }
      grid.push(rows[top]!);
    }
  }
  return grid;
}

/** A span past the last column in which a cell starts, such as `colspan=100`, only means "to the edge". */
export function widthOf(rows: readonly { readonly cells: readonly unknown[] }[]): number {
  return rows.reduce((widest, { cells }) => Math.max(widest, cells.indexOf(cells.at(-1)) + 1), 0);
}
