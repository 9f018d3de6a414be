import { PageError } from '../../model/errors.js';

/** The standard's algorithm looks through the open elements for many tags, so depth multiplies a page's cost. */
export const MAX_DEPTH = 4096;
/** Repairs copy elements, so a small page can ask for a huge tree. Attributes count as nodes. */
export const MAX_NODES = 16_000_000;

export function tooDeep(): PageError {
  return new PageError('too-deep', `the page nests elements deeper than the limit of ${MAX_DEPTH} levels`);
}

export function tooManyNodes(limit = MAX_NODES): PageError {
  return new PageError('too-complex', `the page makes more nodes and attributes than the limit of ${limit}`);
}
