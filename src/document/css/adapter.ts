import type { Options } from 'css-select';
import type { Selector as Token } from 'css-what';
import type { Document } from '../document.js';
import { cssSelect } from '../libraries.js';
import { perDocument, type Test } from './steps.js';

const knownChildren = perDocument(() => new Map<number, number[]>());

/** css-select asks for the same list once for each sibling. */
function childrenOf(document: Document, node: number): number[] {
  const known = knownChildren(document);
  if (!known.has(node)) known.set(node, document.children(node));
  return known.get(node)!;
}

/** Has css-select match one token: an attribute operator, or a pseudo-class such as `:checked` or `:lang()`. */
export function libraryTest(token: Token, isXml: boolean): Test {
  // An adapter's methods are given only a node, so the document is set around each call.
  let current: Document | undefined;
  const adapter: Options<number, number>['adapter'] = {
    isTag: (node): node is number => current!.isElement(node),
    getName: (node) => current!.name(node),
    getAttributeValue: (node, name) => current!.attribute(node, name),
    hasAttrib: (node, name) => current!.findAttribute(node, name) >= 0,
    getParent: (node) => (current!.parent(node) > 0 ? current!.parent(node) : null),
    getChildren: (node) => childrenOf(current!, node),
    getSiblings: (node) => childrenOf(current!, current!.parent(node)),
    prevElementSibling(node) {
      let previous = current!.previousSibling(node);
      while (previous >= 0 && !current!.isElement(previous)) previous = current!.previousSibling(previous);
      return previous < 0 ? null : previous;
    },
    getText: (node) => current!.text(node),
    removeSubsets: (nodes) => nodes,
  };
  // Its cache is a WeakMap, which cannot hold numbers.
  const matches = cssSelect().compile<number, number>([[token]], { adapter, xmlMode: isXml, cacheResults: false });
  return (document, node) => {
    current = document;
    const result = matches(node);
    current = undefined;
    return result;
  };
}
