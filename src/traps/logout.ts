// The link that ends a session. It is the one trap that must be told by its looks: one visit is one too many.
import { unescape } from 'node:querystring';
import type { Document } from '../document/document.js';
import { readableText } from '../document/readable-text.js';
import { typeOf } from '../document/tree/names.js';
import { targetOf } from '../url/parts.js';

const VERB =
  '(?:log|sign)[-_ ]?(?:out|off)|loginout|abmelden|ausloggen|d[eé]connexion|cerrar[-_ ]sesi[oó]n|uitloggen|tuichu';
/** The whole of a segment, a parameter's name or its value, as in `/user/logout.php`, `?do=doLogout` and `?logout=1`. */
const IN_URL = new RegExp(
  `(?:^|[/?&=.!])(?:(?:do|user|customer|member|account|sso|auth)[-_]?)?(?:${VERB})(?:$|[/?&=.;])`,
  'i',
);
const ABOUT_IT = /\/(?:help|docs?|faq|wiki|blog|tags?|topics?|questions|articles?)\/|[?&](?:q|query|search|tag)=/i;
const LABEL = new RegExp(
  String.raw`^\P{L}*(?:${VERB}|log me out|se déconnecter|выйти|выход|(?:安全)?(?:退出|注销|登出)(?:登[录陆錄入]|系统|账[号户])?|ログアウト|로그아웃)(?:\P{L}*| ?[([].*| \S+@\S+)$`,
  'iu',
);
const A = typeOf('a');
/** A label and an icon. */
const MOST_NODES = 12;
const MOST_LETTERS = 80;

/** Those of a page's links that would log the crawl out. */
export function logoutLinks(document: Document, links: readonly string[]): string[] {
  const labelled = new Set<string>();
  for (let node = 1; node < document.size; node++) {
    if (document.type(node) !== A || document.end(node) - node > MOST_NODES) continue;
    const label =
      readableText(document, node) || document.attribute(node, 'title') || document.attribute(node, 'aria-label');
    const href =
      label && label.length <= MOST_LETTERS && LABEL.test(label) ? document.attribute(node, 'href') : undefined;
    // With a fragment, it leads to a section that is about logging out, or a script does the work.
    if (href !== undefined && !href.includes('#')) labelled.add(document.resolve(href) ?? '');
  }
  return links.filter((link) => {
    const target = targetOf(link);
    // Where a script does the work, the link itself leads to the home page.
    const isLogout =
      (labelled.has(link) && target !== '/') || IN_URL.test(unescape(target.replaceAll(/%2f[^&]*/gi, '')));
    return isLogout && !ABOUT_IT.test(target);
  });
}
