import type { Document } from '../../document/document.js';
import { typeOf, typeSet } from '../../document/tree/names.js';
import { type Block, holdersOf, isCell, isHeading } from '../text/blocks.js';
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
  readonly container: Container | undefined;
  /** From 1 to 6, or 0 outside a heading. */
  readonly heading: number;
  readonly table: DataTable | undefined;
  /** Its cell in that table, or 0. */
  readonly cell: number;
}

const [BLOCKQUOTE, OL, TABLE] = ['blockquote', 'ol', 'table'].map(typeOf);
const isPlace = typeSet('blockquote dir h1 h2 h3 h4 h5 h6 li menu ol table td th ul');
const isList = typeSet('dir menu ol ul');
/** Deeper lists and quotations are not indented further, so that the Markdown grows no faster than the page. */
const MAX_DEPTH = 12;
/** In nodes. A bullet with more in it lays out the page, as the one around a forum's posts does. */
const LARGEST_ITEM = 1000;

const TOP: Place = { container: undefined, heading: 0, table: undefined, cell: 0 };

/** The place of each of some blocks. */
export function placesOf(document: Document, blocks: readonly Block[]): Place[] {
  const holders = holdersOf(document, blocks);
  const places = new Map<number, Place>().set(0, TOP);
  let used: Set<number> | undefined;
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
    let { container, heading, table, cell } = above;
    if (isHeading(type)) heading = Number(document.name(node)[1]);
    else if (type === TABLE) table = dataTableAt(document, node, (inner) => (used ??= new Set(holders)).has(inner));
    else if (isCell(type)) cell = table === undefined ? 0 : node;
    else if (type === BLOCKQUOTE) container = nested(above, 0, '> ', '> ');
    // Editors put a sublist beside its item, not in it.
    else if (isList(type)) container = lastItems.get(parent) ?? container;
    else if (document.type(parent) === OL || document.end(node) - node <= LARGEST_ITEM) {
      const marker = markerOf(node, parent);
      container = nested(above, parent, marker, ' '.repeat(marker.length));
      lastItems.set(parent, container);
    }
    return { container, heading, table, cell };
  }

  holders.forEach((node) => {
    const parent = document.parent(node);
    const above = places.get(parent)!;
    places.set(node, above.cell === 0 && isPlace(document.type(node)) ? placeOf(node, parent, above) : above);
  });
  return blocks.map(({ element }) => places.get(element)!);
}

function nested({ container: outer }: Place, list: number, marker: string, indent: string): Container | undefined {
  const depth = (outer?.depth ?? 0) + 1;
  return depth > MAX_DEPTH ? outer : { outer, depth, list: outer?.list || list, marker, indent };
}
