import { typeOf, typeSet } from '../../document/tree/names.js';
import { isCell, isHeading } from '../text/blocks.js';
import { AROUND, BIT, CLUTTER } from '../text/hints.js';
import type { Context } from './context.js';
import { byStyle, type Layout, type Measured } from './layout.js';
import type { PageKind } from './page-kind.js';
import type { Parts } from './parts.js';

interface Page {
  readonly layout: Layout;
  readonly kind: PageKind;
  readonly parts: Parts;
  readonly context: Context;
  /** What has been kept so far. */
  readonly kept: readonly boolean[];
}

/** Gives a test for the blocks that are to be kept too, if it applies to the page. */
type Rule = (page: Page) => ((block: Measured, index: number) => boolean) | undefined;

const [LI, P] = ['li', 'p'].map(typeOf);
const isStructure = typeSet('blockquote details dl ol table ul');
const isMember = typeSet('caption dd dt li td th');
const isListOrTable = typeSet('dl ol table ul');
const CODE = new Set(['listing', 'formula', 'display-formula']);
const PRICE = /\p{Sc}\s?\d|\d\s?(?:\p{Sc}|元|円|zł|kr\b|EUR|USD|CHF)/u;
const STOCK = /\b(?:in|out of) stock|sold out|有货|无货|现货|缺货|库存/i;
/** A price or a stock line this many blocks from the title is the page's own. */
const OFFER_REACH = 12;
const CARD_BLOCKS = 15;
/** A text up to this size may be only the preface of a list of links. */
const PREFACE_SIZE = 500;

/** Code is too rare outside the text to be weighed, and reads nothing like prose. So with formulas. */
const code: Rule = ({ parts: { believed, isOutsideMain }, context }) => {
  return ({ runs, holder }) =>
    CODE.has(runs[0]!.kind) && !isOutsideMain(holder) && !((believed[holder]! | context.innerHints[holder]!) & AROUND);
};

/** Sentences, lists, tables, quotations and notes that stand beside kept text go with it, unless they are clutter. */
const siblings: Rule = ({ layout, kind, kept, context, parts }) => {
  const { document, blocks, count, hints, parents } = layout;
  const textParents = new Set(parents.filter((_, index) => kept[index] && blocks[index]!.endsSentence));
  const wider = layout.fromAbove((node, above) =>
    count[document.parent(node)]! > count[node]! ? document.parent(node) : above,
  );
  const besideText = (test: (node: number) => unknown): Int32Array =>
    layout.fromAbove((node, above) => above || Number(test(node) && textParents.has(wider[node]!)));
  const inStructure = besideText((node) => kind !== 'thread' && isStructure(document.type(node)));
  const inNote = besideText((node) => hints[node]! & BIT.note);
  return ({ element, holder, endsSentence, links, isNotice, isItalic }, index) => {
    const clutter = context.innerHints[holder]! & CLUTTER;
    if (index < layout.title) return false;
    if (inNote[holder]) return (clutter & ~BIT.side) === 0 && !(parts.believed[holder]! & (BIT.footer | BIT.reviews));
    if (clutter || links > 0.5 || isNotice) return false;
    return (
      inStructure[holder] === 1 ||
      (document.type(element) === P && !isItalic && endsSentence && textParents.has(parents[index]!))
    );
  };
};

/**
 * In an element that is mostly kept, only clutter is left out. An article has stray lines between its paragraphs, so
 * there this holds only for the sentences in lists.
 */
const gaps: Rule = ({ layout, kind, kept, context, parts }) => {
  if (kind === 'thread' || kind === 'product') return undefined;
  const isClutter = ({ holder }: Measured): boolean => (context.innerHints[holder]! & CLUTTER) !== 0;
  const keptSize = layout.sum(({ size }, index) => (kept[index] ? size : 0));
  const doubted = layout.sum((block, index) => (kept[index] || isClutter(block) ? 0 : block.size));
  const isText = (node: number): boolean =>
    keptSize[node]! > Math.max(keptSize[0]! / 3, doubted[node]! * (kind === 'article' ? 1 : 2));
  const inText = layout.fromAbove((node, above) => above || Number(isText(node)));
  const [first, last] = [layout.title < 0 ? kept.indexOf(true) : layout.title, kept.lastIndexOf(true)];
  return (block, index) => {
    const { element, holder, links, isNotice } = block;
    if (!inText[holder] || index < first || parts.isOutsideMain(holder) || isClutter(block)) return false;
    if (kind === 'article')
      return (
        layout.document.type(element) === LI &&
        !parts.inOtherArticle(holder) &&
        block.endsSentence &&
        links < 0.5 &&
        !isNotice &&
        block.runs[0]!.link === 0
      );
    return index < last || (links < 0.5 && !isNotice && context.inContainer(holder) > 0.5);
  };
};

/** In a thread, a short reply goes with the posts that look like it. */
const replies: Rule = ({ layout, kind, kept, context }) => {
  if (kind !== 'thread') return undefined;
  const all = byStyle(layout, ({ size }) => size);
  const taken = byStyle(layout, ({ size, prose }, index) => (kept[index] && prose > 0 ? size : 0));
  return ({ style, holder, isRepeat, isNotice }, index) =>
    index > layout.title &&
    taken[style]! > all[style]! / 2 &&
    !isRepeat &&
    !isNotice &&
    !(context.innerHints[holder]! & AROUND);
};

