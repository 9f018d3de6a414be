import { selectCss } from '../document/css/select.js';
import type { Document } from '../document/document.js';

/**
 * The `content` of each `<meta>` by its `name`, `property`, `itemprop` or `http-equiv`, in lower case: `description`,
 * `og:title`. Of several with one name, the first that is not empty counts.
 */
export function metaOf(document: Document): Record<string, string> {
  return Object.fromEntries(Object.entries(allMetaOf(document)).map(([name, [first = '']]) => [name, first]));
}

/** Like {@link metaOf}, with every content that is not empty. */
export function allMetaOf(document: Document): Record<string, string[]> {
  const values = new Map<string, string[]>();
  for (const { node } of selectCss(document, 0, 'meta[content]')) {
    const content = document.attribute(node, 'content')!.trim();
    const names = ['name', 'property', 'itemprop', 'http-equiv'].map((attribute) =>
      document.attribute(node, attribute)?.trim().toLowerCase(),
    );
    for (const name of new Set(names)) {
      if (!name) continue;
      if (!values.has(name)) values.set(name, []);
      if (content !== '') values.get(name)!.push(content);
    }
  }
  return Object.fromEntries(values);
}
