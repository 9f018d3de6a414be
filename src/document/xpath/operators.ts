import type { Document } from '../document.js';
import { type Items, textOf } from './items.js';
import type { Arithmetic, Comparison, Scalar } from './syntax.js';
import { type Evaluate, toNumber, type Value } from './values.js';

const LONG_LIST = 16;

export const ARITHMETIC: Readonly<Record<Arithmetic, (left: number, right: number) => number>> = {
  '+': (left, right) => left + right,
  '-': (left, right) => left - right,
  '*': (left, right) => left * right,
  div: (left, right) => left / right,
  mod: (left, right) => left % right,
};
export const MIRRORED = { '=': '=', '!=': '!=', '<': '>', '<=': '>=', '>': '<', '>=': '<=' } as const;
/** The positions for which `position() <operator> n` holds. */
export const WINDOWS: Partial<Record<Comparison, (n: number) => readonly [first: number, last: number]>> = {
  '=': (n) => [Math.ceil(n), Math.floor(n)],
  '<': (n) => [1, Math.ceil(n) - 1],
  '<=': (n) => [1, Math.floor(n)],
  '>': (n) => [Math.floor(n) + 1, Infinity],
  '>=': (n) => [Math.ceil(n), Infinity],
};

/** For operands of one type. */
export const COMPARISONS: Readonly<Record<Comparison, (left: Scalar, right: Scalar) => boolean>> = {
  '=': (left, right) => left === right,
  '!=': (left, right) => left !== right,
  '<': (left, right) => toNumber(left) < toNumber(right),
  '<=': (left, right) => toNumber(left) <= toNumber(right),
  '>': (left, right) => toNumber(left) > toNumber(right),
  '>=': (left, right) => toNumber(left) >= toNumber(right),
};

/** All that comparisons need to know of a list, so that two lists are never compared pair by pair. */
interface Summary {
  readonly texts: ReadonlySet<string>;
  readonly least: number;
  readonly most: number;
}

/** A long list is often the same one for every row, as in `//tr[td = //th]`. */
const summaries = new WeakMap<Items, Summary>();

function summaryOf(document: Document, items: Items): Summary {
  let summary = summaries.get(items);
  if (summary !== undefined) return summary;
  const texts = new Set(items.map((item) => textOf(document, item)));
  const numbers = Float64Array.from(texts, toNumber).filter((number) => !Number.isNaN(number));
  numbers.sort();
  summary = { texts, least: numbers[0] ?? Number.NaN, most: numbers.at(-1) ?? Number.NaN };
  if (items.length >= LONG_LIST) summaries.set(items, summary);
  return summary;
}

/** Whether the comparison holds for some node on the left and some node on the right. */
export function compareLists(document: Document, operator: Comparison, left: Items, right: Items): boolean {
  if (left.length === 0 || right.length === 0) return false;
  const [a, b] = [summaryOf(document, left), summaryOf(document, right)];
  if (operator.startsWith('<')) return COMPARISONS[operator](a.least, b.most);
  if (operator.startsWith('>')) return COMPARISONS[operator](a.most, b.least);
  const [few, many] = a.texts.size < b.texts.size ? [a.texts, b.texts] : [b.texts, a.texts];
  const overlap = [...few].some((text) => many.has(text));
  return operator === '=' ? overlap : many.size > 1 || !overlap;
}

export function convert<In, Out>(operand: Evaluate<In>, by: (value: In, document: Document) => Out): Evaluate<Out> {
  return (document, item, position, size) => by(operand(document, item, position, size), document);
}

export function combine<In, Out>(
  left: Evaluate<In>,
  right: Evaluate<In>,
  by: (left: In, right: In, document: Document) => Out,
): Evaluate<Out> {
  return (document, item, position, size) =>
    by(left(document, item, position, size), right(document, item, position, size), document);
}

/** A call to a library function. The usual numbers of arguments need no list. */
export function applied(
  call: (document: Document, item: number, ...args: Value[]) => Value,
  args: readonly Evaluate[],
): Evaluate {
  const [first, second] = args;
  if (first === undefined || args.length > 2) {
    return (document, item, position, size) =>
      call(document, item, ...args.map((arg) => arg(document, item, position, size)));
  }
  if (second === undefined)
    return (document, item, position, size) => call(document, item, first(document, item, position, size));
  return (document, item, position, size) =>
    call(document, item, first(document, item, position, size), second(document, item, position, size));
}
