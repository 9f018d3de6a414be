import { hash } from 'node:crypto';
import type { RequestFields } from '../model/request.js';
import { withoutCredentials } from '../model/response.js';
import type { Fingerprint } from '../model/store.js';
import { withoutFragment } from './parts.js';
import { countedRoute } from './route.js';

const UNRESERVED = /[\w.~-]/;

/**
 * One spelling for all that is surely the same page. It takes a serialised URL, in which case, default port and dot
 * segments are already settled. Escapes are compared as bytes, because a query may be in any charset.
 */
export function canonicalUrl(url: string): string {
  let text = withoutCredentials(withoutFragment(url));
  // Beside a stray percent sign, an escape that is undone could form another: `%a%34` is not `%a4`.
  if (text.includes('%') && !/%(?![\da-f]{2})/i.test(text)) text = text.replaceAll(/%[\da-f]{2}/gi, plainestEscape);
  const query = text.indexOf('?') + 1;
  if (query === 0 || !text.includes('&', query)) return text;
  return text.slice(0, query) + text.slice(query).split('&').toSorted(byName).join('&');
}

function plainestEscape(escape: string): string {
  const character = String.fromCharCode(Number.parseInt(escape.slice(1), 16));
  return UNRESERVED.test(character) ? character : escape.toUpperCase();
}

/** Pairs with one name keep their order: `a=1&a=2` may not be `a=2&a=1`. */
function byName(left: string, right: string): number {
  const [a, b] = [left.split('=', 1)[0]!, right.split('=', 1)[0]!];
  return a < b ? -1 : Number(a > b);
}

/** 128 bits of a hash of `key`, as hex. */
export function idOf(key: string | Uint8Array): string {
  return hash('sha256', key, 'hex').slice(0, 32);
}

/**
 * What makes two requests the same: the method, the canonical URL, the body, and the route of a rendered page.
 *
 * @example
 * fingerprint(request('https://example.com/?b=2&a=1#top')).key; // 'https://example.com/?a=1&b=2'
 */
export function fingerprint(
  request: Pick<RequestFields, 'url' | 'body' | 'route' | 'render'> & { method: string },
): Fingerprint {
  let key = canonicalUrl(request.url) + countedRoute(request);
  if (request.method !== 'GET') key += ` ${request.method}`;
  if (request.body?.length) key += ` ${idOf(request.body)}`;
  return { id: idOf(key), key };
}
