// The W3C's Referrer Policy: how much of a page's URL the requests that it leads to may tell.
import type { ReferrerPolicy, Request } from '../model/request.js';
import { type ResponseHeaders, withoutCredentials } from '../model/response.js';
import { originOf, withoutFragment } from './parts.js';

type Share = 'url' | 'origin' | 'nothing';

const SHARES: Readonly<Record<ReferrerPolicy, readonly [sameOrigin: Share, crossOrigin: Share, downgrade: Share]>> = {
  'no-referrer': ['nothing', 'nothing', 'nothing'],
  'same-origin': ['url', 'nothing', 'nothing'],
  'strict-origin': ['origin', 'origin', 'nothing'],
  'strict-origin-when-cross-origin': ['url', 'origin', 'nothing'],
  origin: ['origin', 'origin', 'origin'],
  'origin-when-cross-origin': ['url', 'origin', 'origin'],
  'no-referrer-when-downgrade': ['url', 'url', 'nothing'],
  'unsafe-url': ['url', 'url', 'url'],
};

export const DEFAULT_POLICY: ReferrerPolicy = 'strict-origin-when-cross-origin';
/** Only the origin of a longer URL is sent, since servers refuse long headers. */
const MAX_LENGTH = 4096;

/** The `Referer` that a request may carry. */
export function refererOf({ url, referrer, referrerPolicy = DEFAULT_POLICY }: Request): string | undefined {
  if (referrer === undefined) return undefined;
  const origin = originOf(referrer);
  const [same, cross, downgrade] = SHARES[referrerPolicy];
  const isDowngrade = referrer.startsWith('https:') && !url.startsWith('https:');
  const share = isDowngrade ? downgrade : origin === originOf(url) ? same : cross;
  if (share === 'nothing') return undefined;
  const whole = withoutCredentials(withoutFragment(referrer));
  return share === 'url' && whole.length <= MAX_LENGTH ? whole : `${origin}/`;
}

/** The policy that a word names, in any letter case. */
export function policyNamed(word = ''): ReferrerPolicy | undefined {
  const name = word.trim().toLowerCase();
  return Object.hasOwn(SHARES, name) ? (name as ReferrerPolicy) : undefined;
}

/** The last known policy in a response's `Referrer-Policy`. */
export function policyInHeaders(headers: ResponseHeaders): ReferrerPolicy | undefined {
  return headers['referrer-policy']
    ?.split(',')
    .map((word) => policyNamed(word))
    .findLast(Boolean);
}
