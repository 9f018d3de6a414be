import { type AttributeSelector, isTraversal, type PseudoSelector, type Selector as Token } from 'css-what';
import type { Document } from '../document.js';
import { lowerAscii } from '../tree/names.js';
import { libraryTest } from './adapter.js';
import { containsTest } from './contains.js';
import { parseGroup, SelectorFault } from './parse.js';
import { positionTest } from './positions.js';
import { type Axis, origins, perDocument, type Step, type Test, testOf, walk } from './steps.js';

const SPACES = ' \t\n\f\r';
const AXES = new Set<string>(['descendant', 'child', 'adjacent', 'sibling']);

/** The steps of one selector. Its first compound is looked for along `firstAxis`, unless a combinator leads. */
export function stepsOf(tokens: readonly Token[], firstAxis: Axis, isXml: boolean): Step[] {
  const steps: Step[] = [];
  for (const token of tokens) {
    if (isTraversal(token)) {
      if (!AXES.has(token.type)) throw new SelectorFault('no such combinator', token.type === 'parent' ? '<' : '||');
      steps.push({ axis: token.type as Axis, name: undefined, test: undefined });
      continue;
    }
    if (steps.length === 0) steps.push({ axis: firstAxis, name: undefined, test: undefined });
    const step = steps.at(-1)!;
    if (token.type === 'tag' && (step.name !== undefined || step.test !== undefined)) {
      throw new SelectorFault(`the element name "${token.name}" must come first, or after a space`, token.name);
    }
    if (token.type === 'tag' && token.namespace !== '*') step.name = qualified(token, isXml);
    else if (token.type !== 'universal') step.test = both(step.test, tokenTest(token, isXml));
    if (token.type === 'pseudo' && token.name === 'scope' && step.axis === 'within') step.axis = 'self';
  }
  return steps;
}

function both(first: Test | undefined, second: Test): Test {
  if (first === undefined) return second;
  return (document, node, scope) => first(document, node, scope) && second(document, node, scope);
}

/** `dc|creator` stands for the name `dc:creator`, with the prefix that the document uses. */
function qualified({ namespace, name }: { namespace: string | null; name: string }, isXml: boolean): string {
  const whole = namespace && namespace !== '*' ? `${namespace}:${name}` : name;
  return isXml ? whole : lowerAscii(whole);
}

function tokenTest(token: Token, isXml: boolean): Test {
  if (token.type === 'attribute')
    return attributeTest({ ...token, name: qualified(token, isXml), namespace: null }, isXml);
  if (token.type === 'pseudo') return pseudoTest(token, isXml);
  if (token.type === 'tag') {
    const local = qualified(token, isXml);
    return (document, node) => document.name(node) === local || document.name(node).endsWith(`:${local}`);
  }
  const name = 'name' in token ? token.name : '';
  const isOurs = name === 'text' || name === 'attr';
  const reason = isOurs ? `::${name} can only end a selector` : `there is no ::${name}, only ::text and ::attr(name)`;
  throw new SelectorFault(reason, `:${name}`);
}

function attributeTest(token: AttributeSelector, isXml: boolean): Test {
  const { name, value, action } = token;
  if (action === 'exists') return (document, node) => document.findAttribute(node, name) >= 0;
  // css-what marks `.class` and `#id` so.
  if (token.ignoreCase !== 'quirks') return libraryTest(token, isXml);
  const bytes = Buffer.from(value);
  const asWord = new RegExp(`(?<![^${SPACES}])${value.replaceAll(/\W/g, '\\$&')}(?![^${SPACES}])`);
  return (document, node) => {
    const attribute = document.findAttribute(node, name);
    if (attribute < 0 || !mayHold(document, attribute, bytes)) return false;
    const actual = document.attributeValue(attribute);
    return actual === value || (action === 'element' && asWord.test(actual));
  };
}

/** Rules out most values by their bytes, before any string is made. A character reference could spell anything. */
function mayHold({ bytes, cells }: Document, attribute: number, wanted: Uint8Array): boolean {
  const end = cells[attribute + 3]!;
  for (let at = cells[attribute + 2]!; at < end; at++) {
    let length = 0;
    while (length < wanted.length && bytes[at + length] === wanted[length]) length++;
    if (length === wanted.length || bytes[at] === 0x26) return true;
  }
  return false;
}

function pseudoTest(token: PseudoSelector, isXml: boolean): Test {
  const { name, data } = token;
  if (Array.isArray(data)) {
    if (data.length === 0 || data.some((tokens) => isTraversal(tokens.at(-1)!))) {
      throw new SelectorFault(`:${name}() needs a whole selector`, `:${name}(`);
    }
    if (name === 'has') return anyOf(data.map((tokens) => hasTest(tokens, isXml)));
    const matches = groupTest(data, isXml);
    if (name === 'not') return (document, node, scope) => !matches(document, node, scope);
    if (name === 'is' || name === 'where' || name === 'matches') return matches;
    throw new SelectorFault(`there is no pseudo-class :${name}`, `:${name}`);
  }
  if (name === 'scope') return (_, node, scope) => node === scope;
  if (name === 'text' || name === 'attr') throw new SelectorFault(`write ::${name}, with two colons`, `:${name}`);
  if (name === 'contains') {
    if (data === null) throw new SelectorFault(':contains needs a text, as in :contains("Price")', ':contains');
    return containsTest(data);
  }
  if (name === 'empty') return (document, node) => document.children(node).every((child) => isComment(document, child));
  return positionTest(name, data, (query) => groupTest(parseGroup(query), isXml)) ?? libraryTest(token, isXml);
}

function isComment(document: Document, node: number): boolean {
  return !document.isElement(node) && !document.isText(node);
}

function hasTest(tokens: readonly Token[], isXml: boolean): Test {
  const [first, second] = tokens;
  const isScoped = first?.type === 'pseudo' && first.name === 'scope' && second !== undefined && isTraversal(second);
  const steps = stepsOf(tokens.slice(Number(isScoped)), 'descendant', isXml);
  const marks = perDocument((document) => origins(document, steps));
  return (document, node) => marks(document)[node] === 1;
}

/** Whether an element matches any selector of a group, seen from the whole document. */
function groupTest(group: readonly Token[][], isXml: boolean): Test {
  const tests = group.map((tokens): Test => {
    const steps = stepsOf(tokens, 'within', isXml);
    if (steps.length === 1) return testOf(steps[0]!);
    const matches = perDocument((document) => new Set(walk(document, steps, document.root)));
    return (document, node) => matches(document).has(node);
  });
  return anyOf(tests);
}

function anyOf(tests: readonly Test[]): Test {
  return tests.length === 1 ? tests[0]! : (document, node, scope) => tests.some((test) => test(document, node, scope));
}
