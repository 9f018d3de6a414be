/** What a heap holds. The heap keeps `heapIndex` up to date, so a value is in one heap at a time. */
export interface HeapNode {
  heapIndex: number;
}

/** A binary heap from which any value can be removed. */
export class Heap<T extends HeapNode> {
  readonly #nodes: T[] = [];
  readonly #isBefore: (a: T, b: T) => boolean;

  constructor(isBefore: (a: T, b: T) => boolean) {
    this.#isBefore = isBefore;
  }

  get size(): number {
    return this.#nodes.length;
  }

  get first(): T | undefined {
    return this.#nodes[0];
  }

  add(node: T): void {
    this.#sift(node, this.#nodes.push(node) - 1);
  }

  remove(node: T): void {
    const last = this.#nodes.pop()!;
    if (last !== node) this.#sift(last, node.heapIndex);
  }

  /** Puts `node` into the hole at `index`, and moves it up or down to its place. */
  #sift(node: T, index: number): void {
    const nodes = this.#nodes;
    while (index > 0 && this.#isBefore(node, nodes[(index - 1) >> 1]!)) index = this.#move((index - 1) >> 1, index);
    for (let child = 2 * index + 1; child < nodes.length; child = 2 * index + 1) {
      if (child + 1 < nodes.length && this.#isBefore(nodes[child + 1]!, nodes[child]!)) child++;
      if (!this.#isBefore(nodes[child]!, node)) break;
      index = this.#move(child, index);
    }
    nodes[index] = node;
    node.heapIndex = index;
  }

  #move(from: number, to: number): number {
    (this.#nodes[to] = this.#nodes[from]!).heapIndex = to;
    return from;
  }
}
