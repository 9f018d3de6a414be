import { BLOCK_BITS } from './bits.js';

/** One Bloom filter of a scalable set. Saved jobs depend on these numbers: a change needs a new job format. */
export interface Layer {
  readonly index: number;
  readonly firstBlock: number;
  readonly blocks: number;
  readonly hashes: number;
  /** It takes keys while the whole set's size is from `start` up to `end`. */
  readonly start: number;
  readonly end: number;
}

/** The first layer's share of the error rate. The later ones split the rest in a geometric series. */
const FIRST_SHARE = 0.7;
const TIGHTENING = 0.75;

/** The layer after `previous`: twice as large and stricter, so that all layers together stay within `errorRate`. */
export function nextLayer(previous: Layer | undefined, capacity: number, errorRate: number): Layer {
  const index = previous === undefined ? 0 : previous.index + 1;
  const share = index === 0 ? FIRST_SHARE : (1 - FIRST_SHARE) * (1 - TIGHTENING) * TIGHTENING ** (index - 1);
  const rate = errorRate * share;
  const hashes = Math.max(1, Math.round(-Math.log2(rate)));
  let keysPerBlock = Math.ceil((BLOCK_BITS * Math.LN2) / hashes);
  while (keysPerBlock > 1 && falsePositiveRate(keysPerBlock, hashes) > rate) keysPerBlock--;
  const keys = capacity * 2 ** index;
  const start = previous?.end ?? 0;
  const firstBlock = previous === undefined ? 0 : previous.firstBlock + previous.blocks;
  return { index, firstBlock, blocks: Math.ceil(keys / keysPerBlock), hashes, start, end: start + keys };
}

/** Blocks fill unevenly, and the fuller ones err far more, so the rate is averaged over the spread of their loads. */
export function falsePositiveRate(keysPerBlock: number, hashes: number): number {
  let sum = 0;
  let weights = 0;
  for (let deviations = -6; deviations <= 6; deviations++) {
    const keys = Math.max(0, keysPerBlock + deviations * Math.sqrt(keysPerBlock));
    const weight = Math.exp(-(deviations ** 2) / 2);
    sum += weight * (1 - Math.exp((-hashes * keys) / BLOCK_BITS)) ** hashes;
    weights += weight;
  }
  return sum / weights;
}
