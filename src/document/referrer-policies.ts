import type { ReferrerPolicy } from '../model/request.js';
import type { ResponseHeaders } from '../model/response.js';
import { withoutFragment } from '../url/parts.js';
import { DEFAULT_POLICY, policyInHeaders, policyNamed } from '../url/referrer.js';
import type { Document } from './document.js';
import { addressOf } from './element-url.js';
import { ATTRIBUTE_CELLS, NODE_CELLS, SPANS } from './tree/layout.js';
import { typeOf, typeSet } from './tree/names.js';

/** What a page says about `Referer`. It is plain data, so it can outlive the tree and cross threads. */
export interface ReferrerPolicies {
  readonly page: ReferrerPolicy;
  /** For the links and images that have a policy of their own. */
  readonly byUrl: ReadonlyMap<string, ReferrerPolicy>;
}

const META = typeOf('meta');
const mayHavePolicy = typeSet('a area img iframe link script meta template');
/** The words that `<meta name=referrer>` took before the standard. */
const OLD_WORDS: ReadonlyMap<string, ReferrerPolicy> = new Map([
  ['never', 'no-referrer'],
  ['default', DEFAULT_POLICY],
  ['always', 'unsafe-url'],
  ['origin-when-crossorigin', 'origin-when-cross-origin'],
]);

/** Reads the header, the meta tags and the attributes. `undefined` for a page that leaves all to the default. */
export function referrerPoliciesOf(
  headers: ResponseHeaders,
  document: Document | undefined,
): ReferrerPolicies | undefined {
  let page = policyInHeaders(headers) ?? DEFAULT_POLICY;
  const mayHaveOwn = document?.isXml === false && mentionsReferrer(document);
  if (page === DEFAULT_POLICY && !mayHaveOwn) return undefined;
  const byUrl = new Map<string, ReferrerPolicy>();
  if (mayHaveOwn) {
    for (let node = 1; node < document.size; node++) {
      const type = document.type(node);
      if (!mayHavePolicy(type)) continue;
      if (type === META) page = policyOfMeta(document, node) ?? page;
      else if (document.isTemplate(node)) node = document.end(node) - 1;
      else if (mayNamePolicy(document, node)) addElement(byUrl, document, node);
    }
  }
  return page === DEFAULT_POLICY && byUrl.size === 0 ? undefined : { page, byUrl };
}

/** The meta tag's name and both attributes have the word. Searching for it is far quicker than reading each link. */
function mentionsReferrer({ bytes }: Document): boolean {
  return bytes.includes('ferrer', 0, 'latin1') || bytes.includes('FERRER', 0, 'latin1');
}

/** The `referrerPolicy` of a request for `url` from that page. */
export function policyFor(policies: ReferrerPolicies | undefined, url: string): ReferrerPolicy | undefined {
  const policy = policies?.byUrl.get(url) ?? policies?.page;
  return policy === DEFAULT_POLICY ? undefined : policy;
}

/** The policy that a link, an image or a form has of its own. */
export function policyOfElement(document: Document, node: number): ReferrerPolicy | undefined {
  const rel = document.attribute(node, 'rel');
  if (rel !== undefined && /(?:^|\s)noreferrer(?:$|\s)/i.test(rel)) return 'no-referrer';
  const word = document.attribute(node, 'referrerpolicy');
  return word === undefined ? undefined : policyNamed(word);
}

/** Every link of every page is asked, so this looks only at lengths: of `referrerpolicy`, or `rel` with `noreferrer`. */
function mayNamePolicy({ cells }: Document, node: number): boolean {
  const end = cells[(node + 1) * NODE_CELLS + SPANS]!;
  for (let at = cells[node * NODE_CELLS + SPANS]!; at < end; at += ATTRIBUTE_CELLS) {
    const nameLength = cells[at + 1]! - cells[at]!;
    if (nameLength === 14 || (nameLength === 3 && cells[at + 3]! - cells[at + 2]! >= 10)) return true;
  }
  return false;
}

function policyOfMeta(document: Document, node: number): ReferrerPolicy | undefined {
  if (document.attribute(node, 'name')?.toLowerCase() !== 'referrer') return undefined;
  const word = document.attribute(node, 'content')?.trim().toLowerCase() ?? '';
  return OLD_WORDS.get(word) ?? policyNamed(word);
}

/** A lazy image has two addresses. Of several elements with one address, the first counts. */
function addElement(byUrl: Map<string, ReferrerPolicy>, document: Document, node: number): void {
  const policy = policyOfElement(document, node);
  if (policy === undefined) return;
  for (const address of [addressOf(document, node), document.attribute(node, 'src')]) {
    const url = address === undefined ? undefined : document.resolve(address);
    if (url !== undefined && !byUrl.has(withoutFragment(url))) byUrl.set(withoutFragment(url), policy);
  }
}
