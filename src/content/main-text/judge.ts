import { Context } from './context.js';
import { type Hint, HINTS } from '../text/hints.js';
import type { Layout } from './layout.js';
import type { PageKind } from './page-kind.js';
import { believedHints, ownSignals } from './signals.js';

type OwnSignal = keyof ReturnType<typeof ownSignals>[number];
type ContextSignal = keyof ReturnType<Context['signals']>[number];

/** What each signal adds to a block's log odds: in the first pass and in the second, or only in the second. */
export interface Weights {
  readonly own: Readonly<Record<OwnSignal, readonly [number, number]>>;
  readonly hints: Readonly<Record<Hint, readonly [number, number]>>;
  readonly context: Readonly<Record<ContextSignal, number>>;
}

/**
 * Each block's chance of being main text, by logistic regression in two passes. The first looks at each block and its
 * markup. The second adds what the first found around it.
 */
export function judge(layout: Layout, kind: PageKind, weights: Weights) {
  const believed = believedHints(layout, kind);
  const own = ownSignals(layout, kind, believed);
  const hintWeights = HINTS.map((hint) => weights.hints[hint]);
  const odds = own.map((signals, index) => {
    let [first, second] = [0, 0];
    for (const name in signals) {
      const value = signals[name as OwnSignal];
      if (value === 0) continue;
      const weight = weights.own[name as OwnSignal];
      first += value * weight[0];
      second += value * weight[1];
    }
    for (let bits = believed[layout.blocks[index]!.holder]!, bit = 0; bits !== 0; bits >>= 1, bit++) {
      first += (bits & 1) * hintWeights[bit]![0];
      second += (bits & 1) * hintWeights[bit]![1];
    }
    return { first, second };
  });
  const context = new Context(
    layout,
    kind,
    odds.map(({ first }) => chanceOf(first)),
  );
  const around = context.signals();
  const chances = around.map((signals, index) => {
    let sum = odds[index]!.second;
    for (const name in signals) sum += signals[name as ContextSignal] * weights.context[name as ContextSignal];
    return chanceOf(sum);
  });
  return { chances, believed, own, context, around };
}

export type Judgement = ReturnType<typeof judge>;

function chanceOf(logOdds: number): number {
  return 1 / (1 + Math.exp(-Math.max(-30, logOdds)));
}
