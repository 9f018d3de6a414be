import type { Response } from '../model/response.js';
import { buildTree } from './build.js';
import { contentOf } from './content.js';
import { Document } from './document.js';

/** Parses a response on this thread, if it is HTML: for the few that must be looked into before they are pages. */
export function htmlDocumentOf(response: Response): Document | undefined {
  const { kind, encoding } = contentOf(response);
  if (kind !== 'html') return undefined;
  return new Document(buildTree(response.body, encoding, 'html'), response.body, { url: response.url, encoding });
}
