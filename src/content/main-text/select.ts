import type { Declared } from '../article/declared.js';
import type { Block } from '../text/blocks.js';
import type { Outline } from '../text/outline.js';
import { intrudersOf } from './intruders.js';
import { judge } from './judge.js';
import { Layout, type Measured } from './layout.js';
import type { Weights } from './odds.js';
import { kindOf } from './page-kind.js';
import { RULES } from './rules.js';
import { WEIGHTS } from './weights.js';

/** A page's main text, without its title. */
export interface MainText {
  readonly layout: Layout;
  /** The hints that hold of each element. */
  readonly hints: Int32Array;
  /** Whether each of the layout's blocks belongs to it. */
  readonly kept: readonly boolean[];
}

export function mainTextOf(
  outline: Outline,
  declared: Declared,
  title: Block | undefined,
  weights: Weights = WEIGHTS,
): MainText {
  const layout = new Layout(outline, title, declared);
  const kind = kindOf(layout, declared);
  const judgement = judge(layout, kind, weights);
  const { parts, context } = judgement;
  const intrudes = intrudersOf(layout, kind, judgement);
  const chances = judgement.chances.map((chance, index) => (intrudes[index] ? 0 : chance));
  const bar = barFor(layout.blocks, chances);
  let kept = layout.blocks.map((_, index) => chances[index]! >= bar);
  for (const rule of RULES) {
    const keeps = rule({ layout, kind, kept, parts, context });
    if (keeps) kept = layout.blocks.map((block, index) => kept[index]! || (!intrudes[index] && keeps(block, index)));
  }
  return { layout, hints: parts.believed, kept };
}

/**
 * The chance that a block needs. The overlap (F1) with the true text that can be expected is greatest at half of that
 * overlap, so a page that leaves more doubt keeps more.
 */
function barFor(blocks: readonly Measured[], chances: Float64Array): number {
  const likely = blocks.reduce((sum, { size }, index) => sum + size * chances[index]!, 0);
  let bar = 0;
  for (let round = 0; round < 6; round++) {
    let right = 0;
    let taken = 0;
    for (let index = 0; index < blocks.length; index++) {
      if (chances[index]! < bar) continue;
      right += blocks[index]!.size * chances[index]!;
      taken += blocks[index]!.size;
    }
    bar = right / (taken + likely);
  }
  return bar * 1.1;
}
