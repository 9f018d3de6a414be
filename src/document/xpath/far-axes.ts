import { perDocument } from '../css/steps.js';
import type { Document } from '../document.js';
import { countBefore, inOrder, isTreeNode, type Items, nodeOf } from './items.js';
import type { Test } from './node-tests.js';
import type { Axis } from './syntax.js';

// The axes that go sideways. Walking one from each row of a table would take quadratic time, so the nodes that can
// match are listed once a document, and the axis of any one node is a few ranges of that list.

/** The items of `list` from `from` up to `to`. */
export interface Range {
  readonly list: Items;
  readonly from: number;
  readonly to: number;
}

/** The nodes on an item's axis, in document order. */
export type RangesOf = (document: Document, item: number) => Range[];

export function isFar(axis: Axis): boolean {
  return axis.startsWith('following') || axis.startsWith('preceding');
}

export function farAxis(axis: Axis, passes: Test): RangesOf {
  return axis.endsWith('sibling')
    ? siblings(axis === 'following-sibling', passes)
    : others(axis === 'following', passes);
}

function siblings(following: boolean, passes: Test): RangesOf {
  const listsByParent = perDocument(() => new Map<number, Items>());
  return (document, item) => {
    if (!isTreeNode(item) || item === 0) return [];
    const lists = listsByParent(document);
    const parent = document.parent(item);
    let list = lists.get(parent);
    if (list === undefined)
      lists.set(parent, (list = document.children(parent).filter((node) => passes(document, node))));
    return [
      following
        ? { list, from: countBefore(list, item + 1), to: list.length }
        : { list, from: 0, to: countBefore(list, item) },
    ];
  };
}

function others(following: boolean, passes: Test): RangesOf {
  const listOf = perDocument((document) => {
    const list: number[] = [];
    for (let node = 1; node < document.size; node++) if (passes(document, node)) list.push(node);
    return list;
  });
  return (document, item) => {
    const list = listOf(document);
    if (following)
      return [{ list, from: countBefore(list, isTreeNode(item) ? document.end(item) : item), to: list.length }];
    // Ancestors start before a node but do not precede it, so each one cuts the range.
    const ranges: Range[] = [];
    let to = countBefore(list, nodeOf(item));
    for (let node = document.parent(nodeOf(item)); node > 0; node = document.parent(node)) {
      const index = countBefore(list, node);
      if (list[index] !== node) continue;
      ranges.push({ list, from: index + 1, to });
      to = index;
    }
    return [{ list, from: 0, to }, ...ranges.reverse()];
  };
}

export function sizeOf(ranges: readonly Range[]): number {
  return ranges.reduce((size, { from, to }) => size + to - from, 0);
}

/** The part from the `start`th item up to the `end`th, counted over all the ranges. */
export function sliceOf(ranges: readonly Range[], start: number, end: number): Range[] {
  const slices: Range[] = [];
  let passed = 0;
  for (const { list, from, to } of ranges) {
    const slice = { list, from: from + Math.max(0, start - passed), to: Math.min(to, from + end - passed) };
    if (slice.from < slice.to) slices.push(slice);
    passed += to - from;
  }
  return slices;
}

/** The items in any of the ranges. What ranges share is read only once. */
export function itemsIn(ranges: readonly Range[]): Items {
  const items: number[] = [];
  const reached = new Map<Items, number>();
  for (const { list, from, to } of ranges.toSorted((a, b) => a.from - b.from)) {
    let index = Math.max(from, reached.get(list) ?? 0);
    while (index < to) items.push(list[index++]!);
    reached.set(list, index);
  }
  return inOrder(items);
}
