import type { Block } from '../text/blocks.js';
import type { Outline } from '../text/outline.js';
import { AROUND, BIT, CLUTTER } from '../text/hints.js';
import type { MainText } from './select.js';

/**
 * The main text's blocks with the images, rules and captions among them. An image goes with the text if the innermost
 * element that has both it and some text is mostly kept, and a caption goes with its image.
 */
export function withFigures({ blocks }: Outline, { layout, hints, kept }: MainText): Block[] {
  const isCaption = ({ holder }: Block): boolean => (hints[holder]! & BIT.caption) !== 0;
  const weightOf = (block: (typeof layout.blocks)[number], index: number): number =>
    !kept[index] && (isCaption(block) || index === layout.title) ? 0 : block.size;
  const [all, keptSize] = [layout.sum(weightOf), layout.sum(({ size }, index) => (kept[index] ? size : 0))];
  const surroundings = layout.fromAbove((node, above) => (all[node]! > 0 ? node : above));
  const last = kept.lastIndexOf(true);

  const chosen: Block[] = [];
  let [index, followsImage] = [0, false];
  for (const block of blocks) {
    const hasText = block.text !== '';
    const outer = surroundings[block.holder]!;
    let isChosen: boolean;
    if (hasText) {
      isChosen =
        kept[index]! ||
        (followsImage && index !== layout.title && isCaption(block) && !(hints[block.holder]! & AROUND));
      index++;
    } else {
      const isClutter = (hints[block.holder]! & ~hints[outer]! & (CLUTTER | BIT.header) & ~BIT.caption) !== 0;
      const isInText =
        block.runs[0]!.kind === 'rule' ? chosen.length > 0 && index <= last : index > layout.title || chosen.length > 0;
      isChosen = isInText && !isClutter && keptSize[outer]! >= all[outer]! / 2;
    }
    followsImage = isChosen && (!hasText || (followsImage && isCaption(block)));
    if (isChosen) chosen.push(block);
  }
  return chosen;
}
