import { AROUND, BIT } from '../text/hints.js';
import type { Measured } from '../main-text/layout.js';
import type { MainText } from '../main-text/select.js';

const LONGEST_BYLINE = 300;
/** How many blocks a byline may stand from the start of the text, or from its end. One that is marked may stand further. */
const [REACH, MARKED_REACH] = [13, 25];
/** A line that says what it is may stand anywhere. */
const LABELLED =
  /^(?:(?:发布|发表)?(?:时间|日期)|作者|Datum|Date|Autor|Author)[:：]|^(?:Published|Posted|Veröffentlicht|Publié|Publicado)\b/;

/** The short lines around the title and at the end of the text, where a page names its authors and date. Nearest first. */
export function bylinesOf({ layout, hints, kept }: MainText): Measured[] {
  const [first, last] = [kept.indexOf(true), kept.lastIndexOf(true)];
  const start = layout.title >= 0 ? layout.title : first;
  const lines = layout.blocks.flatMap((block, index) => {
    const own = hints[block.holder]!;
    if (block.size > LONGEST_BYLINE || index === layout.title) return [];
    const fromStart = index >= start ? index - start : (start - index) * 2;
    const distance = Math.min(fromStart, Math.abs(index - first) + 3, Math.abs(index - last) + 5);
    const isAside = own & BIT.comments || (own & AROUND & ~BIT.footer & ~BIT.menu && fromStart > 3);
    return isAside ||
      own & BIT.caption ||
      (distance > (own & BIT.byline ? MARKED_REACH : REACH) && !LABELLED.test(block.text))
      ? []
      : { block, distance };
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
