import type { Selector as Token } from 'css-what';
import { usageError } from '../../model/errors.js';
import { describeKind } from '../../model/json.js';
import { Recent } from '../../model/recent.js';
import type { Document } from '../document.js';
import { stepsOf } from './compile.js';
import { badSelector, parseGroup, SelectorFault } from './parse.js';
import { inOrder, type Step, walk } from './steps.js';

/** A node, or with `attribute` from 0 one of its attributes. */
export interface Match {
  readonly node: number;
  readonly attribute: number;
}

/** One selector of a group. */
interface Path {
  steps: Step[];
  /** What `::text` or `::attr()` takes from the elements. */
  take: 'element' | 'text' | { attribute: string };
  /** Set for `div ::text` and `div *::text`, which take from the elements and from everything inside them. */
  isDeep: boolean;
}

const MAX_CACHED = 1000;
const caches = { html: new Recent<Path[]>(MAX_CACHED), xml: new Recent<Path[]>(MAX_CACHED) };

/** What a CSS query finds from `scope`, in document order. As in Scrapy, it may match `scope` itself. */
export function selectCss(document: Document, scope: number, query: string): Match[] {
  const paths = compiled(query, document.isXml);
  if (paths.length === 1) return matchesOf(document, scope, paths[0]!);
  const order = (a: Match, b: Match): number => a.node - b.node || a.attribute - b.attribute;
  const all = paths.flatMap((path) => matchesOf(document, scope, path)).sort(order);
  return all.filter((match, index) => index === 0 || order(all[index - 1]!, match) !== 0);
}

/** Throws a usage error that points at the fault, if `query` is no CSS selector. */
export function checkCss(query: string): void {
  compiled(query, false);
}

function compiled(query: string, isXml: boolean): Path[] {
  const cache = isXml ? caches.xml : caches.html;
  let paths = cache.get(query);
  if (paths !== undefined) return paths;
  if (typeof query !== 'string') throw usageError(`A CSS selector must be a string, not ${describeKind(query)}.`);
  try {
    paths = parseGroup(query).map((tokens) => pathOf(tokens, isXml));
  } catch (error) {
    throw badSelector(query, error);
  }
  cache.set(query, paths);
  return paths;
}

function pathOf(tokens: Token[], isXml: boolean): Path {
  const last = tokens.at(-1)!;
  if (last.type !== 'pseudo-element' || (last.name !== 'text' && last.name !== 'attr')) {
    return { steps: stepsOf(tokens, 'within', isXml), take: 'element', isDeep: false };
  }
  const attribute = last.data?.trim().replace(/^(["'])(.*)\1$/, '$2') ?? '';
  if (last.name === 'attr' && attribute === '') throw new SelectorFault('::attr() needs a name', '::attr');
  if (last.name === 'text' && last.data !== null) throw new SelectorFault('::text takes no argument', '::text');

  const rest = tokens.slice(0, tokens.at(-2)?.type === 'universal' ? -2 : -1);
  const before = rest.at(-1);
  const isDeep = before === undefined || before.type === 'descendant';
  const steps = stepsOf(isDeep ? rest.slice(0, -1) : rest, 'within', isXml);
  return { steps, take: last.name === 'text' ? 'text' : { attribute }, isDeep };
}

function matchesOf(document: Document, scope: number, { steps, take, isDeep }: Path): Match[] {
  let nodes = walk(document, steps, scope);
  if (isDeep) nodes = subtrees(document, nodes);
  if (typeof take === 'object') {
    const matches = nodes.map((node) => ({ node, attribute: document.findAttribute(node, take.attribute) }));
    return matches.filter(({ attribute }) => attribute >= 0);
  }
  if (take === 'text') nodes = isDeep ? nodes.filter((node) => document.isText(node)) : ownTexts(document, nodes);
  return nodes.map((node) => ({ node, attribute: -1 }));
}

function ownTexts(document: Document, elements: readonly number[]): number[] {
  const texts: number[] = [];
  for (const element of elements) {
    for (let child = element + 1, end = document.end(element); child < end; child = document.end(child)) {
      if (document.isText(child)) texts.push(child);
    }
  }
  return inOrder(texts);
}

function subtrees(document: Document, roots: readonly number[]): number[] {
  const nodes: number[] = [];
  let done = 0;
  for (const root of roots) {
    if (root < done) continue;
    done = document.end(root);
    for (
      let node = root;
      node < done;
      node = node !== root && document.isTemplate(node) ? document.end(node) : node + 1
    ) {
      nodes.push(node);
    }
  }
  return nodes;
}
