import type { Document } from '../document.js';
import { attributeItem, isDeclaration, isTreeNode, namespaceItems, parentOf } from './items.js';
import { nodeTest, plainName, type Test } from './node-tests.js';
import type { Step } from './syntax.js';

// The axes that stay inside a node or go straight up from it. They are walked afresh from each node.

/**
 * Adds the items on an axis that pass the node test to `found`, in document order. Ancestors before `after` are left
 * out: an earlier node of the same list has already given them.
 */
export type Collect = (document: Document, item: number, found: number[], after: number) => void;

export function collectorOf(step: Step, isXml: boolean): Collect {
  const passes = nodeTest(step, isXml);
  const name = plainName(step.test, isXml);
  const self: Collect = (document, item, found) => {
    if (item >= 0 && passes(document, item)) found.push(item);
  };
  switch (step.axis) {
    case 'child':
      return children(passes);
    case 'descendant':
      return descendants(passes, name);
    case 'descendant-or-self':
      return both(self, descendants(passes, name));
    case 'parent':
      return (document, item, found) => self(document, parentOf(document, item), found, 0);
    case 'ancestor':
      return ancestors(passes);
    case 'ancestor-or-self':
      return both(ancestors(passes), self);
    case 'attribute':
      return name === undefined || (isXml && isDeclaration(name)) ? attributes(passes) : attributeNamed(name);
    case 'namespace':
      return (document, item, found) => {
        if (!isTreeNode(item) || !document.isElement(item)) return;
        for (const namespace of namespaceItems(document, item)) self(document, namespace, found, 0);
      };
    default:
      return self;
  }
}

function both(first: Collect, second: Collect): Collect {
  return (document, item, found, after) => {
    first(document, item, found, after);
    second(document, item, found, after);
  };
}

function children(passes: Test): Collect {
  return (document, item, found) => {
    if (!isTreeNode(item)) return;
    for (let child = item + 1, end = document.end(item); child < end; child = document.end(child)) {
      if (passes(document, child)) found.push(child);
    }
  };
}

function descendants(passes: Test, name: string | undefined): Collect {
  return (document, item, found) => {
    if (!isTreeNode(item)) return;
    const end = document.end(item);
    if (name === undefined) {
      for (let node = item + 1; node < end; node++) if (passes(document, node)) found.push(node);
    } else {
      const type = document.typeNamed(name);
      for (let node = item + 1; node < end; node++) if (document.type(node) === type) found.push(node);
    }
  };
}

function ancestors(passes: Test): Collect {
  return (document, item, found, after) => {
    const upwards: number[] = [];
    for (let node = parentOf(document, item); node >= after; node = document.parent(node)) {
      if (passes(document, node)) upwards.push(node);
    }
    while (upwards.length > 0) found.push(upwards.pop()!);
  };
}

function attributes(passes: Test): Collect {
  return (document, item, found) => {
    if (!isTreeNode(item)) return;
    for (const attribute of document.attributes(item)) {
      if (document.isXml && isDeclaration(document.attributeName(attribute))) continue;
      if (passes(document, attributeItem(item, attribute))) found.push(attributeItem(item, attribute));
    }
  };
}

function attributeNamed(name: string): Collect {
  return (document, item, found) => {
    const attribute = isTreeNode(item) ? document.findAttribute(item, name) : -1;
    if (attribute >= 0) found.push(attributeItem(item, attribute));
  };
}
