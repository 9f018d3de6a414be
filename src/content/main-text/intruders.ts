import { typeOf, typeSet } from '../../document/tree/names.js';
import { BIT } from '../text/hints.js';
import type { Judgement } from './judge.js';
import type { Layout } from './layout.js';
import { datelinesOf, type PageKind } from './page-kind.js';

const ARTICLE = typeOf('article');
const isLine = typeSet('address div header p section');
/** Anything longer is more than an advert or a caption, whatever it is called. */
const LONGEST_INSERT = 1000;
const LONGEST_TEASER = 400;

/** The blocks that are never kept: adverts and, in a story, its byline, captions, comments, and other stories. */
export function intrudersOf(layout: Layout, kind: PageKind, { chances, context }: Judgement): boolean[] {
  const { document, blocks, hints, size, prose, teasers, title } = layout;
  const ownArticle = layout.elements.findLast((node) => document.type(node) === ARTICLE && layout.holdsTitle(node));
  const isStory = kind === 'article' || (kind === 'other' && ownArticle !== undefined);
  const storyProse = blocks.reduce((sum, block, index) => sum + (chances[index]! > 0.5 ? block.prose : 0), 0);

  const inserts = BIT.advert | (kind === 'article' ? BIT.caption : 0);
  const isInsert = (node: number): boolean =>
    (hints[node]! & context.innerHints[node]! & inserts) !== 0 &&
    size[node]! < (kind === 'thread' ? LONGEST_TEASER : LONGEST_INSERT);
  const areTeasers = (node: number): boolean =>
    teasers[node]! > 1 && size[node]! < Math.min(teasers[node]! * LONGEST_TEASER, storyProse - prose[node]!);
  const hasOwnText = kind === 'article' && ownArticle !== undefined && layout.holdsStory(ownArticle);
  const isOtherText = (node: number): boolean =>
    node >= document.end(ownArticle!) &&
    (document.type(node) === ARTICLE || teasers[node]! > 2 || (hints[node]! & BIT.comments) !== 0);
  const isIntruder = (node: number): boolean =>
    !layout.holdsTitle(node) && (isInsert(node) || (isStory && areTeasers(node)) || (hasOwnText && isOtherText(node)));
  const inIntruder = layout.fromAbove((node, above) => above || Number(isIntruder(node)));

  const [dateline] = kind === 'article' ? datelinesOf(layout) : [];
  const hasByline =
    dateline !== undefined &&
    dateline === blocks[title + 1] &&
    !dateline.endsSentence &&
    isLine(document.type(dateline.element));
  return blocks.map(
    ({ holder }, index) => inIntruder[holder] === 1 || index === title || (hasByline && index === title + 1),
  );
}
