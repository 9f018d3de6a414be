import { isPlainObject, type Json } from '../model/json.js';
import { selectCss } from './css/select.js';
import type { Document } from './document.js';

/**
 * The things that a page describes in JSON-LD, in order. Lists and `@graph` are flattened, and each member of a graph
 * gets the graph's `@context`. A block that is no JSON is left out, and costs no other.
 */
export function jsonLdOf(document: Document): Json[] {
  const scripts = selectCss(document, 0, 'script[type*="application/ld+json" i]');
  const things: Json[] = [];
  const pending = scripts.map(({ node }) => parseBlock(document.text(node))).reverse();
  while (pending.length > 0) {
    const value = pending.pop();
    if (Array.isArray(value)) for (const member of value.toReversed()) pending.push(member);
    if (!isPlainObject(value)) continue;
    const { '@graph': graph, ...thing } = value;
    if (graph === undefined || '@type' in thing) things.push(thing as Json);
    const context = '@context' in thing ? { '@context': thing['@context'] } : {};
    pending.push(
      [graph]
        .flat()
        .filter(isPlainObject)
        .map((member) => ({ ...context, ...member })),
    );
  }
  return things;
}

/** Templates wrap the JSON in comment or CDATA marks, and leave raw line ends in strings and commas at the end. */
function parseBlock(text: string): unknown {
  const bare = text.replace('<![CDATA[', '').replace(']]>', '');
  const json = bare.slice(bare.search(/[[{]/), Math.max(bare.lastIndexOf('}'), bare.lastIndexOf(']')) + 1);
  let [isInString, escapedAt] = [false, -1];
  const mend = (mark: string, at: number): string => {
    if (at === escapedAt) return mark;
    if (mark === '\\') escapedAt = at + 1;
    else if (mark === '"') isInString = !isInString;
    else if (mark === ',') return isInString ? mark : '';
    else if (isInString) return JSON.stringify(mark).slice(1, -1);
    return mark;
  };
  return parsed(text) ?? parsed(json.replaceAll(/["\\\0-\x1f]|,(?=\s*[\]}])/g, mend));
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/**
 * The `content` of each `<meta>` by its `name`, `property`, `itemprop` or `http-equiv`, in lower case: `description`,
 * `og:title`. Of several with one name, the first that is not empty counts.
 */
export function metaOf(document: Document): Record<string, string> {
  const values = new Map<string, string>();
  for (const { node } of selectCss(document, 0, 'meta[content]')) {
    const content = document.attribute(node, 'content')!.trim();
    for (const attribute of ['name', 'property', 'itemprop', 'http-equiv']) {
      const name = document.attribute(node, attribute)?.trim().toLowerCase();
      if (name && !values.get(name)) values.set(name, content);
    }
  }
  return Object.fromEntries(values);
}
