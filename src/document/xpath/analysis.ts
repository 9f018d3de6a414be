import { FUNCTIONS } from './functions.js';
import { type Expression, type Step, stepTo } from './syntax.js';
import type { ValueType } from './values.js';

export function typeOf(expression: Expression): ValueType {
  switch (expression.kind) {
    case 'literal':
      return typeof expression.value as ValueType;
    case 'call':
      return FUNCTIONS.get(expression.name)!.gives;
    case 'logic':
    case 'comparison':
      return 'boolean';
    case 'arithmetic':
      return 'number';
    default:
      return 'nodes';
  }
}

export function isCall(expression: Expression, name: string): boolean {
  return expression.kind === 'call' && expression.name === name;
}

/** Whether `holds` for an expression or for a part of it that has the same context, as predicates do not. */
function somePart(expression: Expression, holds: (part: Expression) => boolean): boolean {
  if (holds(expression)) return true;
  if (expression.kind === 'call') return expression.args.some((arg) => somePart(arg, holds));
  if (expression.kind === 'filter') return somePart(expression.nodes, holds);
  if (expression.kind === 'path') return typeof expression.from === 'object' && somePart(expression.from, holds);
  return expression.kind !== 'literal' && (somePart(expression.left, holds) || somePart(expression.right, holds));
}

/** Whether a predicate depends on where a node is in its list, and not on the node alone. */
export function isPositional(predicate: Expression): boolean {
  const readsPlace = (part: Expression): boolean => isCall(part, 'position') || isCall(part, 'last');
  return typeOf(predicate) === 'number' || somePart(predicate, readsPlace);
}

/** Whether an expression has one value for a whole list of nodes, as `last() - 1` has. */
export function isSameForAll(expression: Expression): boolean {
  const readsNode = (part: Expression): boolean =>
    (part.kind === 'path' && part.from === 'context') ||
    ['position', 'lang', 'has-class'].some((name) => isCall(part, name));
  return !somePart(expression, readsNode);
}

/** The same path without the list of every node that `//` stands for. */
export function withShortcuts(steps: readonly Step[]): Step[] {
  const shorter: Step[] = [];
  for (const step of steps) {
    const last = shorter.at(-1);
    const isAfterAll = last?.axis === 'descendant-or-self' && last.test.kind === 'node' && !last.predicates.length;
    if (!isAfterAll || step.axis !== 'child') shorter.push(step);
    else if (!step.predicates.some(isPositional)) shorter.splice(-1, 1, { ...step, axis: 'descendant' });
    // Positions count within each parent, so only the parents of a match need a visit.
    else shorter.splice(-1, 1, stepTo('descendant', step.test), stepTo('parent'), step);
  }
  return shorter;
}
