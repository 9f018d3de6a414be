import { allocationFor } from '../../model/memory.js';
import {
  ATTRIBUTE_CELLS,
  DOCUMENT,
  END,
  isTextType,
  NODE_CELLS,
  PARENT,
  SPANS,
  type TreeData,
  TYPE,
} from './layout.js';
import { MAX_ATTRIBUTES, MAX_NODES, tooManyAttributes, tooManyNodes } from './limits.js';
import { isControl, Names } from './names.js';

// A draft node's cells. The document is node 0 and is nobody's child or sibling, so 0 also means "none".
const CELLS = 8;
const OWN_TYPE = 0;
const OWNER = 1;
const FIRST_CHILD = 2;
const LAST_CHILD = 3;
const PREVIOUS = 4;
const NEXT = 5;
const SPANS_FROM = 6;
const SPANS_TO = 7;

const STARTING_CELLS = 1 << 18;
/** Arrays up to this size serve the next document too. */
const KEPT_CELLS = 1 << 20;
/** A larger one gets this much at once. Cells take no memory until they are written, unlike the arrays that doubling leaves behind. */
const LARGE_CELLS = 1 << 24;

/**
 * A tree that is still being built: linked lists in typed arrays, so that a parser can move a node in constant time
 * and a large page costs no heap. {@link Draft.finish} lays it out in document order.
 */
export class Draft {
  names = new Names();
  /** Start and end offsets, in pairs. */
  spans = new Int32Array(STARTING_CELLS);
  /** How many cells of `spans` are taken. Setting it back forgets the latest spans. */
  spansEnd = 0;
  #nodes = new Int32Array(STARTING_CELLS);
  #count = 0;
  /** The span cells that nodes own; those that copies share count once for each. */
  #ownedSpans = 0;
  /** Attributes that later tags added to an element, as ranges of `spans`. */
  readonly #added = new Map<number, number[]>();
  #addedSpans = 0;
  #formOwners: Map<number, number> | undefined;

