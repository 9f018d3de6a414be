import { typeOf } from '../../document/tree/names.js';
import { isCell, isHeading } from '../text/blocks.js';
import { AROUND, BIT } from '../text/hints.js';
import { byStyle, largest, type Layout, type Measured } from './layout.js';
import type { Odds, Weights } from './odds.js';
import type { PageKind } from './page-kind.js';
import type { Parts } from './parts.js';
import { In, recordsOf } from './records.js';

const [LI, P] = ['li', 'p'].map(typeOf);

const LEAD_IN = /^[^:：]{3,20}[:：]/;

/** What speaks for or against each block, before any block has been judged. Most signals lie between 0 and 1. */
export function weighOwn(layout: Layout, kind: PageKind, parts: Parts, w: Weights['own'], odds: Odds): void {
  const { document, blocks, parents, hints, size, title } = layout;
  const { believed, isOutsideMain, inOtherArticle } = parts;
  const [isArticle, isThread] = [Number(kind === 'article'), Number(kind === 'thread')];
  const records = recordsOf(layout);
  const isAround = (holder: number): boolean =>
    (believed[holder]! & AROUND) !== 0 || (kind === 'article' && (records[holder]! & In.teaser) !== 0);
  const proseOf = ({ prose, holder, isRepeat }: Measured): number =>
    isRepeat ? 0 : isAround(holder) ? prose / 10 : prose;
  const prose = layout.sum(proseOf);
  const allProse = prose[0]! + 50;
  const [styleProse, styleSize, styleCount] = [
    byStyle(layout, proseOf),
    byStyle(layout, (block) => block.size),
    byStyle(layout, () => 1),
  ];
  const mostStyleProse = largest(styleProse);
  const childProse = new Float32Array(document.size);
  blocks.forEach((block, index) => (childProse[parents[index]!]! += proseOf(block)));
  const mostChildProse = parents.reduce((most, parent) => Math.max(most, childProse[parent]!), 1);

  const isRunningText = ({ holder }: Measured): boolean => !(believed[holder]! & AROUND) && !records[holder];
  const runningText = blocks.reduce((sum, block) => sum + (isRunningText(block) ? block.prose : 0), 0);
  /** From 0 for a page of links and cards alone, to 1 for one with about 5 kB of running text. */
  const wordiness = Math.min(1, Math.log1p(runningText / 100) / 4);

  /** A page's description is often the start of its text. */
  const opening = layout.description.slice(10, 28);
  let [proseAbove, labelsAbove] = [0, 0];
  blocks.forEach((block, index) => {
    const { element, holder, text, runs, links, style } = block;
    const type = document.type(element);
    const parent = parents[index]!;
    const record = records[holder]!;
    const lateness = Math.sqrt(proseAbove / allProse);
    const styleShare = Math.sqrt(styleProse[style]! / mostStyleProse);
    const parentShare = Math.sqrt(prose[parent]! / allProse);
    const nearHints = hints[holder]! | hints[element]! | hints[Math.max(0, document.parent(element))]! | hints[parent]!;
    odds.index = index;
    odds.add(w.base, 1);
    // Its text
    odds.add(w.size, Math.log1p(block.size) - 4);
    odds.addIf(w.isTiny, block.size < 16);
    odds.addIf(w.endsSentence, block.endsSentence);
    odds.addIf(w.isCutOff, text.endsWith('…') || text.endsWith('...') || text.endsWith('…]'));
    odds.addIf(w.isDated, block.isDated);
    odds.addIf(w.isRepeat, block.isRepeat);
    odds.addIf(w.isNotice, block.isNotice);
    odds.addIf(w.isDescribed, opening.length > 10 && text.includes(opening));
    odds.addIf(w.isItalic, block.isItalic);
    // Its links
    odds.add(w.links, links);
    odds.add(w.linksInHeading, isHeading(type) ? links : 0);
    odds.add(w.linksOnWordyPage, links * wordiness);
    odds.addIf(w.isLabelledLink, links > 0.3 && runs[0]!.link === 0 && LEAD_IN.test(text));
    // Its element
    odds.addIf(w.isParagraph, type === P);
    odds.addIf(w.isListItem, type === LI);
    odds.addIf(w.isCell, isCell(type));
    odds.addIf(w.isNamedContent, (nearHints & (BIT.body | BIT.content)) !== 0);
    // Its parent
    odds.add(w.parentShare, parentShare);
    odds.add(w.parentShareInThread, parentShare * isThread);
    odds.add(w.parentLinks, layout.linked[parent]! / size[parent]!);
    odds.add(w.parentProse, layout.prose[parent]! / size[parent]!);
    odds.add(w.parentMarkup, Math.log1p(((document.end(parent) - parent) * 10) / size[parent]!));
    odds.add(w.siblingShare, Math.sqrt(childProse[parent]! * mostChildProse) / allProse);
    // The blocks that look like it
    odds.add(w.styleShare, styleShare);
    odds.add(w.styleShareInThread, styleShare * isThread);
    odds.add(w.styleSize, Math.log1p(styleSize[style]! / styleCount[style]!) - 4);
    odds.add(w.styleCount, Math.log1p(styleCount[style]!));
    odds.add(w.inRecord, record & In.record);
    odds.add(w.inRecordOnWordyPage, (record & In.record) * wordiness);
    odds.addIf(w.inDatedRecord, !isThread && (record & In.dated) !== 0);
    odds.add(w.isTeaserInArticle, record & In.teaser ? isArticle : 0);
    // Its place
    odds.addIf(w.isAboveTitle, index < title);
    odds.addIf(w.isOutsideMain, isOutsideMain(holder));
    odds.addIf(w.inOtherArticle, inOtherArticle(holder));
    odds.add(w.labelsAbove, Math.log1p(labelsAbove) / 4);
    odds.add(w.latenessInArticle, lateness * isArticle);
    odds.add(w.latenessInProduct, kind === 'product' ? lateness : 0);
    odds.add(w.isCommentOnArticle, believed[holder]! & BIT.comments ? isArticle : 0);
    odds.add(w.linksInArticle, links * isArticle);
    // The page
    odds.add(w.isArticle, isArticle);
    odds.add(w.isThread, isThread);
    odds.addIf(w.hasNoTitle, title < 0);
    odds.add(w.pageLinks, layout.linked[0]! / (layout.linked[0]! + 2 * allProse));
    if (index > title) {
      if (proseAbove > 200 && block.prose < 10) labelsAbove++;
      proseAbove += proseOf(block);
    }
  });
}
