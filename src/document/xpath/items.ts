import type { Document } from '../document.js';

// XPath also counts attributes and namespaces as nodes. An "item" is any of the three as one number that sorts in
// document order: a tree node is its index, and the other two are their element's index plus a fraction. Fractions
// from one half name an attribute; smaller ones name the attribute that declares a namespace.

/** In document order, with no repeats. Lists are shared, so never changed. */
export type Items = readonly number[];

export const XML_NAMESPACE = 'http://www.w3.org/XML/1998/namespace';

/** A tree has under 2^24 nodes, which leaves a double 29 bits for the fraction. */
const SCALE = 2 ** 29;
/** No attribute is at this cell, so it can stand for the `xml` prefix, which needs no declaration. */
const XML_DECLARATION = 1;

export const nodeOf = (item: number): number => item | 0;
export const isTreeNode = (item: number): boolean => (item | 0) === item;
export const attributeItem = (node: number, attribute: number): number => node + 0.5 + attribute / SCALE;
export const isDeclaration = (name: string): boolean => name === 'xmlns' || name.startsWith('xmlns:');
export const localPart = (name: string): string => name.slice(name.indexOf(':') + 1);

/** The attribute that an item is, or a negative number. */
export function attributeOf(item: number): number {
  return (item - nodeOf(item) - 0.5) * SCALE;
}

function declarationOf(item: number): number {
  return (item - nodeOf(item)) * SCALE;
}

export function parentOf(document: Document, item: number): number {
  return isTreeNode(item) ? document.parent(item) : nodeOf(item);
}

/** The namespaces in force at an element. */
export function namespaceItems(document: Document, node: number): Items {
  const nearest = new Map<string, number>();
  for (let element = node; document.isXml && element > 0; element = document.parent(element)) {
    for (const attribute of document.attributes(element)) {
      const name = document.attributeName(attribute);
      if (isDeclaration(name) && name !== 'xmlns:xml' && !nearest.has(name)) nearest.set(name, attribute);
    }
  }
  const declarations = [...nearest.values()].filter((attribute) => document.attributeValue(attribute) !== '');
  return inOrder([XML_DECLARATION, ...declarations].map((declaration) => node + declaration / SCALE));
}

export function textOf(document: Document, item: number): string {
  if (isTreeNode(item)) return document.text(item);
  if (attributeOf(item) >= 0) return document.attributeValue(attributeOf(item));
  return declarationOf(item) === XML_DECLARATION ? XML_NAMESPACE : document.attributeValue(declarationOf(item));
}

/** With its prefix. A namespace is named by the prefix that it binds. */
export function nameOf(document: Document, item: number): string {
  if (isTreeNode(item)) return document.name(item);
  if (attributeOf(item) >= 0) return document.attributeName(attributeOf(item));
  const declaration = declarationOf(item);
  return declaration === XML_DECLARATION ? 'xml' : document.attributeName(declaration).slice('xmlns:'.length);
}

export function namespaceOf(document: Document, item: number): string {
  const name = nameOf(document, item);
  const colon = name.indexOf(':');
  if (colon > 0) return document.lookupNamespace(nodeOf(item), name.slice(0, colon));
  return isTreeNode(item) && document.isElement(item) ? document.lookupNamespace(item, '') : '';
}

/** Sorts items and drops repeats. Most lists are in order already, and cost one look. */
export function inOrder(items: Items): Items {
  let sorted = 1;
  while (sorted < items.length && items[sorted - 1]! < items[sorted]!) sorted++;
  if (sorted >= items.length) return items;
  const distinct: number[] = [];
  let previous = -1;
  for (const item of new Float64Array(items).sort()) {
    // Indexes stay small integers, which the tree reads faster than doubles.
    if (item !== previous) distinct.push(isTreeNode(item) ? nodeOf(item) : item);
    previous = item;
  }
  return distinct;
}

/** How many of `items` come before `item`. */
export function countBefore(items: Items, item: number): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (items[middle]! < item) low = middle + 1;
    else high = middle;
  }
  return low;
}
