import { isAscii } from 'node:buffer';
import { asBuffer } from '../model/response.js';
import { decodeText, utf8Start } from './charset.js';
import { Draft } from './tree/draft.js';
import { buildFast } from './tree/fast/builder.js';
import type { TreeData } from './tree/layout.js';
import { buildWithParse5 } from './tree/parse5-builder.js';
import { buildXml } from './tree/xml-builder.js';
import { xhtmlAsHtml } from './xhtml.js';

export type { TreeData };

/** The rules that a body is parsed by. */
export type Syntax = 'html' | 'xhtml' | 'xml';

const BARE_TABLE_PART = /^(?:\s|<!--(?:(?!-->)[^])*-->)*<(?:tr|td|th|tbody|thead|tfoot)[\s>]/i;
const UNLIKE_ASCII = new Set(['utf-16le', 'utf-16be', 'iso-2022-jp', 'replacement']);

/** Building is synchronous, so all the pages of a thread can share this scratch memory. */
const draft = new Draft();

/** Parses a body. Throws a PageError if it is past a limit. */
export function buildTree(body: Uint8Array, encoding: string, syntax: Syntax): TreeData {
  const original = asBuffer(body);
  if (syntax === 'xml') return buildXml(decodeText(original, encoding), draft);
  const bytes = withTableAround(
    syntax === 'xhtml' ? Buffer.from(xhtmlAsHtml(decodeText(original, encoding))) : toUtf8(original, encoding),
  );
  if (!buildFast(bytes, utf8Start(bytes), draft)) return buildWithParse5(decodeText(bytes, 'utf-8'), draft);
  // A small Buffer is a view of a shared pool, which must not be transferred.
  return draft.finish({ kind: 'html', bytes: bytes === original ? undefined : new Uint8Array(bytes), isSource: true });
}

/** What `postMessage` can move, and need not copy. */
export function transferablesOf(data: TreeData): ArrayBuffer[] {
  return data.bytes === undefined ? [data.cells.buffer] : [data.cells.buffer, data.bytes.buffer];
}

function toUtf8(body: Buffer, encoding: string): Buffer {
  if (encoding === 'utf-8' || (!UNLIKE_ASCII.has(encoding) && isAscii(body))) return body;
  return Buffer.from(decodeText(body, encoding));
}

/** Sites send bare rows for a script to put into a table. Outside one, the standard would drop their tags. */
function withTableAround(bytes: Buffer): Buffer {
  const start = utf8Start(bytes);
  if (!BARE_TABLE_PART.test(bytes.toString('latin1', start, 1024))) return bytes;
  return Buffer.concat([Buffer.from('<table>'), bytes.subarray(start)]);
}
