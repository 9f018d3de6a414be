import { selectCss } from '../document/css/select.js';
import type { Document } from '../document/document.js';
import { PageError } from '../model/errors.js';
import { isPlainObject, type Json } from '../model/json.js';
import { readUntidyJson } from './untidy-json.js';

/**
 * The things that a page describes in JSON-LD, in order. Lists and `@graph` are flattened, and each member of a graph
 * gets the graph's `@context`. A block that cannot be read costs no other, and `onBadBlock` is told why.
 */
export function jsonLdOf(document: Document, onBadBlock: (reason: string) => void = () => {}): Json[] {
  const scripts = selectCss(document, 0, 'script[type*="application/ld+json" i]');
  const things: Json[] = [];
  const pending: unknown[] = scripts.map(({ node }) => valuesIn(document.text(node), onBadBlock)).reverse();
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

function valuesIn(block: string, onBadBlock: (reason: string) => void): Json[] {
  try {
    const { values, isWhole } = readUntidyJson(block);
    if (!isWhole) onBadBlock('it is not JSON');
    return values;
  } catch (error) {
    if (!(error instanceof PageError)) throw error;
    onBadBlock(error.message);
    return [];
  }
}
