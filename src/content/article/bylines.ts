import type { Document } from '../../document/document.js';
import { typeOf } from '../../document/tree/names.js';
import { AROUND, BIT } from '../text/hints.js';
import { StartTag } from '../text/start-tag.js';
import type { Measured } from '../main-text/layout.js';
import type { MainText } from '../main-text/select.js';

const A = typeOf('a');
const LONGEST_BYLINE = 300;
/** How many blocks a byline may stand from the start of the text, or from its end. One that is marked may stand further. */
const [REACH, MARKED_REACH] = [13, 25];
const OF_OTHERS = BIT.comments | BIT.reviews | BIT.related | BIT.more | BIT.side | BIT.overlay;
const [MOST_MARKED, MOST_STEPS] = [100, 30];
/** A line that says what it is may stand anywhere. */
const LABELLED =
  /^(?:(?:发布|发表)?(?:时间|日期)|作者|Datum|Date|Autor|Author)[:：]|^(?:Published|Posted|Veröffentlicht|Publié|Publicado)\b/;

/** The short lines around the title and at the end of the text, where a page names its authors and date. Nearest first. */
export function bylinesOf({ layout, hints, kept }: MainText): Measured[] {
  const [first, last] = [kept.indexOf(true), kept.lastIndexOf(true)];
  const start = layout.title >= 0 ? layout.title : first;
  const lines: { block: Measured; distance: number }[] = [];
  layout.blocks.forEach((block, index) => {
    const own = hints[block.holder]!;
    if (block.size > LONGEST_BYLINE || index === layout.title) return;
    const fromStart = index >= start ? index - start : (start - index) * 2;
    const distance = Math.min(fromStart, Math.abs(index - first) + 3, Math.abs(index - last) + 5);
    const isAside = own & BIT.comments || (own & AROUND & ~BIT.footer & ~BIT.menu && fromStart > 3);
    if (isAside || (own & BIT.caption && !(index === layout.title + 1 && block.isDated))) return;
    if (distance <= (own & BIT.byline ? MARKED_REACH : REACH) || LABELLED.test(block.text))
      lines.push({ block, distance });
  });
  return lines.toSorted((a, b) => a.distance - b.distance).map(({ block }) => block);
}

/** The elements in a line and just around it, innermost first. */
export function elementsOf({ layout: { document, count } }: MainText, { runs }: Measured): number[] {
  const elements = new Set<number>();
  for (const { node } of runs) {
    let outer = document.parent(node);
    for (; outer > 0 && count[outer]! <= 2 && !elements.has(outer); outer = document.parent(outer)) elements.add(outer);
  }
  return [...elements];
}

/**
 * The elements of a byline that pass a test, outside comments and sidebars, in order. They may be far from the text, or in a
 * footer that was passed over for its links.
 */
export function markedElements({ layout }: MainText, isMarked: (node: number) => boolean): number[] {
  const { document, hints } = layout;
  const isOwn = (node: number): boolean => {
    for (let outer = node, steps = 0; outer > 0 && !layout.holdsTitle(outer); outer = document.parent(outer))
      if (hints[outer]! & OF_OTHERS || ++steps > MOST_STEPS) return false;
    return true;
  };
  const tag = new StartTag(document);
  const found: number[] = [];
  for (let node = 1, footerEnd = 0; node < document.size && found.length < MOST_MARKED; node++) {
    let own = hints[node]!;
    if (own & BIT.footer && layout.count[node] === 0) footerEnd = Math.max(footerEnd, document.end(node));
    else if (node < footerEnd && document.isElement(node)) own = tag.read(node).hints;
    const mayBeMarked = own & BIT.byline || (document.type(node) === A && document.findAttribute(node, 'rel') >= 0);
    if (mayBeMarked && isMarked(node)) found.push(node);
  }
  return found.filter(isOwn);
}

export function marksOf(document: Document, node: number): string {
  return `${document.attribute(node, 'rel')} ${document.attribute(node, 'itemprop')} ${document.attribute(node, 'class')}`;
}
