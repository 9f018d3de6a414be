// Every page passes through here, so these make no garbage: they hash a few bytes, and look into tables of fixed size.
import type { Document } from '../document/document.js';
import { NODE_CELLS, SPANS } from '../document/tree/layout.js';
import { typeOf } from '../document/tree/names.js';

const TITLE = typeOf('title');
const SAMPLES = 48;
/** A "not found" title may go on with the address that was asked for. */
const TITLE_BYTES = 12;
const HEAD_NODES = 400;
const SLOTS = 2 ** 16;

const mix = (hash: number, value: number): number => Math.imul(hash ^ value, 0x01000193);
const slotOf = (hash: number): number => (hash ^ (hash >>> 16)) & (SLOTS - 1);

function hashOfText(text: string, start: number, seed: number): number {
  let hash = seed;
  for (let at = start; at < text.length; at++) hash = mix(hash, text.charCodeAt(at));
  return hash;
}

/** A hash of a body's length and of bytes from all over it. Equal bodies have the same, and few others. */
export function sampleOf(bytes: Uint8Array): number {
  let hash = mix(0x811c9dc5, bytes.length);
  for (let at = 0, step = Math.ceil(bytes.length / SAMPLES); at < bytes.length; at += step)
    hash = mix(hash, bytes[at]!);
  return hash;
}

/** A hash of how a page's title starts. */
export function titleHashOf(document: Document): number {
  const { cells, bytes, size } = document;
  let hash = 1;
  for (let node = 1; node < size - 1 && node < HEAD_NODES; node++) {
    if (document.type(node) !== TITLE) continue;
    if (!document.isText(node + 1)) break;
    const span = cells[(node + 1) * NODE_CELLS + SPANS]!;
    for (let at = cells[span]!, end = Math.min(cells[span + 1]!, at + TITLE_BYTES); at < end; at++)
      hash = mix(hash, bytes[at]!);
    break;
  }
  return hash;
}

/** Tells when a hash comes again from a page of another name. The mirrors of a page have its name. */
export class Repeats {
  /** A hash and a name for each slot. A later hash takes the slot of an earlier one. */
  readonly #table = new Int32Array(2 * SLOTS);

  isRepeat(hash: number, url: string): boolean {
    const at = 2 * slotOf(hash);
    const name = hashOfText(url, url.lastIndexOf('/', url.length - 2), 0);
    if (this.#table[at] === hash) return this.#table[at + 1] !== name;
    this.#table[at] = hash;
    this.#table[at + 1] = name;
    return false;
  }
}

/** Tells when a site gives a page under both `www.NAME` and `NAME`. */
export class Twins {
  /** For each slot, the sample of a page's body, and a hash of its URL whose last bit says whether it had `www.`. */
  readonly #table = new Int32Array(2 * SLOTS);

  isTwin(url: string, sample: number): boolean {
    const host = url.indexOf('//') + 2;
    const hasWww = url.startsWith('www.', host);
    const page = hashOfText(url, hasWww ? host + 4 : host, 0);
    const at = 2 * slotOf(page);
    const mark = (page << 1) | Number(hasWww);
    if (this.#table[at] === sample && this.#table[at + 1] === (mark ^ 1)) return true;
    this.#table[at] = sample;
    this.#table[at + 1] = mark;
    return false;
  }
}
