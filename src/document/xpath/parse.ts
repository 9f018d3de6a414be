import { messageOf } from '../../model/errors.js';
import { suggest } from '../../model/options.js';
import { typeOf } from './analysis.js';
import { FUNCTIONS } from './functions.js';
import { XML_NAMESPACE } from './items.js';
import { patternOf } from './patterns.js';
import { AXES, type Axis, CONTEXT_NODE, type Expression, type NodeTest, type Scalar, type Step } from './syntax.js';
import { stepTo, XPathFault } from './syntax.js';
import { type Token, Tokens } from './tokens.js';

/** What `xpath()` takes after its query. */
export interface XPathOptions {
  /** Values for `$name` in the query. They need no quoting, whatever they hold. */
  variables?: Readonly<Record<string, Scalar>> | undefined;
  /** For XML: the namespace that each prefix in the query stands for. Without it, names match as they are written. */
  namespaces?: Readonly<Record<string, string>> | undefined;
}

/** Brackets and the steps of a path both deepen the recursion. */
const MAX_DEPTH = 200;
/** From the loosest binding to the tightest. */
const LEVELS = [
  { kind: 'logic', operators: ['or'] },
  { kind: 'logic', operators: ['and'] },
  { kind: 'comparison', operators: ['=', '!='] },
  { kind: 'comparison', operators: ['<', '<=', '>', '>='] },
  { kind: 'arithmetic', operators: ['+', '-'] },
  { kind: 'arithmetic', operators: ['*', 'div', 'mod'] },
];
const NODE_TYPES = ['node', 'text', 'comment', 'processing-instruction'];

/** Parses a query and checks its types, so that whatever is wrong shows before any node is looked at. */
export function parseXPath(query: string, options: XPathOptions): Expression {
  const tokens = new Tokens(query);
  const expression = new Parser(tokens, options).expression();
  if (tokens.peek().kind !== 'end') throw tokens.unexpected('an operator or the end');
  return expression;
}

class Parser {
  readonly #tokens: Tokens;
  readonly #options: XPathOptions;
  #depth = 0;

  constructor(tokens: Tokens, options: XPathOptions) {
    this.#tokens = tokens;
    this.#options = options;
  }

  expression(): Expression {
    const depth = this.#descend();
    const expression = this.#binary(0);
    this.#depth = depth;
    return expression;
  }

