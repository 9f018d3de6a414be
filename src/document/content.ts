import { usageError } from '../model/errors.js';
import type { Response } from '../model/response.js';
import type { Syntax } from './build.js';
import { decodeText, encodingInHtml, encodingInXml, encodingNamed, encodingOfBom, guessEncoding } from './charset.js';

export type ContentKind = 'html' | 'xml' | 'json' | 'text' | 'binary';

/** What a response's body is, and how to read it. */
export interface ContentFacts {
  readonly kind: ContentKind;
  readonly syntax: Syntax;
  /** The Encoding Standard's name, in lower case. */
  readonly encoding: string;
}

export interface Content extends ContentFacts {
  /** Decodes the body on the first call. */
  text(): string;
}

const SNIFFED_BYTES = 512;
const CHARSET = /^(?:[^"]|"[^"]*")*?;\s*charset\s*=\s*["']?([^\s"';,]+)/i;
const HEADER_VALUES = /(?:[^",]|"[^"]*"?)+/g;
const FILE_SIGNATURE =
  /^(?:%PDF-|%!PS|GIF8[79]a|\x89PNG|\xff\xd8\xff|PK\x03\x04|\x1f\x8b|RIFF[^]{4}[A-Z]{3}|OggS|wOF[F2]|Rar!)/;
const CONTROL_BYTES = /[\0-\x08\x0e-\x1a\x1c-\x1f]/g;
const FEED = /^\s*(?:<\?[^>]*>\s*|<!--[^>]*>\s*)*<(?:rss|feed|urlset|sitemapindex|rdf:RDF)[\s>]/;

/**
 * Finds a body's kind and charset as a browser does. `encodingOverride` beats what the headers and the page declare,
 * but not a byte order mark.
 */
export function contentOf(response: Response, encodingOverride?: string): Content {
  const { body } = response;
  const { type, charset } = mediaTypeOf(response.headers['content-type'] ?? '');
  const given =
    encodingNamed(response.encoding) ??
    encodingOfBom(body) ??
    checkedEncoding(encodingOverride) ??
    encodingNamed(charset);
  const kind = kindOf(type, startOf(body, given));
  const syntax = kind === 'xml' ? kind : type === 'application/xhtml+xml' ? 'xhtml' : 'html';
  return contentFrom({ kind, syntax, encoding: given ?? encodingInBody(body, kind, syntax) }, body);
}

export function contentFrom({ kind, syntax, encoding }: ContentFacts, body: Buffer): Content {
  let text: string | undefined;
  return { kind, syntax, encoding, text: () => (text ??= decodeText(body, encoding)) };
}

/** The standard's name for the `encoding` option. Throws a usage error if there is none. */
export function checkedEncoding(label: string | undefined): string | undefined {
  const encoding = encodingNamed(label);
  if (label === undefined || encoding !== undefined) return encoding;
  throw usageError(`"${label}" is not an encoding that browsers know. Use a label such as utf-8, gbk or windows-1252.`);
}

/** Of repeated Content-Type lines the last counts, and takes a charset only from those of its own type, as in Fetch. */
function mediaTypeOf(header: string): { type: string; charset: string | undefined } {
  let type = 'unknown/unknown';
  let charset: string | undefined;
  for (const value of header.includes(',') ? (header.match(HEADER_VALUES) ?? []) : [header]) {
    const named = /^\s*([\w.+-]+\/[\w.+-]+)/.exec(value)?.[1]!.toLowerCase() ?? type;
    charset = CHARSET.exec(value)?.[1] ?? (named === type ? charset : undefined);
    type = named;
  }
  return { type, charset };
}

function encodingInBody(body: Buffer, kind: ContentKind, syntax: Syntax): string {
  if (kind === 'binary') return 'utf-8';
  const declared = syntax === 'html' ? undefined : encodingInXml(body);
  return declared ?? (kind === 'html' ? encodingInHtml(body) : undefined) ?? guessEncoding(body);
}

/** The first bytes, in a form in which ASCII reads as itself. */
function startOf(body: Buffer, encoding: string | undefined): string {
  if (encoding?.startsWith('utf-16')) return decodeText(body.subarray(0, SNIFFED_BYTES), encoding);
  return body.toString('latin1', encodingOfBom(body) === undefined ? 0 : 3, SNIFFED_BYTES);
}

function kindOf(type: string, start: string): ContentKind {
  if (isBinary(start)) return 'binary';
  // Servers label feeds and sitemaps as anything, and as HTML their <link> elements would lose their text.
  if (FEED.test(start)) return 'xml';
  if (type === 'text/html' || type === 'application/xhtml+xml') return 'html';
  if (/[/+]xml$/.test(type)) return 'xml';
  if (/[/+]json$/.test(type)) return 'json';
  if (/^text\/|script$|json|yaml$|urlencoded$/.test(type)) return 'text';
  if (type.endsWith('/unknown')) return sniffedKind(start);
  return start.startsWith('<?xml') ? 'xml' : 'binary';
}

function sniffedKind(start: string): ContentKind {
  if (/^\s*<\?xml/.test(start)) return /<(?:!doctype )?html/i.test(start) ? 'html' : 'xml';
  if (/^\s*<[!a-z]/i.test(start)) return 'html';
  return /^\s*[[{]/.test(start) ? 'json' : 'text';
}

function isBinary(start: string): boolean {
  if (/^\s*<|^[\0-\x20]*<(?:!--|!doctype|html|head|title|meta|link|script|body|div|table)/i.test(start)) return false;
  // Text may hold a stray control byte; compressed data has one in ten.
  return FILE_SIGNATURE.test(start) || (start.match(CONTROL_BYTES)?.length ?? 0) > Math.max(1, start.length / 32);
}
