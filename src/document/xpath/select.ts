import { Recent } from '../../model/recent.js';
import { usageError } from '../../model/errors.js';
import { describeKind } from '../../model/json.js';
import { type Check, type Checks, checkOptions, is } from '../../model/options.js';
import type { Document } from '../document.js';
import { Compiler } from './compile.js';
import { attributeItem, attributeOf, isTreeNode, nodeOf, textOf } from './items.js';
import { parseXPath, type XPathOptions } from './parse.js';
import { XPathFault } from './syntax.js';
import { type Evaluate, toResult } from './values.js';

/** Makes one result: a node, an attribute of it (from 0), or a plain value. */
export type ResultMaker = (node: number, attribute: number, value?: string) => void;

const recordOf = (wanted: string, types: readonly string[]): Check => ({
  wanted: `an object of ${wanted}`,
  accepts: (value) => is.object.accepts(value) && Object.values(value!).every((part) => types.includes(typeof part)),
});
const CHECKS: Checks<XPathOptions> = {
  variables: recordOf('strings, numbers and booleans', ['string', 'number', 'boolean']),
  namespaces: recordOf('strings', ['string']),
};
const MAX_CACHED_LENGTH = 20_000;
const SHOWN_AROUND_FAULT = 60;

const caches = [false, true].map(() => new Recent<Evaluate>(500));

/** Gives `add` each result of a query from a node or an attribute, in document order. */
export function selectXPath(
  from: { document: Document; node: number; attribute: number },
  query: string,
  options: XPathOptions | undefined,
  add: ResultMaker,
): void {
  const { document, node, attribute } = from;
  const context = attribute < 0 ? node : attributeItem(node, attribute);
  const value = compiled(query, options, document.isXml)(document, context, 1, 1);
  if (typeof value !== 'object') return add(node, -1, toResult(value));
  for (const item of value) {
    if (isTreeNode(item)) add(item, -1);
    else if (attributeOf(item) >= 0) add(nodeOf(item), attributeOf(item) | 0);
    else add(nodeOf(item), -1, textOf(document, item));
  }
}

/** Throws a usage error that points at the fault, if `query` is no XPath expression. */
export function checkXPath(query: string, options?: XPathOptions): void {
  compiled(query, options, false);
}

function compiled(query: string, options: XPathOptions | undefined, isXml: boolean): Evaluate {
  if (typeof query !== 'string') throw usageError(`An XPath query must be a string, not ${describeKind(query)}.`);
  if (options !== undefined) checkOptions('xpath()', options, CHECKS);
  const key = options === undefined ? query : `\0${JSON.stringify([query, options], withAllNumbers)}`;
  const cache = caches[Number(isXml)]!;
  let evaluate = cache.get(key);
  if (evaluate !== undefined) return evaluate;
  try {
    evaluate = new Compiler(isXml).any(parseXPath(query, options ?? {}));
  } catch (error) {
    throw error instanceof XPathFault ? badQuery(query, error) : error;
  }
  if (key.length <= MAX_CACHED_LENGTH) cache.set(key, evaluate);
  return evaluate;
}

/** JSON would write NaN and both infinities as null. */
function withAllNumbers(_key: string, value: unknown): unknown {
  return typeof value === 'number' ? [toResult(value)] : value;
}

function badQuery(query: string, cause: XPathFault): Error {
  const start = Math.max(0, cause.at - SHOWN_AROUND_FAULT);
  const shown = query.slice(start, cause.at + SHOWN_AROUND_FAULT).replaceAll(/\s/g, ' ');
  const reason = /[.?]$/.test(cause.message) ? cause.message : `${cause.message}.`;
  const hint = /::(?:text$|attr\()|^[\w-]*[.#][a-z]/.test(query) ? '\nThis looks like CSS: give it to css().' : '';
  const picture = `  ${shown}\n  ${' '.repeat(cause.at - start)}^`;
  return usageError(`Bad XPath at character ${cause.at + 1}: ${reason}\n${picture}${hint}`, { cause });
}
