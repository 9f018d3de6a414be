import { perDocument } from '../css/steps.js';
import type { Document } from '../document.js';
import { farAxis, isFar, itemsIn, type Range, type RangesOf, sizeOf, sliceOf } from './far-axes.js';
import { inOrder, isTreeNode, type Items } from './items.js';
import { collectorOf } from './near-axes.js';
import { nodeTest, type Test } from './node-tests.js';
import type { Step } from './syntax.js';
import type { Evaluate } from './values.js';

/** The positions, from 1 and both ends included, that a predicate keeps of a list of `size`. */
export type Window = (document: Document, size: number) => readonly [first: number, last: number];

export interface Predicate {
  readonly holds: Evaluate<boolean>;
  readonly isPositional: boolean;
  /** For one such as `[1]` or `[position() < last()]`, which can be answered without a look at each node. */
  readonly window: Window | undefined;
}

/** Takes a list of nodes along a step or a path. */
export type Walk = (document: Document, items: Items) => Items;

/** Looking into a subtree smaller than this costs less than remembering what was found. */
const LARGE_SUBTREE = 128;

/** Keeps the answers for large nodes, which every node inside them may ask about. */
export function remembered<T>(compute: (document: Document, item: number) => T): typeof compute {
  const answersOf = perDocument(() => new Map<number, T>());
  return (document, item) => {
    if (!isTreeNode(item) || document.end(item) - item < LARGE_SUBTREE) return compute(document, item);
    const answers = answersOf(document);
    if (!answers.has(item)) answers.set(item, compute(document, item));
    return answers.get(item)!;
  };
}

export function goesUp({ axis }: Step): boolean {
  return axis === 'parent' || axis.startsWith('ancestor');
}

/** The items that all the predicates keep. On a `backwards` axis, positions count from the end. */
export function keep(document: Document, items: Items, predicates: readonly Predicate[], backwards: boolean): Items {
  let kept = items;
  for (const { holds, window } of predicates) {
    const size = kept.length;
    if (window !== undefined) kept = kept.slice(...bounds(window(document, size), size, backwards));
    else kept = kept.filter((item, index) => holds(document, item, backwards ? size - index : index + 1, size));
  }
  return kept;
}

function bounds([first, last]: ReturnType<Window>, size: number, backwards: boolean): [start: number, end: number] {
  const [start, end] = [Math.max(first, 1) - 1, Math.min(last, size)];
  if (!(start < end)) return [0, 0];
  return backwards ? [size - end, size - start] : [start, end];
}

/** Joins the leading predicates that need no position into one test. */
function split(predicates: readonly Predicate[]): [filter: Test | undefined, positional: readonly Predicate[]] {
  const first = predicates.findIndex((predicate) => predicate.isPositional);
  const filters = (first < 0 ? predicates : predicates.slice(0, first)).map(({ holds }) => holds);
  const filter: Test = (document, item) => {
    for (const holds of filters) if (!holds(document, item, 1, 1)) return false;
    return true;
  };
  return [filters.length === 0 ? undefined : filter, predicates.slice(filters.length)];
}

export function stepWalk(step: Step, predicates: readonly Predicate[], isXml: boolean): Walk {
  if (!isFar(step.axis)) return nearWalk(step, predicates, isXml);
  const rangesOf = farRanges(step, predicates, isXml);
  return (document, items) => itemsIn(items.flatMap((item) => rangesOf(document, item)));
}

/** What a sideways step gives from one node, still as ranges, which can be counted without being read. */
export function farRanges(step: Step, predicates: readonly Predicate[], isXml: boolean): RangesOf {
  const [filter, positional] = split(predicates);
  const passes = nodeTest(step, isXml);
  const rangesOf = farAxis(step.axis, (document, node) => passes(document, node) && (filter?.(document, node) ?? true));
  const backwards = step.axis.startsWith('preceding');
  return (document, item) => {
    let ranges: Range[] = rangesOf(document, item);
    for (const predicate of positional) {
      const size = sizeOf(ranges);
      if (predicate.window !== undefined) {
        ranges = sliceOf(ranges, ...bounds(predicate.window(document, size), size, backwards));
      } else {
        const list = keep(document, itemsIn(ranges), [predicate], backwards);
        ranges = [{ list, from: 0, to: list.length }];
      }
    }
    return ranges;
  };
}

function nearWalk(step: Step, predicates: readonly Predicate[], isXml: boolean): Walk {
  const collect = collectorOf(step, isXml);
  const [plainFilter, positional] = split(predicates);
  const filter = plainFilter && goesUp(step) ? remembered(plainFilter) : plainFilter;
  const filtered = (document: Document, items: Items): Items =>
    filter === undefined ? items : items.filter((item) => filter(document, item));

  if (positional.length > 0) {
    const backwards = goesUp(step);
    return (document, items) => {
      const found: number[] = [];
      for (const item of items) {
        const candidates: number[] = [];
        collect(document, item, candidates, 0);
        for (const kept of keep(document, filtered(document, candidates), positional, backwards)) found.push(kept);
      }
      return inOrder(found);
    };
  }

  const goesDown = step.axis.startsWith('descendant');
  return (document, items) => {
    const found: number[] = [];
    let [previous, searchedUpTo] = [0, 0];
    for (const item of items) {
      if (goesDown && isTreeNode(item)) {
        if (item < searchedUpTo) continue;
        searchedUpTo = document.end(item);
      }
      collect(document, item, found, previous);
      previous = item;
    }
    return filtered(document, inOrder(found));
  };
}
