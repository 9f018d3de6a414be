import type { Draft } from '../draft.js';
import type { OpenElements } from './open-elements.js';
import { boundsScope, isSpecial } from './tags.js';
import { unsure } from './unsure.js';

const MARKER = -1;

/** The standard's list of active formatting elements: what carries `<b>` over into the next paragraph. */
export class Formatting {
  readonly #nodes: number[] = [];
  readonly #draft: Draft;
  readonly #open: OpenElements;
  /**
   * The standard forgets the oldest of four equal elements. Telling which are equal takes their decoded attributes,
   * so once four share a name, only proper nesting is accepted, where forgetting changes nothing.
   */
  #isCrowded = false;

  constructor(draft: Draft, open: OpenElements) {
    this.#draft = draft;
    this.#open = open;
  }

  get isEmpty(): boolean {
    return this.#nodes.length === 0;
  }

  add(node: number, type: number): void {
    const nodes = this.#nodes;
    if (nodes.length === 0) this.#isCrowded = false;
    let alike = 0;
    for (let index = nodes.length - 1; index >= 0 && nodes[index] !== MARKER; index--) {
      if (this.#draft.type(nodes[index]!) === type && ++alike === 3) this.#isCrowded = true;
    }
    nodes.push(node);
  }

  /** Formatting does not reach into a cell or an object. */
  addMarker(): void {
    this.#nodes.push(MARKER);
  }

  clearToMarker(): void {
    while (this.#nodes.length > 0 && this.#nodes.pop() !== MARKER);
  }

  /** Opens a copy of each element that was closed without its end tag. */
  reopen(): void {
    const nodes = this.#nodes;
    let index = nodes.length;
    while (index > 0 && nodes[index - 1] !== MARKER && this.#open.indexOf(nodes[index - 1]!) < 0) index--;
    for (; index < nodes.length; index++) {
      if (this.#isCrowded) unsure();
      const copy = (nodes[index] = this.#draft.copy(nodes[index]!));
      this.#open.place(copy);
      this.#open.push(copy, this.#draft.type(copy));
    }
  }

  /** The place in the list of the latest element of this type, or -1. */
  find(type: number): number {
    for (let index = this.#nodes.length - 1; index >= 0 && this.#nodes[index] !== MARKER; index--) {
      if (this.#draft.type(this.#nodes[index]!) === type) return index;
    }
    return -1;
  }

  /** The end tag of a formatting element. Returns false if it had to be ignored. */
  end(type: number): boolean {
    const nodes = this.#nodes;
    const open = this.#open;
    if (nodes.length > 0 && nodes[nodes.length - 1] === open.node && open.type === type) {
      nodes.pop();
      open.close();
      return true;
    }
    if (this.#isCrowded || (open.type === type && !nodes.includes(open.node))) unsure();
    for (let round = 0; round < 8; round++) {
      const entry = this.find(type);
      if (entry < 0) {
        open.close(open.find(type, isSpecial));
        return true;
      }
      const index = open.indexOf(nodes[entry]!);
      const inside = index < 0 ? [] : open.types.slice(index + 1, open.top + 1);
      if (inside.some(boundsScope)) return false;
      if (!inside.some(isSpecial)) {
        open.close(index);
        nodes.splice(entry, 1);
        return true;
      }
      if (!isSpecial(inside[0]!)) unsure();
      this.#moveIntoBlock(entry, index);
    }
    return unsure();
  }

  /** The plainest case of the adoption agency algorithm: `<b><p>x</b>` becomes `<b></b><p><b>x</b>`. */
  #moveIntoBlock(entry: number, index: number): void {
    const draft = this.#draft;
    const { nodes, types } = this.#open;
    const block = nodes[index + 1]!;
    const copy = (this.#nodes[entry] = draft.copy(nodes[index]!));
    draft.detach(block);
    this.#open.place(block, index - 1);
    draft.moveChildren(block, copy);
    draft.insert(block, copy);
    [nodes[index], nodes[index + 1]] = [block, copy];
    [types[index], types[index + 1]] = [types[index + 1]!, types[index]!];
  }
}
