import type { WEIGHTS } from './weights.js';

/** What a signal adds to a block's log odds, in the first pass and in the second. */
export type Weight = readonly [first: number, second: number];

export type Weights = {
  readonly [Table in keyof typeof WEIGHTS]: Readonly<Record<keyof (typeof WEIGHTS)[Table], Weight>>;
};

/** The log odds of each block, in both passes. The script that fits the weights records the signals in a subclass. */
export class Odds {
  readonly first: Float64Array;
  readonly second: Float64Array;
  /** The block that signals are added to. */
  index = 0;

  constructor(blocks: number) {
    this.first = new Float64Array(blocks);
    this.second = new Float64Array(blocks);
  }

  add(weight: Weight, value: number): void {
    this.first[this.index]! += weight[0] * value;
    this.second[this.index]! += weight[1] * value;
  }

  addIf(weight: Weight, holds: boolean): void {
    if (holds) this.add(weight, 1);
  }
}

export function chanceOf(logOdds: number): number {
  return 1 / (1 + Math.exp(-Math.max(-30, logOdds)));
}