  /** Goes one level deeper, and gives the depth before. */
  #descend(): number {
    if (this.#depth === MAX_DEPTH)
      throw new XPathFault(`it goes over ${MAX_DEPTH} steps and brackets deep`, this.#tokens.peek().at);
    return this.#depth++;
  }

  #binary(index: number): Expression {
    const level = LEVELS[index];
    if (level === undefined) return this.#unary();
    let left = this.#binary(index + 1);
    while (level.operators.includes(this.#tokens.peek().text)) {
      const operator = this.#tokens.take().text;
      left = { kind: level.kind, operator, left, right: this.#binary(index + 1) } as Expression;
    }
    return left;
  }

  #unary(): Expression {
    let minuses = 0;
    while (this.#tokens.accept('-')) minuses++;
    let left = this.#path();
    while (this.#tokens.peek().text === '|') {
      const bar = this.#tokens.take();
      left = { kind: 'union', operator: '|', left: nodesFor(bar, left), right: nodesFor(bar, this.#path()) };
    }
    if (minuses === 0) return left;
    return { kind: 'arithmetic', operator: '*', left, right: { kind: 'literal', value: (-1) ** minuses } };
  }

  #path(): Expression {
    const tokens = this.#tokens;
    if (this.#isAtStep(0)) return { kind: 'path', from: 'context', steps: this.#steps([this.#step()]) };
    if (tokens.peek().text === '/' && !this.#isAtStep(1) && tokens.accept('/')) {
      return { kind: 'path', from: 'root', steps: [] };
    }
    if (this.#isAtSlash()) return { kind: 'path', from: 'root', steps: this.#steps([]) };
    let from = this.#primary();
    if (tokens.peek().text === '[') {
      from = { kind: 'filter', nodes: nodesFor(tokens.peek(), from), predicates: this.#predicates() };
    }
    return this.#isAtSlash() ? { kind: 'path', from: nodesFor(tokens.peek(), from), steps: this.#steps([]) } : from;
  }

  #isAtSlash(): boolean {
    return ['/', '//'].includes(this.#tokens.peek().text);
  }

  #isAtStep(ahead: number): boolean {
    const { kind, text } = this.#tokens.peek(ahead);
    if (kind !== 'name') return ['.', '..', '@'].includes(text);
    return this.#tokens.peek(ahead + 1).text !== '(' || NODE_TYPES.includes(text);
  }

  #steps(steps: Step[]): Step[] {
    const depth = this.#depth;
    while (this.#isAtSlash()) {
      this.#descend();
      if (this.#tokens.take().text === '//') steps.push(stepTo('descendant-or-self'));
      steps.push(this.#step());
    }
    this.#depth = depth;
    return steps.filter(({ axis, test, predicates }) => axis !== 'self' || test.kind !== 'node' || predicates.length);
  }

  #step(): Step {
    const tokens = this.#tokens;
    if (tokens.accept('.')) return { ...stepTo('self'), predicates: this.#predicates() };
    if (tokens.accept('..')) return { ...stepTo('parent'), predicates: this.#predicates() };
    return { axis: this.#axis(), test: this.#nodeTest(), predicates: this.#predicates() };
  }

  #axis(): Axis {
    const tokens = this.#tokens;
    if (tokens.accept('@')) return 'attribute';
    if (tokens.peek(1).text !== '::') return 'child';
    const { text, at } = tokens.take();
    const axis = AXES.find((name) => name === text);
    if (axis === undefined) throw new XPathFault(`there is no axis "${text}".${suggest(text, AXES)}`, at);
    tokens.expect('::');
    return axis;
  }

  #nodeTest(): NodeTest {
    const tokens = this.#tokens;
    if (tokens.peek().kind !== 'name') throw tokens.unexpected('a name');
    const token = tokens.take();
    const { text, at } = token;
    if (!tokens.accept('(')) return { kind: 'name', name: text, namespace: this.#namespaceOf(token) };
    if (!NODE_TYPES.includes(text)) throw new XPathFault(`${text}() cannot be a step: put the path inside it`, at);
    const isInstruction = text === 'processing-instruction';
    const target = isInstruction && tokens.peek().kind === 'string' ? tokens.take().text.slice(1, -1) : undefined;
    tokens.expect(')');
    return isInstruction ? { kind: 'instruction', target } : { kind: text as 'node' | 'text' | 'comment' };
  }

  #namespaceOf({ text, at }: Token): string | undefined {
    const { namespaces } = this.#options;
    if (namespaces === undefined || text === '*') return undefined;
    const prefix = text.slice(0, Math.max(0, text.indexOf(':')));
    if (prefix === '') return '';
    if (prefix === 'xml') return XML_NAMESPACE;
    if (Object.hasOwn(namespaces, prefix)) return namespaces[prefix];
    throw new XPathFault(`"namespaces" has no prefix "${prefix}".${suggest(prefix, Object.keys(namespaces))}`, at);
  }

  #predicates(): Expression[] {
    const predicates: Expression[] = [];
    while (this.#tokens.accept('[')) {
      predicates.push(this.expression());
      this.#tokens.expect(']');
    }
    return predicates;
  }

  #primary(): Expression {
    const tokens = this.#tokens;
    if (tokens.accept('(')) {
      const inner = this.expression();
      tokens.expect(')');
      return inner;
    }
    if (['symbol', 'end'].includes(tokens.peek().kind)) throw tokens.unexpected('a path or a value');
    const token = tokens.take();
    if (token.kind === 'name') return this.#call(token);
    if (token.kind === 'variable') return { kind: 'literal', value: this.#valueOf(token) };
    return { kind: 'literal', value: token.kind === 'number' ? Number(token.text) : token.text.slice(1, -1) };
  }

  #valueOf({ text, at }: Token): Scalar {
    const { variables = {} } = this.#options;
    const name = text.slice(1);
    if (Object.hasOwn(variables, name)) return variables[name]!;
    throw new XPathFault(`"variables" has no "${name}".${suggest(name, Object.keys(variables))}`, at);
  }

  #call(token: Token): Expression {
    const tokens = this.#tokens;
    const args: Expression[] = [];
    tokens.expect('(');
    if (!tokens.accept(')')) {
      do args.push(this.expression());
      while (tokens.accept(','));
      tokens.expect(')');
    }
    return checkedCall(token, args);
  }
}

function checkedCall(token: Token, args: Expression[]): Expression {
  const { text: name, at } = token;
  const definition = FUNCTIONS.get(name);
  if (definition === undefined) {
    throw new XPathFault(`XPath 1.0 has no function ${name}().${suggest(name, [...FUNCTIONS.keys()])}`, at);
  }
  const { takes, least = takes.length, repeats } = definition;
  if (args.length < least || (args.length > takes.length && !repeats)) {
    const wanted = repeats ? `${least} or more` : least === takes.length ? least : `${least} or ${takes.length}`;
    throw new XPathFault(`${name}() takes ${wanted} argument${wanted === 1 ? '' : 's'}, not ${args.length}`, at);
  }
  if (args.length === 0 && takes.length === 1) args.push(CONTEXT_NODE);
  for (const [index, arg] of args.entries()) if (takes[index] === 'nodes') nodesFor(token, arg);
  try {
    if (name.startsWith('re:') && args[1]?.kind === 'literal') patternOf(String(args[1].value), '');
  } catch (error) {
    throw new XPathFault(messageOf(error), at);
  }
  return { kind: 'call', name, args };
}

function nodesFor(user: Token, expression: Expression): Expression {
  const type = typeOf(expression);
  if (type !== 'nodes') throw new XPathFault(`"${user.text}" needs nodes, not a ${type}`, user.at);
  return expression;
}
