import { typeOf } from '../../document/tree/names.js';
import { isCell, isHeading, Mark } from '../text/blocks.js';
import { AROUND, BIT } from '../text/hints.js';
import { byStyle, largest, type Layout, type Measured } from './layout.js';
import { meaningfulHints, type PageKind } from './page-kind.js';
import { In, recordsOf } from './records.js';

const [ARTICLE, LI, P] = ['article', 'li', 'p'].map(typeOf);

const CUT_OFF = /(?:\.\.\.|…\]?)$/;
const LEAD_IN = /^[^:：]{3,20}[:：]/;
/** What a site says to its readers, as against what its authors write. */
const NOTICE =
  /subscribe|newsletter|sign(?:ing)? (?:up|in)|log ?in\b|follow (?:us|@)|click here|cookies|privacy policy|read more|advertisement|affiliate|commission|contributed to this|rights reserved|©|abonn|anzeige|扫码|二维码|关注我|登录|点击|声明|版权|转载|责编|(?:来源|编辑)[:：]/i;
/** Hints that hold even of an element with most of the page's prose. The rest then name a layout: `with-sidebar`. */
const SURE = BIT.main | BIT.article | BIT.body | BIT.contents;
const SURE_APART_FROM_TITLE = SURE | BIT.comments | BIT.overlay | BIT.footer;

/** For each element, the hints of those around it that can be believed, its own included. */
export function believedHints(layout: Layout, kind: PageKind): Float64Array {
  const { hints, prose } = layout;
  const meaningful = meaningfulHints(kind);
  return layout.fromAbove((node, above) => {
    const holdsTitle = layout.holdsTitle(node);
    const isLayout = prose[node]! > prose[0]! / 2 || layout.holdsStory(node);
    return above | (hints[node]! & meaningful & (isLayout ? (holdsTitle ? SURE : SURE_APART_FROM_TITLE) : ~0));
  });
}

/** What speaks for or against each block, before any block has been judged. Most signals lie between 0 and 1. */
export function ownSignals(layout: Layout, kind: PageKind, believed: Float64Array) {
  const { document, blocks, parents, hints, size, title } = layout;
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
  const childProse = new Float64Array(document.size);
  blocks.forEach((block, index) => (childProse[parents[index]!]! += proseOf(block)));
  const mostChildProse = parents.reduce((most, parent) => Math.max(most, childProse[parent]!), 1);

  const articles = layout.fromAbove((node, above) => (document.type(node) === ARTICLE ? node : above));
  const titleArticle = title < 0 || isThread ? 0 : articles[blocks[title]!.holder]!;
  const hasMain = blocks.some(({ holder }) => believed[holder]! & BIT.main);
  const isRunningText = ({ holder }: Measured): boolean => !(believed[holder]! & AROUND) && !records[holder];
  const runningText = blocks.reduce((sum, block) => sum + (isRunningText(block) ? block.prose : 0), 0);
  /** From 0 for a page of links and cards alone, to 1 for one with about 5 kB of running text. */
  const wordiness = Math.min(1, Math.log1p(runningText / 100) / 4);

  /** A page's description is often the start of its text. */
  const opening = layout.description.slice(10, 28);
  let [proseAbove, labelsAbove] = [0, 0];
  return blocks.map((block, index) => {
    const { element, holder, text, runs, style } = block;
    const [type, parent, record] = [document.type(element), parents[index]!, records[holder]!];
    const links = block.linked / block.size;
    const lateness = Math.sqrt(proseAbove / allProse);
    const styleShare = Math.sqrt(styleProse[style]! / mostStyleProse);
    const parentShare = Math.sqrt(prose[parent]! / allProse);
    const nearHints = hints[holder]! | hints[element]! | hints[Math.max(0, document.parent(element))]! | hints[parent]!;
    const signals = {
      base: 1,
      // Its text
      size: Math.log1p(block.size) - 4,
      isTiny: Number(block.size < 16),
      endsSentence: Number(block.endsSentence),
      isCutOff: Number(CUT_OFF.test(text.slice(-4))),
      isDated: Number(block.isDated),
      isRepeat: Number(block.isRepeat),
      isNotice: Number(block.size < 400 && NOTICE.test(text)),
      isDescribed: Number(opening.length > 10 && text.includes(opening)),
      isItalic: Number(runs.every((run) => run.marks & Mark.emphasis || run.text.trim() === '')),
      // Its links
      links,
      linksInHeading: isHeading(type) ? links : 0,
      linksOnWordyPage: links * wordiness,
      isLabelledLink: Number(links > 0.3 && runs[0]!.link === 0 && LEAD_IN.test(text)),
      // Its element
      isParagraph: Number(type === P),
      isListItem: Number(type === LI),
      isCell: Number(isCell(type)),
      isNamedContent: Number((nearHints & (BIT.body | BIT.content)) !== 0),
      // Its parent
      parentShare,
      parentShareInThread: parentShare * isThread,
      parentLinks: layout.linked[parent]! / size[parent]!,
      parentProse: layout.prose[parent]! / size[parent]!,
      parentMarkup: Math.log1p(((document.end(parent) - parent) * 10) / size[parent]!),
      siblingShare: Math.sqrt(childProse[parent]! * mostChildProse) / allProse,
      // The blocks that look like it
      styleShare,
      styleShareInThread: styleShare * isThread,
      styleSize: Math.log1p(styleSize[style]! / styleCount[style]!) - 4,
      styleCount: Math.log1p(styleCount[style]!),
      inRecord: record & In.record,
      inRecordOnWordyPage: (record & In.record) * wordiness,
      inDatedRecord: Number(!isThread && (record & In.dated) !== 0),
      isTeaserInArticle: record & In.teaser ? isArticle : 0,
      // Its place
      isAboveTitle: Number(index < title),
      isOutsideMain: Number(hasMain && !(believed[holder]! & BIT.main)),
      inOtherArticle: Number(titleArticle > 0 && articles[holder]! > 0 && articles[holder] !== titleArticle),
      labelsAbove: Math.log1p(labelsAbove) / 4,
      latenessInArticle: lateness * isArticle,
      latenessInProduct: kind === 'product' ? lateness : 0,
      isCommentOnArticle: believed[holder]! & BIT.comments ? isArticle : 0,
      linksInArticle: links * isArticle,
      // The page
      isArticle,
      isThread,
      hasNoTitle: Number(title < 0),
      pageLinks: layout.linked[0]! / (layout.linked[0]! + 2 * allProse),
    };
    if (index > title) {
      if (proseAbove > 200 && block.prose < 10) labelsAbove++;
      proseAbove += proseOf(block);
    }
    return signals;
  });
}
