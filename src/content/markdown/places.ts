import { typeOf, typeSet } from '../../document/tree/names.js';
import { isCell, isHeading } from '../text/blocks.js';
import type { Outline } from '../text/outline.js';
import { dataTableAt, type DataTable } from './table.js';

/** A list item or a quotation. Its first line starts with `marker`, which is then used up, and the others with `indent`. */
export interface Container {
  readonly outer: Container | undefined;
  readonly depth: number;
  /** The outermost list that it is in, or 0. */
  readonly list: number;
  readonly indent: string;
  marker: string | undefined;
}

/** What the elements around a block make of it. */
export interface Place {
  readonly container?: Container | undefined;
  /** From 1 to 6. */
  readonly heading?: number | undefined;
  readonly table?: DataTable | undefined;
  readonly cell?: number | undefined;
}

const [BLOCKQUOTE, LI, OL, TABLE] = ['blockquote', 'li', 'ol', 'table'].map(typeOf);
const isList = typeSet('dir menu ol ul');
/** Deeper lists and quotations are not indented further, so that the Markdown grows no faster than the page. */
const MAX_DEPTH = 12;
/** In nodes. A bullet with more in it lays out the page, as the one around a forum's posts does. */
const LARGEST_ITEM = 1000;

/** The place of each element that holds one of `nodes`, by node. */
export function placesOf({ document, elements }: Outline, nodes: readonly number[]): Map<number, Place> {
  const isUsed = new Uint8Array(document.size);
  for (let node of nodes) for (; node > 0 && !isUsed[node]; node = document.parent(node)) isUsed[node] = 1;
  const places = new Map<number, Place>([[0, {}]]);
  const nextNumbers = new Map<number, number>();
  const lastItems = new Map<number, Container | undefined>();

  function markerOf(item: number, list: number): string {
    if (document.type(list) !== OL) return '-   ';
    const stated = document.attribute(item, 'value') ?? nextNumbers.get(list) ?? document.attribute(list, 'start');
    const number = /^\d{1,8}$/.test(String(stated)) ? Number(stated) : 1;
    nextNumbers.set(list, number + 1);
    return `${number}. `.padEnd(4);
  }

  function placeOf(node: number, parent: number, above: Place): Place {
    const type = document.type(node);
    if (above.cell !== undefined) return above;
    if (isHeading(type)) return { ...above, heading: Number(document.name(node)[1]) };
    if (type === TABLE) return { ...above, table: dataTableAt(document, node, isUsed) };
    if (isCell(type)) return above.table === undefined ? above : { ...above, cell: node };
    if (type === BLOCKQUOTE) return { ...above, container: nested(above, 0, '> ', '> ') };
    // Editors put a sublist beside its item, not in it.
    if (isList(type)) return lastItems.has(parent) ? { ...above, container: lastItems.get(parent) } : above;
    if (type !== LI || (document.type(parent) !== OL && document.end(node) - node > LARGEST_ITEM)) return above;
    const marker = markerOf(node, parent);
    const container = nested(above, parent, marker, ' '.repeat(marker.length));
    lastItems.set(parent, container);
    return { ...above, container };
  }

  for (const node of elements) {
    const parent = document.parent(node);
    if (isUsed[node]) places.set(node, placeOf(node, parent, places.get(parent)!));
  }
  return places;
}

function nested({ container: outer }: Place, list: number, marker: string, indent: string): Container | undefined {
  const depth = (outer?.depth ?? 0) + 1;
  return depth > MAX_DEPTH ? outer : { outer, depth, list: outer?.list || list, marker, indent };
}