  /** Starts a new document in the same memory. */
  reset(): this {
    if (this.#nodes.length > KEPT_CELLS) this.#nodes = new Int32Array(STARTING_CELLS);
    if (this.spans.length > KEPT_CELLS) this.spans = new Int32Array(STARTING_CELLS);
    this.names = new Names();
    this.spansEnd = this.#count = this.#ownedSpans = this.#addedSpans = 0;
    this.#added.clear();
    this.#formOwners = undefined;
    this.create(DOCUMENT, 0, 0);
    return this;
  }

  addSpan(start: number, end: number): void {
    if (this.spansEnd === this.spans.length) this.spans = grown(this.spans);
    this.spans[this.spansEnd++] = start;
    this.spans[this.spansEnd++] = end;
  }

  /** A node with no parent yet, which owns the cells of `spans` between `from` and `to`. */
  create(type: number, from: number, to: number): number {
    const at = this.#count * CELLS;
    if (at === this.#nodes.length) this.#nodes = grown(this.#nodes);
    this.#ownedSpans += to - from;
    if (this.#count + (this.#ownedSpans >> 2) > MAX_NODES) throw tooManyNodes();
    if (to - from > MAX_ATTRIBUTES * ATTRIBUTE_CELLS) throw tooManyAttributes();
    const nodes = this.#nodes;
    nodes[at + OWN_TYPE] = type;
    nodes[at + OWNER] = -1;
    nodes[at + FIRST_CHILD] = nodes[at + LAST_CHILD] = 0;
    nodes[at + SPANS_FROM] = from;
    nodes[at + SPANS_TO] = to;
    return this.#count++;
  }

  /** A text or comment with no parent yet. */
  createLeaf(type: number, start: number, end: number): number {
    this.addSpan(start, end);
    return this.create(type, this.spansEnd - 2, this.spansEnd);
  }

  /** A new element with the same name and attributes. */
  copy(node: number): number {
    const at = node * CELLS;
    return this.create(this.#nodes[at + OWN_TYPE]!, this.#nodes[at + SPANS_FROM]!, this.#nodes[at + SPANS_TO]!);
  }

  /** Gives an element more attributes. Where names repeat, readers take the first. */
  addAttributes(node: number, from: number, to: number): void {
    const ranges = this.#added.get(node) ?? [];
    this.#added.set(node, ranges);
    if (ranges.at(-1) === from) ranges[ranges.length - 1] = to;
    else if (to > from) ranges.push(from, to);
    this.#addedSpans += to - from;
    if (this.#addedSpans > MAX_ATTRIBUTES * ATTRIBUTE_CELLS) throw tooManyAttributes();
    this.#ownedSpans += to - from;
  }

  /** Gives `form` the controls that were made from the node `from` on, wherever in the tree they are. */
  giveControls(form: number, from = form): void {
    for (let node = from; node < this.#count; node++) {
      if (isControl(this.type(node))) (this.#formOwners ??= new Map()).set(node, form);
    }
  }

  type(node: number): number {
    return this.#nodes[node * CELLS + OWN_TYPE]!;
  }

  /** -1 if it has none. */
  parent(node: number): number {
    return this.#nodes[node * CELLS + OWNER]!;
  }

  /** 0 if it has none. */
  firstChild(node: number): number {
    return this.#nodes[node * CELLS + FIRST_CHILD]!;
  }

  /** 0 if it has none. */
  nextSibling(node: number): number {
    return this.#nodes[node * CELLS + NEXT]!;
  }

  /** Puts a node that has no parent into `parent`: ahead of the child `before`, or else last. */
  insert(parent: number, node: number, before = 0): void {
    const nodes = this.#nodes;
    const backLink = before === 0 ? parent * CELLS + LAST_CHILD : before * CELLS + PREVIOUS;
    const previous = nodes[backLink]!;
    nodes[previous === 0 ? parent * CELLS + FIRST_CHILD : previous * CELLS + NEXT] = node;
    nodes[backLink] = node;
    nodes[node * CELLS + OWNER] = parent;
    nodes[node * CELLS + PREVIOUS] = previous;
    nodes[node * CELLS + NEXT] = before;
  }

  detach(node: number): void {
    const nodes = this.#nodes;
    const parent = this.parent(node);
    if (parent < 0) return;
    const previous = nodes[node * CELLS + PREVIOUS]!;
    const next = nodes[node * CELLS + NEXT]!;
    nodes[previous === 0 ? parent * CELLS + FIRST_CHILD : previous * CELLS + NEXT] = next;
    nodes[next === 0 ? parent * CELLS + LAST_CHILD : next * CELLS + PREVIOUS] = previous;
    nodes[node * CELLS + OWNER] = -1;
  }

  moveChildren(from: number, to: number): void {
    for (let child = this.firstChild(from); child !== 0; child = this.firstChild(from)) {
      this.detach(child);
      this.insert(to, child);
    }
  }

  /** The finished tree, in which texts that stand side by side have become one. */
  finish({ kind, bytes, isSource }: Pick<TreeData, 'kind' | 'bytes' | 'isSource'>): TreeData {
    const nodes = this.#nodes;
    let span = (this.#count + 1) * NODE_CELLS;
    const length = span + this.#ownedSpans;
    const cells = new Int32Array(new ArrayBuffer(allocationFor(4 * length)), 0, length);
    const anyAdded = this.#added.size > 0;
    const places = this.#formOwners && new Int32Array(this.#count);
    let count = 0;
    let parent = -1;
    let afterText = false;

    for (let node = 0; ;) {
      let at = node * CELLS;
      const type = nodes[at + OWN_TYPE]!;
      const isText = isTextType(type);
      if (!(isText && afterText)) {
        const out = count++ * NODE_CELLS;
        cells[out + TYPE] = type;
        cells[out + PARENT] = parent;
        cells[out + END] = count;
        cells[out + SPANS] = span;
      }
      if (places !== undefined) places[node] = count - 1;
      afterText = isText;
      span = this.#copySpans(nodes[at + SPANS_FROM]!, nodes[at + SPANS_TO]!, cells, span);
      if (anyAdded) span = this.#copyAdded(node, cells, span);

      if (nodes[at + FIRST_CHILD] !== 0) {
        parent = count - 1;
        node = nodes[at + FIRST_CHILD]!;
        continue;
      }
      while (node !== 0 && nodes[at + NEXT] === 0) {
        cells[parent * NODE_CELLS + END] = count;
        parent = cells[parent * NODE_CELLS + PARENT]!;
        node = nodes[at + OWNER]!;
        at = node * CELLS;
        afterText = false;
      }
      if (node === 0) break;
      node = nodes[at + NEXT]!;
    }
    cells[count * NODE_CELLS + SPANS] = span;
    const formOwners = places && new Map([...this.#formOwners!].map(([node, form]) => [places[node]!, places[form]!]));
    const tree = { kind, cells, nodeCount: count, names: this.names.own, bytes, isSource, formOwners };
    this.reset();
    return tree;
  }

  #copySpans(from: number, to: number, cells: Int32Array, at: number): number {
    const { spans } = this;
    for (let cell = from; cell < to; cell++) cells[at++] = spans[cell]!;
    return at;
  }

  #copyAdded(node: number, cells: Int32Array, at: number): number {
    const ranges = this.#added.get(node);
    if (ranges === undefined) return at;
    for (let index = 0; index < ranges.length; index += 2) {
      at = this.#copySpans(ranges[index]!, ranges[index + 1]!, cells, at);
    }
    return at;
  }
}

function grown(cells: Int32Array): Int32Array<ArrayBuffer> {
  if (cells.length > MAX_NODES * CELLS) throw tooManyNodes();
  const larger = new Int32Array(cells.length < KEPT_CELLS ? cells.length * 2 : Math.max(cells.length * 2, LARGE_CELLS));
  larger.set(cells);
  return larger;
}
