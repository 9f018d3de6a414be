import type { Document } from '../document.js';

// A selector runs a step at a time over whole sets of nodes, each set in document order. No node is looked at twice in
// one step, so the cost is linear however many siblings or ancestors there are.

/** Whether an element passes. `scope` is the node that the query started from. */
export type Test = (document: Document, node: number, scope: number) => boolean;

/** `self` and `within` (the node and all inside it) only come first. */
export type Axis = 'self' | 'within' | 'descendant' | 'child' | 'adjacent' | 'sibling';

/** A combinator and the compound selector after it. */
export interface Step {
  axis: Axis;
  name: string | undefined;
  test: Test | undefined;
}

/** The elements that `steps` lead to from `scope`. */
export function walk(document: Document, steps: readonly Step[], scope: number): number[] {
  let nodes = [scope];
  for (const { axis, name, test } of steps) {
    const type = name === undefined ? undefined : document.typeNamed(name);
    if (axis === 'within' || axis === 'descendant') nodes = scan(document, nodes, axis === 'within', type);
    else {
      nodes = axis === 'self' ? nodes : neighbours(document, nodes, axis);
      if (type !== undefined) nodes = nodes.filter((node) => document.type(node) === type);
    }
    if (test !== undefined) nodes = nodes.filter((node) => test(document, node, scope));
  }
  return nodes;
}

/** The elements inside `roots`, or those of one type. A template is entered only if it is among the roots. */
function scan(document: Document, roots: readonly number[], withRoots: boolean, type: number | undefined): number[] {
  const found: number[] = [];
  for (let next = 0; next < roots.length;) {
    const root = roots[next]!;
    const end = document.end(root);
    for (let node = withRoots ? root : root + 1; node < end; node++) {
      if (type === undefined ? document.isElement(node) : document.type(node) === type) found.push(node);
      if (!document.isTemplate(node)) continue;
      while (next < roots.length && roots[next]! < node) next++;
      if (roots[next] !== node) node = document.end(node) - 1;
    }
    while (next < roots.length && roots[next]! < end) next++;
  }
  return found;
}

function neighbours(document: Document, nodes: readonly number[], axis: Axis): number[] {
  const found: number[] = [];
  const doneParents = new Set<number>();
  for (const node of nodes) {
    const parent = axis === 'child' ? node : document.parent(node);
    if (parent < 0 || doneParents.has(parent)) continue;
    if (axis === 'sibling') doneParents.add(parent);
    const end = document.end(parent);
    for (let other = axis === 'child' ? node + 1 : document.end(node); other < end; other = document.end(other)) {
      if (!document.isElement(other)) continue;
      found.push(other);
      if (axis === 'adjacent') break;
    }
  }
  return inOrder(found);
}

/** Sorts `nodes` in place, unless they are in order already, as they usually are. */
export function inOrder(nodes: number[]): number[] {
  return nodes.every((node, index) => index === 0 || nodes[index - 1]! < node) ? nodes : nodes.sort((a, b) => a - b);
}

/** Marks every node from which `steps` lead somewhere: `:has()` for a whole document, worked out from the right. */
export function origins(document: Document, steps: readonly Step[]): Uint8Array {
  let marks = new Uint8Array(document.size).fill(1);
  for (const step of steps.toReversed()) {
    const passes = testOf(step);
    const targets = marks;
    marks = new Uint8Array(document.size);
    /** For each parent, whether what follows among its children is a target. */
    const follows = new Uint8Array(document.size);
    for (let node = document.size - 1; node > 0; node--) {
      if (!document.isElement(node)) continue;
      const parent = document.parent(node);
      const isTarget = targets[node] === 1 && passes(document, node, 0);
      if (step.axis === 'adjacent' || step.axis === 'sibling') {
        marks[node] = follows[parent]!;
        if (isTarget || step.axis === 'adjacent') follows[parent] = Number(isTarget);
      } else if (isTarget || (step.axis === 'descendant' && marks[node] === 1 && !document.isTemplate(node))) {
        marks[parent] = 1;
      }
    }
  }
  return marks;
}

/** A step's name and test as one test. */
export function testOf({ name, test }: Step): Test {
  return (document, node, scope) =>
    (name === undefined || document.name(node) === name) && (test === undefined || test(document, node, scope));
}

/** Remembers what `work` gives for each document, for as long as the document lives. */
export function perDocument<Result>(work: (document: Document) => Result): (document: Document) => Result {
  const results = new WeakMap<Document, Result>();
  return (document) => {
    let result = results.get(document);
    if (result === undefined) results.set(document, (result = work(document)));
    return result;
  };
}