/** The post that opens a thread may be a short sentence, and look like none of the replies. */
const opening: Rule = ({ layout, kind, kept, context }) => {
  if (kind !== 'thread' || layout.title < 0) return undefined;
  const first = kept.indexOf(true, layout.title);
  return ({ holder, endsSentence, prose, isNotice }, index) =>
    index > layout.title &&
    index < first &&
    endsSentence &&
    prose > 0 &&
    !isNotice &&
    !(context.innerHints[holder]! & CLUTTER);
};

/** An article that adverts or page breaks have cut up keeps the plain paragraphs between its first and its last. */
const paragraphs: Rule = ({ layout, kind, kept, context, parts }) => {
  if (kind !== 'article') return undefined;
  const [first, last] = [kept.indexOf(true), kept.lastIndexOf(true)];
  return ({ element, holder, prose, links, endsSentence, isNotice, isItalic, isRepeat }, index) => {
    if (index < first || index > last || layout.document.type(element) !== P) return false;
    const isPlain = prose > 60 && endsSentence && links < 0.3 && !isNotice && !isItalic && !isRepeat;
    return isPlain && !(context.innerHints[holder]! & (CLUTTER | BIT.media)) && !parts.inOtherArticle(holder);
  };
};

/** A list or a table is kept whole if much of it is. */
const wholeLists: Rule = ({ layout, kind, kept, context }) => {
  if (kind === 'thread') return undefined;
  const { document, size } = layout;
  const lists = layout.fromAbove((node, above) => (isListOrTable(document.type(node)) ? node : above));
  const keptSize = layout.sum((block, index) => (kept[index] ? block.size : 0));
  return ({ element, holder }) => {
    const list = lists[element]!;
    const type = document.type(element);
    if (list === 0 || !isMember(type) || keptSize[list]! < size[list]! / 2) return false;
    if (isCell(type)) return layout.count[element] === 1 && !layout.holdsTitle(list);
    return !(context.innerHints[holder]! & CLUTTER);
  };
};

/** What a thing costs and whether it is there: near the title, after text that is kept, or as a product's first price. */
const offers: Rule = ({ layout, kind, kept, parts: { believed } }) => {
  const { blocks, title } = layout;
  // Some shops declare every page an article.
  const isOffer = ({ size, text, holder }: Measured): boolean =>
    size <= 60 &&
    !(believed[holder]! & AROUND) &&
    (kind === 'product' || kind === 'other' || (believed[holder]! & BIT.product) !== 0) &&
    (PRICE.test(text) || STOCK.test(text));
  const first = kind === 'product' ? blocks.find((block, index) => index > title && isOffer(block)) : undefined;
  return (block, index) => {
    const isNearTitle =
      title >= 0 && index > title - OFFER_REACH / 3 && index <= title + OFFER_REACH && !block.isRepeat;
    return block === first || ((isNearTitle || (kind !== 'article' && kept[index - 1] === true)) && isOffer(block));
  };
};

/** A price says nothing without the name of what it is for: the longest link or heading in its card. */
const names: Rule = ({ layout, kind, kept, parts: { believed } }) => {
  const { document, blocks, count } = layout;
  if (kind === 'article' || kind === 'thread') return undefined;
  const cards = layout.fromAbove((node, above) => above || (count[node]! <= CARD_BLOCKS ? node : 0));
  const isName = ({ element, holder, linked }: Measured): boolean =>
    (linked > 0 || isHeading(document.type(element))) && !(believed[holder]! & CLUTTER);
  const priced = new Set(
    blocks
      .filter(({ size, text }, index) => kept[index] && size < 100 && PRICE.test(text))
      .map(({ holder }) => cards[holder]),
  );
  const longest = new Map<number | undefined, Measured>();
  for (const block of blocks) {
    const card = cards[block.holder];
    if (card && priced.has(card) && isName(block) && block.size > (longest.get(card)?.size ?? 0))
      longest.set(card, block);
  }
  return (block) => longest.get(cards[block.holder]) === block;
};

/** On an index page, the links are the text. */
const indexes: Rule = ({ layout, kind, kept, parts: { believed } }) => {
  const keptSize = layout.blocks.reduce((sum, { size }, index) => sum + (kept[index] ? size : 0), 0);
  const part = kind === 'other' && keptSize <= PREFACE_SIZE ? BIT.main | BIT.contents : BIT.contents;
  const isListed = ({ holder }: Measured): boolean =>
    (believed[holder]! & part) !== 0 && !(believed[holder]! & CLUTTER);
  const listedSize = layout.blocks.reduce((sum, block) => sum + (isListed(block) ? block.size : 0), 0);
  return (block) => listedSize > keptSize / 4 && isListed(block);
};

/** A heading goes with the text under it. */
const headings: Rule = ({ layout, kept, parts: { believed }, context }) => {
  return ({ element, holder, linked }, index) => {
    if (!isHeading(layout.document.type(element)) || !kept[index + 1] || index < layout.title || linked > 0)
      return false;
    return !((believed[holder]! & AROUND) | (context.innerHints[holder]! & CLUTTER));
  };
};

/** What readers count on, whatever the odds say. Each rule only adds text. */
export const RULES = [code, replies, opening, paragraphs, siblings, gaps, wholeLists, offers, names, indexes, headings];
