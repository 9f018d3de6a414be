import { isCall, isPositional, isSameForAll, typeOf, withShortcuts } from './analysis.js';
import { isFar, type RangesOf, sizeOf, sliceOf } from './far-axes.js';
import { FUNCTIONS } from './functions.js';
import { inOrder, isDeclaration, isTreeNode, type Items, textOf } from './items.js';
import { plainName } from './node-tests.js';
import { applied, ARITHMETIC, combine, compareLists, COMPARISONS, convert, MIRRORED, WINDOWS } from './operators.js';
import { farRanges, goesUp, keep, type Predicate, remembered, stepWalk, type Walk, type Window } from './steps.js';
import type { Binary, Call, Comparison, Expression, Path, Scalar, Step } from './syntax.js';
import { CONTEXT_NODE, relativePath } from './syntax.js';
import { type Evaluate, toNumber, toText } from './values.js';

/**
 * Turns expressions into functions, with one method for each type that a caller may want. Asking for less lets less be
 * done: a path that is wanted as a boolean need not list its nodes.
 */
export class Compiler {
  readonly #isXml: boolean;

  constructor(isXml: boolean) {
    this.#isXml = isXml;
  }

  any(expression: Expression): Evaluate {
    switch (expression.kind) {
      case 'literal':
        return () => expression.value;
      case 'call':
        return this.#call(expression);
      case 'path':
        return this.#path(expression);
      case 'comparison':
        return this.#comparison(expression);
      case 'logic': {
        const [left, right] = [this.boolean(expression.left), this.boolean(expression.right)];
        const decisive = expression.operator === 'or';
        return (document, item, position, size) =>
          left(document, item, position, size) === decisive ? decisive : right(document, item, position, size);
      }
      case 'arithmetic':
        return combine(this.number(expression.left), this.number(expression.right), ARITHMETIC[expression.operator]);
      case 'union':
        return combine(this.nodes(expression.left), this.nodes(expression.right), (a, b) => inOrder(a.concat(b)));
      case 'filter': {
        const predicates = this.#predicates(expression.predicates);
        return convert(this.nodes(expression.nodes), (items, document) => keep(document, items, predicates, false));
      }
    }
  }

  nodes(expression: Expression): Evaluate<Items> {
    return this.any(expression) as Evaluate<Items>;
  }

  string(expression: Expression): Evaluate<string> {
    const type = typeOf(expression);
    if (type === 'string') return this.any(expression) as Evaluate<string>;
    if (type !== 'nodes') return convert(this.any(expression) as Evaluate<Scalar>, toText);
    const loneText = this.#loneText(expression);
    if (loneText !== undefined)
      return (document, item, position, size) => loneText(document, item, position, size) ?? '';
    const ranges = this.#ranges(expression);
    const first = ranges
      ? convert(ranges, (all) => sliceOf(all, 0, 1).map(({ list, from }) => list[from]!))
      : this.nodes(expression);
    return convert(first, (items, document) => (items.length === 0 ? '' : textOf(document, items[0]!)));
  }

  number(expression: Expression): Evaluate<number> {
    const type = typeOf(expression);
    if (type === 'number') return this.any(expression) as Evaluate<number>;
    return convert<Scalar, number>(type === 'boolean' ? this.boolean(expression) : this.string(expression), toNumber);
  }

  boolean(expression: Expression): Evaluate<boolean> {
    const type = typeOf(expression);
    if (type === 'boolean') return this.any(expression) as Evaluate<boolean>;
    if (type !== 'nodes') return convert(this.any(expression), Boolean);
    if (expression.kind === 'union') return this.boolean({ ...expression, kind: 'logic', operator: 'or' });
    const name = this.#attributeName(expression);
    if (name !== undefined) return (document, item) => isTreeNode(item) && document.findAttribute(item, name) >= 0;
    const [first, ...rest] = stepsFromContext(expression);
    // Whether a/b exists is whether a[b] does, and a sideways step answers that from its list.
    if (first !== undefined && isFar(first.axis) && rest.length > 0) {
      return this.boolean(relativePath([withPredicate(first, relativePath(rest))]));
    }
    return convert(this.#count(expression), Boolean);
  }

  #count(expression: Expression): Evaluate<number> {
    const ranges = this.#ranges(expression);
    return ranges ? convert(ranges, sizeOf) : convert(this.nodes(expression), (items) => items.length);
  }

  /** For a path that is one sideways step. */
  #ranges(expression: Expression): RangesOf | undefined {
    const [step, second] = stepsFromContext(expression);
    if (step === undefined || second !== undefined || !isFar(step.axis)) return undefined;
    return farRanges(step, this.#predicates(step.predicates), this.#isXml);
  }

  /** For a path that is just `@name`. */
  #attributeName(expression: Expression): string | undefined {
    const [step, second] = stepsFromContext(expression);
    if (step?.axis !== 'attribute' || step.predicates.length > 0 || second !== undefined) return undefined;
    const name = plainName(step.test, this.#isXml);
    return name === undefined || isDeclaration(name) ? undefined : name;
  }

