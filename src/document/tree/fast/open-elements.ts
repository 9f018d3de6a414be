import type { Draft } from '../draft.js';
import { boundsTableScope, holdsOnlyTableParts, HTML, Rule, ruleOf, TABLE } from './tags.js';
import { unsure } from './unsure.js';

/** Searches here walk the stack. parse5 indexes its own, so it gets the deep pages. */
export const MAX_FAST_DEPTH = 200;

type TypeTest = (type: number) => boolean;

/** The standard's stack of open elements, and the place where nodes go. Its bottom acts as `<html>`. */
export class OpenElements {
  /** The index of the current element. */
  top = 0;
  readonly nodes: number[];
  readonly types = [HTML];
  /** For each element, the nearest table or table part at or around it, or else `HTML`: the insertion mode. */
  readonly #tableParts = [HTML];
  readonly #draft: Draft;
  readonly #depthAround: number;

  constructor(draft: Draft, root: number, depthAround: number) {
    this.#draft = draft;
    this.nodes = [root];
    this.#depthAround = depthAround;
  }

  get node(): number {
    return this.nodes[this.top]!;
  }

  get type(): number {
    return this.types[this.top]!;
  }

  get tablePart(): number {
    return this.#tableParts[this.top]!;
  }

  get depth(): number {
    return this.#depthAround + this.top + 1;
  }

  /** Makes `node`, which is in the tree already, the current element. */
  push(node: number, type: number): void {
    if (this.depth > MAX_FAST_DEPTH) unsure();
    const tablePart = type === TABLE || ruleOf(type) === Rule.TablePart ? type : this.tablePart;
    const top = ++this.top;
    this.nodes[top] = node;
    this.types[top] = type;
    this.#tableParts[top] = tablePart;
  }

  /** Closes the element at `index` and all that are open inside it. Does nothing for -1. */
  close(index = this.top): void {
    if (index > 0) this.top = index - 1;
  }

  /** Takes one element, which is no table part, off the stack and leaves those inside it open. */
  remove(index: number): void {
    for (const list of [this.nodes, this.types, this.#tableParts]) list.copyWithin(index, index + 1, this.top + 1);
    this.top--;
  }

  /** The index of `node`, or -1 if it is closed. */
  indexOf(node: number): number {
    let index = this.top;
    while (index >= 0 && this.nodes[index] !== node) index--;
    return index;
  }

  /** The index of the innermost open element of this type, or -1 if one that passes `bounds` comes first. */
  find(wanted: number, bounds: TypeTest): number {
    for (let index = this.top; index > 0; index--) {
      const type = this.types[index]!;
      if (type === wanted) return index;
      if (bounds(type)) break;
    }
    return -1;
  }

  /** Like {@link find}, for any of several types. */
  findAny(isWanted: TypeTest, bounds: TypeTest): number {
    for (let index = this.top; index > 0; index--) {
      const type = this.types[index]!;
      if (isWanted(type)) return index;
      if (bounds(type)) break;
    }
    return -1;
  }

  /** Adds a node to the element at `index`, or ahead of the table if that element cannot hold it. */
  place(node: number, index = this.top): void {
    if (!holdsOnlyTableParts(this.types[index]!)) return this.#draft.insert(this.nodes[index]!, node);
    const table = this.nodes[this.find(TABLE, boundsTableScope)]!;
    this.#draft.insert(this.#draft.parent(table), node, table);
  }
}
