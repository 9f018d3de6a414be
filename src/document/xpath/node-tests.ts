import type { Document } from '../document.js';
import { COMMENT, FIRST_ELEMENT, INSTRUCTION } from '../tree/layout.js';
import { lowerAscii } from '../tree/names.js';
import { isTreeNode, localPart, nameOf, namespaceOf } from './items.js';
import type { NameTest, NodeTest, Step } from './syntax.js';

export type Test = (document: Document, item: number) => boolean;

/** The one name that a test takes, if it can be looked up as it is written. HTML has no namespaces and no case. */
export function plainName(test: NodeTest, isXml: boolean): string | undefined {
  if (test.kind !== 'name' || test.name.endsWith('*')) return undefined;
  if (!isXml) return lowerAscii(test.name);
  return test.namespace === undefined ? test.name : undefined;
}

/** Whether an item on a step's axis passes its node test. */
export function nodeTest({ axis, test }: Step, isXml: boolean): Test {
  if (test.kind === 'node') return () => true;
  const isOwned = axis === 'attribute' || axis === 'namespace';
  if (isOwned) return test.kind === 'name' ? nameTest(test, isXml) : () => false;
  const passes = treeTest(test, isXml);
  // Only these axes can start at an attribute and stay there.
  return axis.endsWith('self') ? (document, item) => isTreeNode(item) && passes(document, item) : passes;
}

function treeTest(test: NodeTest, isXml: boolean): Test {
  if (test.kind === 'instruction') {
    const { target } = test;
    return (document, node) =>
      document.type(node) === INSTRUCTION && (target === undefined || document.name(node) === target);
  }
  if (test.kind === 'comment') return (document, node) => document.type(node) === COMMENT;
  if (test.kind !== 'name') return (document, node) => document.isText(node);
  if (test.name === '*') return (document, node) => document.type(node) >= FIRST_ELEMENT;
  const isNamed = nameTest(test, isXml);
  return (document, node) => document.isElement(node) && isNamed(document, node);
}

function nameTest(test: NameTest, isXml: boolean): Test {
  if (test.name === '*') return () => true;
  const name = isXml ? test.name : lowerAscii(test.name);
  if (test.namespace === undefined || !isXml) {
    if (name.endsWith('*')) return (document, item) => nameOf(document, item).startsWith(name.slice(0, -1));
    return (document, item) => nameOf(document, item) === name;
  }
  const local = localPart(name);
  return (document, item) =>
    (local === '*' || localPart(nameOf(document, item)) === local) && namespaceOf(document, item) === test.namespace;
}
