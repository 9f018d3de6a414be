import { selectCss } from '../document/css/select.js';
import type { Document } from '../document/document.js';

const KEYS = ['name', 'property', 'itemprop', 'http-equiv'];

/**
 * The `content` of each `<meta>` by its `name`, `property`, `itemprop` or `http-equiv`, in lower case: `description`,
 * `og:title`. Of several with one name, the first that is not empty counts.
 */
export function metaOf(document: Document): Record<string, string> {
  return Object.fromEntries(Object.entries(allMetaOf(document)).map(([name, [first = '']]) => [name, first]));
}

/** Like {@link metaOf}, with every content that is not empty. */
export function allMetaOf(document: Document): Record<string, string[]> {
  return Object.fromEntries([...metaTagsOf(document)].map(([name, nodes]) => [name, contentsOf(document, nodes)]));
}

/** The `<meta>` elements that have a `content`, by each of their names. */
export function metaTagsOf(document: Document): Map<string, number[]> {
  const tags = new Map<string, number[]>();
  const add = (node: number, key: string): void => {
    const name = document.attribute(node, key)?.trim().toLowerCase();
    if (!name) return;
    const nodes = tags.get(name);
    if (nodes === undefined) tags.set(name, [node]);
    else if (nodes.at(-1) !== node) nodes.push(node);
  };
  selectCss(document, 0, 'meta[content]').forEach(({ node }) => KEYS.forEach((key) => add(node, key)));
  return tags;
}

/** The contents of some `<meta>` elements that are not empty. */
export function contentsOf(document: Document, nodes: readonly number[]): string[] {
  return nodes.map((node) => document.attribute(node, 'content')!.trim()).filter(Boolean);
}
