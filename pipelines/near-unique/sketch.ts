import { hash } from 'node:crypto';
import { usualForm } from '../sqlite/text.js';

/** Texts that share this much of their runs of words (their Jaccard similarity) are near copies. */
export const THRESHOLD = 0.8;

const HASHES = 256;
/** Two texts at the threshold share a band 99 times in 100. */
const [BANDS, ROWS] = [16, 6];
/** Of each minimum, a sketch keeps 4 bits. So two unrelated ones still agree this often. */
const CHANCE = 1 / 16;

const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]`;
/** Where a script has no spaces, each character stands for a word. */
const WORD = new RegExp(String.raw`[[\p{L}\p{N}\p{M}]--${UNSPACED}]+|[${UNSPACED}--\p{P}]`, 'gv');
const RUN_LENGTH = 3;
/** A repost links to its own copies of the pictures. */
const LINK_TARGET = /\]\(https?:[^\s)]{0,2000}\)/g;
const SEEDS = Int32Array.from({ length: HASHES }, (_, index) => mix(index + 1));

/** A text's MinHash. */
export interface Sketch {
  /** Names its sequence of words exactly. */
  readonly id: string;
  /** What is compared. */
  readonly bits: Buffer;
  /** Keys of which near copies almost surely share one, and other texts seldom do. */
  readonly bands: readonly string[];
}

/** `undefined` for a text without words. Case, punctuation, spacing and full-width forms make no difference. */
export function sketchOf(text: string): Sketch | undefined {
  const plain = usualForm(text.replaceAll(LINK_TARGET, ' '));
  const words = plain.match(WORD);
  if (words === null) return undefined;
  const codes = Int32Array.from(words, codeOf);
  const minimums = new Int32Array(HASHES).fill(0x7f_ff_ff_ff);
  for (let start = 0; start <= Math.max(0, codes.length - RUN_LENGTH); start++) {
    let run = 0;
    for (let at = start; at < start + RUN_LENGTH; at++) run = mix(run + (codes[at] ?? 0));
    for (let index = 0; index < HASHES; index++) minimums[index] = Math.min(minimums[index]!, mix(run ^ SEEDS[index]!));
  }
  const bits = Buffer.alloc(HASHES / 2);
  minimums.forEach((minimum, index) => (bits[index >> 1]! |= (minimum & 15) << (4 * (index & 1))));
  const bands = Array.from({ length: BANDS }, (_, band) =>
    keyOf(minimums.subarray(band * ROWS, (band + 1) * ROWS).join()),
  );
  return { id: keyOf(words.join(' ')), bits, bands };
}

/** The similarity of two texts, from their sketches' bits. Its standard error at the threshold is 0.026. */
export function similarity(a: Buffer, b: Buffer): number {
  const agreeing = a.reduce(
    (count, byte, at) => count + Number((byte ^ b[at]!) < 16) + Number(((byte ^ b[at]!) & 15) === 0),
    0,
  );
  return (agreeing / HASHES - CHANCE) / (1 - CHANCE);
}

export function keyOf(text: string): string {
  return hash('sha1', text, 'base64url').slice(0, 12);
}

/** FNV-1a. */
function codeOf(word: string): number {
  let code = 0x81_1c_9d_c5;
  for (let at = 0; at < word.length; at++) code = Math.imul(code ^ word.charCodeAt(at), 0x1_00_01_93);
  return code;
}

/** The last step of MurmurHash3. */
function mix(value: number): number {
  const first = Math.imul(value ^ (value >>> 16), 0x85_eb_ca_6b);
  const second = Math.imul(first ^ (first >>> 13), 0xc2_b2_ae_35);
  return second ^ (second >>> 16);
}
