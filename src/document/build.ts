import { asBuffer } from '../model/response.js';
import { decodeText } from './charset.js';
import { Draft } from './tree/draft.js';
import type { TreeData } from './tree/layout.js';
import { buildWithParse5 } from './tree/parse5-builder.js';
import { buildXml } from './tree/xml-builder.js';

export type { TreeData };

/** Building is synchronous, so all the pages of a thread can share this scratch memory. */
const draft = new Draft();

/** Parses a body. Throws a PageError if it is past a limit. */
export function buildTree(body: Uint8Array, encoding: string, kind: 'html' | 'xml'): TreeData {
  const text = decodeText(asBuffer(body), encoding);
  return kind === 'xml' ? buildXml(text, draft) : buildWithParse5(text, draft);
}

/** What `postMessage` can move, and need not copy. */
export function transferablesOf(data: TreeData): ArrayBuffer[] {
  return data.bytes === undefined ? [data.cells.buffer] : [data.cells.buffer, data.bytes.buffer];
}
