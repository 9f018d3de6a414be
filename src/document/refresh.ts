import type { Response } from '../model/response.js';
import { escapeBytes } from '../url/escape-bytes.js';
import { isHttp, withoutFragment } from '../url/parts.js';
import { resolveUrl } from '../url/resolve.js';
import { buildTree } from './build.js';
import { decodeText, encodingOfBom } from './charset.js';
import { contentOf } from './content.js';
import { Document } from './document.js';

/** A page that waits longer is meant to be read. */
const MAX_DELAY_SECONDS = 5;
const SEARCHED_BYTES = 1 << 20;
/** How far a `<meta>` is taken to reach past its `http-equiv`. */
const TAG_BYTES = 8192;
const REFRESH = /^\s*(?=[\d.])(\d*)(?:\.[\d.]*)?(?:$|(?=[\s;,])\s*[;,]?\s*(?:url\s*=\s*)?([^]*))/i;

/** Where a `Refresh` header or `<meta http-equiv=refresh>` sends a browser at once, if that is another HTTP URL. */
export function refreshTarget(response: Response): string | undefined {
  const refresh = inHeader(response) ?? inBody(response);
  if (refresh?.url === undefined || refresh.seconds > MAX_DELAY_SECONDS || !isHttp(refresh.url)) return undefined;
  return withoutFragment(refresh.url) === withoutFragment(response.url) ? undefined : refresh.url;
}

interface Refresh {
  seconds: number;
  /** Missing when the page reloads itself. */
  url: string | undefined;
}

function inHeader({ headers, url }: Response): Refresh | undefined {
  if (headers.refresh === undefined) return undefined;
  // A header's characters are bytes.
  return parseRefresh(escapeBytes(headers.refresh), (href) => resolveUrl(href, url));
}

function inBody(response: Response): Refresh | undefined {
  const { body } = response;
  const searched = body.length > SEARCHED_BYTES ? body.subarray(0, SEARCHED_BYTES) : body;
  const bom = encodingOfBom(body);
  const last = bom?.startsWith('utf-16')
    ? 2 * decodeText(searched, bom).toLowerCase().lastIndexOf('http-equiv')
    : Math.max(lastMention(searched, 'quiv'), lastMention(searched, 'QUIV'));
  if (last < 0) return undefined;
  const { kind, encoding } = contentOf(response);
  if (kind !== 'html') return undefined;

  // Only a parser can tell a real element from one in a comment, a script or a noscript.
  const start = body.subarray(0, last + TAG_BYTES);
  const document = new Document(buildTree(start, encoding, 'html'), start, { url: response.url, encoding });
  for (let node = 1; node < document.size; node++) {
    const name = document.name(node);
    if (name === 'noscript' || name === 'template') node = document.end(node) - 1;
    if (name !== 'meta' || document.attribute(node, 'http-equiv')?.toLowerCase() !== 'refresh') continue;
    const refresh = parseRefresh(document.attribute(node, 'content') ?? '', (href) => document.resolve(href));
    if (refresh !== undefined) return refresh;
  }
  return undefined;
}

/** Where `http-equiv=refresh` last stands, or -1. The search starts from its rarest letter, which is much faster. */
function lastMention(body: Buffer, needle: string): number {
  let last = -1;
  for (let at = body.indexOf(needle, 0, 'latin1'); at >= 0; at = body.indexOf(needle, at + 4, 'latin1')) {
    if (/^\s*=\s*["']?refresh/i.test(body.toString('latin1', at + 4, at + 36))) last = at;
  }
  return last;
}

/** The HTML standard's "shared declarative refresh steps". */
function parseRefresh(value: string, resolve: (href: string) => string | undefined): Refresh | undefined {
  const match = REFRESH.exec(value);
  if (match === null) return undefined;
  const [, seconds = '', rest = ''] = match;
  const href = /^["']/.test(rest) ? rest.slice(1).split(rest[0]!, 1)[0]! : rest;
  return { seconds: Number(seconds), url: href === '' ? undefined : resolve(href) };
}
