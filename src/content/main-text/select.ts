import type { Declared } from '../article/declared.js';
import type { Block } from '../text/blocks.js';
import type { Outline } from '../text/outline.js';
import { judge } from './judge.js';
import { Layout, type Measured } from './layout.js';
import { kindOf } from './page-kind.js';
import { intruders, RULES } from './rules.js';
import { WEIGHTS } from './weights.js';

/** A page's main text, without its title. */
export interface MainText {
  readonly layout: Layout;
  /** The hints that hold of each element. */
  readonly hints: Float64Array;
  /** Whether each of the layout's blocks belongs to it. */
  readonly kept: readonly boolean[];
}

export function mainTextOf(
  outline: Outline,
  declared: Declared,
  title: Block | undefined,
  weights = WEIGHTS,
): MainText {
  const layout = new Layout(outline, title);
  const kind = kindOf(layout, declared);
  const judgement = judge(layout, kind, weights);
  const bar = barFor(layout.blocks, judgement.chances);
  const isIntruder = intruders({ layout, kind, kept: [], ...judgement });
  const mayKeep = layout.blocks.map((block, index) => index !== layout.title && !isIntruder(block, index));
  let kept = judgement.chances.map((chance, index) => mayKeep[index]! && chance >= bar);
  for (const rule of RULES) {
    const keeps = rule({ layout, kind, kept, ...judgement });
    kept = layout.blocks.map((block, index) => kept[index]! || (mayKeep[index]! && keeps(block, index)));
  }
  return { layout, hints: judgement.believed, kept };
}

/**
 * The chance that a block needs. The overlap (F1) with the true text that can be expected is greatest at half of that
 * overlap, so a page that leaves more doubt keeps more.
 */
function barFor(blocks: readonly Measured[], chances: readonly number[]): number {
  const likely = blocks.reduce((sum, { size }, index) => sum + size * chances[index]!, 0);
  let bar = 0;
  for (let round = 0; round < 6; round++) {
    let [right, taken] = [0, 0];
    blocks.forEach(({ size }, index) => {
      if (chances[index]! < bar) return;
      right += size * chances[index]!;
      taken += size;
    });
    bar = right / (taken + likely);
  }
  return bar * 1.1;
}