  /** For `.` and `@name`, which most predicates are made of: their text, with no list in between. */
  #loneText(expression: Expression): Evaluate<string | undefined> | undefined {
    if (expression.kind === 'path' && expression.from === 'context' && expression.steps.length === 0) return textOf;
    const name = this.#attributeName(expression);
    if (name === undefined) return undefined;
    return (document, item) => (isTreeNode(item) ? document.attribute(item, name) : undefined);
  }

  #path({ from, steps }: Path): Evaluate<Items> {
    const walk = this.#walk(withShortcuts(steps));
    if (from === 'context') return (document, item) => walk(document, [item]);
    if (from !== 'root') return convert(this.nodes(from), (items, document) => walk(document, items));
    const again = remembered((document) => walk(document, [0]));
    // A query on the whole page runs once; one on a row may run for every row.
    return (document, item) => (item <= 1 ? walk(document, [0]) : again(document, 0));
  }

  #walk([step, ...steps]: readonly Step[]): Walk {
    if (step === undefined) return (_, items) => items;
    const first = stepWalk(step, this.#predicates(step.predicates), this.#isXml);
    if (steps.length === 0) return first;
    const rest = this.#walk(steps);
    if (!goesUp(step)) return (document, items) => rest(document, first(document, items));
    // Every row of a table reaches the same ancestor, and would search it again.
    const restFrom = remembered((document, item) => rest(document, [item]));
    return (document, items) => {
      const above = first(document, items);
      return above.length === 1 ? restFrom(document, above[0]!) : rest(document, above);
    };
  }

  #predicates(expressions: readonly Expression[]): Predicate[] {
    return expressions.map((written) => {
      const left: Call = { kind: 'call', name: 'position', args: [] };
      const test: Expression =
        typeOf(written) === 'number' ? { kind: 'comparison', operator: '=', left, right: written } : written;
      const window = this.#window(test);
      return { holds: window ? () => true : this.boolean(test), isPositional: isPositional(written), window };
    });
  }

  #window(test: Expression): Window | undefined {
    if (test.kind === 'logic' && test.operator === 'and') {
      const [left, right] = [this.#window(test.left), this.#window(test.right)];
      if (left === undefined || right === undefined) return undefined;
      return (document, size) => {
        const [a, b] = [left(document, size), right(document, size)];
        return [Math.max(a[0], b[0]), Math.min(a[1], b[1])];
      };
    }
    if (test.kind !== 'comparison' || !isCall(test.left, 'position')) return undefined;
    const window = WINDOWS[test.operator];
    if (window === undefined || typeOf(test.right) !== 'number' || !isSameForAll(test.right)) return undefined;
    const limit = this.number(test.right);
    // The limit reads no context node, so any will do.
    return (document, size) => window(limit(document, document.size - 1, 1, size));
  }

  #comparison(expression: Binary<'comparison', Comparison>): Evaluate<boolean> {
    const { operator, left, right } = expression;
    const compare = COMPARISONS[operator];
    const types = [typeOf(left), typeOf(right)] as const;
    const isEquality = operator === '=' || operator === '!=';
    if (types.includes('boolean') && (isEquality || types.includes('nodes'))) {
      return combine(this.boolean(left), this.boolean(right), compare);
    }
    if (!types.includes('nodes')) {
      const as = isEquality && !types.includes('number') ? 'string' : 'number';
      return combine<Scalar, boolean>(this[as](left), this[as](right), compare);
    }
    if (types[0] !== 'nodes') {
      return this.#comparison({ ...expression, operator: MIRRORED[operator], left: right, right: left });
    }
    if (types[1] !== 'nodes') return this.#compareEach(expression);
    return combine(this.nodes(left), this.nodes(right), (a, b, document) => compareLists(document, operator, a, b));
  }

  /** Compares nodes on the left with a string or a number on the right. */
  #compareEach(expression: Binary<'comparison', Comparison>): Evaluate<boolean> {
    const { operator, left, right } = expression;
    const steps = stepsFromContext(left);
    if (right.kind === 'literal' && steps.some((step) => isFar(step.axis) || goesUp(step))) {
      // As a predicate, the comparison is made once for each node, and not once for each node that reaches it.
      const last = withPredicate(steps.at(-1)!, { ...expression, left: CONTEXT_NODE });
      return this.boolean(relativePath(steps.with(-1, last)));
    }
    const compare = COMPARISONS[operator];
    const matches = (text: string | undefined, value: Scalar): boolean =>
      text !== undefined && compare(typeof value === 'number' ? toNumber(text) : text, value);
    const scalar = this.any(right) as Evaluate<Scalar>;
    const loneText = this.#loneText(left);
    if (loneText !== undefined) {
      return (document, item, position, size) =>
        matches(loneText(document, item, position, size), scalar(document, item, position, size));
    }
    const nodes = this.nodes(left);
    return (document, item, position, size) => {
      const value = scalar(document, item, position, size);
      return nodes(document, item, position, size).some((each) => matches(textOf(document, each), value));
    };
  }

  #call({ name, args }: Call): Evaluate {
    if (name === 'position') return (_document, _item, position) => position;
    if (name === 'last') return (_document, _item, _position, size) => size;
    if (name === 'count') return this.#count(args[0]!);
    const { takes, call } = FUNCTIONS.get(name)!;
    const compiled = args.map((arg, index): Evaluate => this[takes[index] ?? takes.at(-1)!](arg));
    return call === undefined ? compiled[0]! : applied(call as Parameters<typeof applied>[0], compiled);
  }
}

function stepsFromContext(expression: Expression): readonly Step[] {
  return expression.kind === 'path' && expression.from === 'context' ? expression.steps : [];
}

function withPredicate(step: Step, predicate: Expression): Step {
  return { ...step, predicates: [...step.predicates, predicate] };
}
