import { type Declared, isA } from '../article/declared.js';
import { AROUND, BIT } from '../text/hints.js';
import type { Layout, Measured } from './layout.js';

/** Replies are the text of a thread and not of an article; links are the text of a listing, which is `other`. */
export type PageKind = 'thread' | 'product' | 'article' | 'other';

const THREAD_URL =
  /forum|[/.](?:bbs|boards?|community|discuss\w*)[./]|(?:show|view)(?:thread|topic)|\/(?:threads?|topics?|questions?|t)[/-]|\/discussion/i;
const THREAD_TYPE = /DiscussionForumPosting|QAPage/;
const FULL_DATE = /20\d\d[-年/.]\d|\w,? 20\d\d/;

export function kindOf(layout: Layout, { things, meta }: Declared): PageKind {
  const { document } = layout;
  const declares = (type: RegExp): boolean => things.some((thing) => isA(thing, type));
  if (declares(THREAD_TYPE) || [...layout.itemtypes].some((type) => type.endsWith('/DiscussionForumPosting')))
    return 'thread';
  if (declares(/^Product/) || meta('og:type')?.includes('product')) return 'product';
  if (declares(/NewsArticle|BlogPosting/)) return 'article';
  if (THREAD_URL.test(document.url) && countBylines(layout) > 1) return 'thread';
  if (isOnlyComments(layout)) return 'thread';
  if (declares(/Article/)) return 'article';
  // Blog software gives this type to every page, and only the posts have a time.
  if (meta('og:type') === 'article' && (meta('article:published_time') || !declares(/Page$/))) return 'article';
  if (countPosts(layout) > 1) return 'thread';
  if (hasComments(layout)) return 'article';
  return datelinesOf(layout).length > 0 ? 'article' : 'other';
}

/** The lines just under the title that give a date. */
export function datelinesOf({ blocks, title }: Layout): Measured[] {
  const underTitle = title < 0 ? [] : blocks.slice(title + 1, title + 6);
  return underTitle.filter(({ size, text }) => size < 200 && FULL_DATE.test(text));
}

/** The hints that count on a kind of page. Comments are a thread's text, and a function in a manual has a signature too. */
export function meaningfulHints(kind: PageKind): number {
  return kind === 'thread' ? ~BIT.comments : ~BIT.signature;
}

/** A manual may have `/topics/` in its URL too, but it has no writers and times. */
function countBylines({ blocks, elements, hints }: Layout): number {
  return blocks.filter(({ isDated }) => isDated).length + elements.filter((node) => hints[node]! & BIT.byline).length;
}

/** Whether the title has a text of its own, and comments follow it. */
function hasComments(layout: Layout): boolean {
  const { elements, hints, prose, blocks, title } = layout;
  const comments = elements.find(
    (node) => (hints[node]! & BIT.comments) !== 0 && prose[node]! > 0 && !layout.holdsTitle(node),
  );
  const above = blocks.filter(({ holder }, index) => index > title && holder < (comments ?? 0));
  return above.reduce((sum, block) => sum + block.prose, 0) > 200;
}

/** Whether a page has comments and next to no text of its own, as one with a picture or a link to discuss has. */
function isOnlyComments(layout: Layout): boolean {
  const { blocks, hints } = layout;
  const around = layout.fromAbove((node, above) => (layout.holdsTitle(node) ? 0 : above | (hints[node]! & AROUND)));
  let own = 0;
  let comments = 0;
  for (const { holder, prose } of blocks) {
    if (around[holder] === 0) own += prose;
    else if (around[holder]! & BIT.comments) comments += prose;
  }
  return layout.title >= 0 && own < 300 && comments > 200;
}

/** A post has some prose and another line, such as its writer's name. The teaser of one has a heading that links to it. */
function countPosts(layout: Layout): number {
  const { hints, count, teasers } = layout;
  const isPost = (node: number): boolean => (hints[node]! & BIT.post) !== 0 && count[node]! > 1 && teasers[node] === 0;
  return layout.elements.filter((node) => isPost(node) && layout.prose[node]! > 0).length;
}
