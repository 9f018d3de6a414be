import { HINTS } from '../text/hints.js';
import { Context } from './context.js';
import type { Layout } from './layout.js';
import { chanceOf, Odds, type Weight, type Weights } from './odds.js';
import type { PageKind } from './page-kind.js';
import { type Parts, partsOf } from './parts.js';
import { weighOwn } from './signals.js';

export interface Judgement {
  /** Each block's chance of being main text. */
  readonly chances: Float64Array;
  readonly parts: Parts;
  readonly context: Context;
}

/**
 * Logistic regression in two passes. The first looks at each block and its markup. The second adds what the first
 * found around it.
 */
export function judge(
  layout: Layout,
  kind: PageKind,
  weights: Weights,
  odds = new Odds(layout.blocks.length),
): Judgement {
  const parts = partsOf(layout, kind);
  weighOwn(layout, kind, parts, weights.own, odds);
  weighHints(
    layout,
    parts,
    HINTS.map((hint) => weights.hints[hint]),
    odds,
  );
  const context = new Context(layout, kind, odds.first.map(chanceOf));
  context.weigh(weights.context, odds);
  return { chances: odds.second.map(chanceOf), parts, context };
}

function weighHints({ blocks }: Layout, { believed }: Parts, weights: readonly Weight[], odds: Odds): void {
  for (odds.index = 0; odds.index < blocks.length; odds.index++) {
    for (let bits = believed[blocks[odds.index]!.holder]!; bits !== 0; bits &= bits - 1)
      odds.add(weights[31 - Math.clz32(bits & -bits)]!, 1);
  }
}
