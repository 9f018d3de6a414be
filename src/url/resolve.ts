import { createRequire } from 'node:module';
import type * as Whatwg from '@exodus/bytes/whatwg.js';
import { isHttp, pathStart } from './parts.js';

const require = createRequire(import.meta.url);
let tables: unknown;
let whatwg: typeof Whatwg | undefined;

/** A path, with or without a query, in which the URL parser would change nothing: no scheme, host or dot segment. */
const PLAIN_PATH = /^(?!\/\/)(?![^?]*(?:^|\/)\.)[\w/~,;=&+.-]+(?:\?[\w/~,;=&+.%:?-]*)?$/;
/** The same for a whole URL: a host that is plainly a lower-case domain, with no port and no punycode to check. */
const PLAIN_URL = /^https?:\/\/(?:(?!xn--)[a-z\d-]+\.)+[a-z]+(?:\/(?!\.)[\w~,;=&+.:-]*)+(?:\?[\w/~,;=&+.%:?-]*)?$/;
/** The same for every encoding: printable ASCII, and the white space that the parser removes. */
const ASCII = /^[\t\n\r -~]*$/;
/** The regex keeps a place for each segment. */
const LONGEST_PLAIN = 2000;
const QUERY_ESCAPES = ' "#\'<>';
const ENCODED_AS_UTF8 = new Set(['utf-8', 'utf-16le', 'utf-16be', 'replacement']);

/**
 * The absolute URL that a browser makes of `href`, or `undefined` if there is none. `base` is a serialised URL.
 * The query is written in `encoding`, the charset of the page that holds the link.
 *
 * @example
 * resolveUrl('../b?q=中', 'https://example.com/a/', 'gbk'); // 'https://example.com/b?q=%D6%D0'
 */
export function resolveUrl(href: string, base: string, encoding = 'utf-8'): string | undefined {
  if (href.length < LONGEST_PLAIN && PLAIN_URL.test(href)) return href;
  if (PLAIN_PATH.test(href) && isHttp(base)) {
    const path = pathStart(base);
    const afterPath = base.search(/[?#]|$/);
    if (path > 0 && path < afterPath) {
      return base.slice(0, href.startsWith('/') ? path : base.lastIndexOf('/', afterPath) + 1) + href;
    }
  }
  const url = parse(href, base);
  if (url === undefined || ENCODED_AS_UTF8.has(encoding) || ASCII.test(href)) return url;
  return /^(?:https?|ftp|file):/.test(url) ? parse(withEncodedQuery(href, encoding), base) : url;
}

function parse(href: string, base: string): string | undefined {
  try {
    return new URL(href, base).href;
  } catch {
    return undefined;
  }
}

function withEncodedQuery(href: string, encoding: string): string {
  // The encoder would escape the white space that the parser drops, so that goes first.
  let end = href.length;
  while (href.charCodeAt(end - 1) <= 0x20) end--;
  const tidy = href.slice(0, end).replaceAll(/[\t\n\r]/g, '');
  return tidy.replace(
    /^([^?#]*\?)([^#]*)/,
    (_, before: string, query: string) => before + percentEncode(query, encoding, QUERY_ESCAPES),
  );
}

/** The URL standard's "percent-encode after encoding". `escapes` lists the printable ASCII that is escaped too. */
export function percentEncode(text: string, encoding: string, escapes: string, spaceAsPlus = false): string {
  // Loading this module is what gives the encoder its multi-byte tables.
  if (encoding !== 'utf-8') tables ??= require('@exodus/bytes/encoding.js');
  whatwg ??= require('@exodus/bytes/whatwg.js') as typeof Whatwg;
  return whatwg.percentEncodeAfterEncoding(encoding, text, escapes, spaceAsPlus);
}
