import { CrawlError } from '../../model/errors.js';
import type { Fingerprint, SeenOptions } from '../../model/store.js';
import { placeOf } from '../../seen/bitmap-set.js';
import { BLOCK_BITS } from '../../seen/bits.js';
import { type Layer, nextLayer } from '../../seen/bloom-layers.js';
import { bitOf, blockOf, lossPerKey } from '../../seen/bloom-set.js';
import { wordsOf } from '../../seen/seen-set.js';
import { BIT_KEYS } from './lua/seen.js';

const KEY_BLOCKS = 500_000;
const KEY_BITS = KEY_BLOCKS * BLOCK_BITS;
const ONE_LAYER = { layerEnds: () => [Number.MAX_SAFE_INTEGER], grow() {} };
/** The estimate of skipped keys is a sum over steps, each about this share of the keys so far. */
const ESTIMATE_STEP = 1 / 64;

/** A member of an exact set; or, for each layer of a lossy one, the number of a key and the offsets of bits in it. */
export type Mark = string | number[][];

/** Turns fingerprints into what the script looks up in a job's seen set. */
export interface SeenMarker {
  /** The size at which each layer that marks cover is full. */
  layerEnds(): number[];
  /** Makes later marks cover a set of `size` keys. */
  grow(size: number): void;
  mark(fingerprint: Fingerprint): Mark;
  possiblySkipped(size: number): number;
}

/** An id in 22 characters, which Redis keeps in 24 bytes where hex takes 40. */
export function shortId(id: string): string {
  return Buffer.from(id, 'hex').toString('base64url');
}

/** `seen` has its defaults filled in. */
export function markerFor({ kind, capacity, errorRate }: SeenOptions): SeenMarker {
  if (kind === 'bloom') return bloomMarker(capacity!, errorRate!);
  if (kind === 'bitmap') return bitmapMarker(capacity!);
  return {
    ...ONE_LAYER,
    mark: ({ id, key }) => (kind === 'urls' ? key : shortId(id)),
    possiblySkipped: () => 0,
  };
}

function bitmapMarker(capacity: number): SeenMarker {
  checkFits(capacity);
  return {
    ...ONE_LAYER,
    mark(fingerprint) {
      const place = placeOf(fingerprint, capacity);
      return [[Math.floor(place / KEY_BITS), place % KEY_BITS]];
    },
    possiblySkipped: (size) => -capacity * Math.log1p(-Math.min(size, capacity - 1) / capacity) - size,
  };
}

function bloomMarker(capacity: number, errorRate: number): SeenMarker {
  const layers: Layer[] = [];
  let estimated = { size: 0, skipped: 0 };

  function layersFor(size: number): Layer[] {
    while (layers.length === 0 || layers.at(-1)!.end < size) {
      const layer = nextLayer(layers.at(-1), capacity, errorRate);
      checkFits((layer.firstBlock + layer.blocks) * BLOCK_BITS);
      layers.push(layer);
    }
    return layers;
  }

  function skippedBetween(from: number, to: number): number {
    const middle = (from + to) / 2;
    const inUse = layersFor(middle).filter(({ start }) => start <= middle);
    return (to - from) * lossPerKey(inUse, middle);
  }

  layersFor(0);
  return {
    layerEnds: () => layers.map(({ end }) => end),
    grow: layersFor,
    mark(fingerprint) {
      const words = wordsOf(fingerprint);
      return layers.map((layer) => {
        const block = blockOf(words, layer);
        const group = [Math.floor(block / KEY_BLOCKS)];
        for (let hash = 0; hash < layer.hashes; hash++)
          group.push((block % KEY_BLOCKS) * BLOCK_BITS + bitOf(words, layer, hash));
        return group;
      });
    },
    possiblySkipped(size) {
      if (size < estimated.size) estimated = { size: 0, skipped: 0 };
      while (estimated.size < size) {
        const next = Math.min(size, Math.floor(estimated.size * (1 + ESTIMATE_STEP)) + 1);
        estimated = { size: next, skipped: estimated.skipped + skippedBetween(estimated.size, next) };
      }
      return estimated.skipped;
    },
  };
}

function checkFits(bits: number): void {
  if (bits <= BIT_KEYS * KEY_BITS) return;
  throw new CrawlError(
    'seen-too-large',
    `the seen set would take ${Math.ceil(bits / 8e9)} GB, and a job in Redis has room for 2 GB of bits. ` +
      'Split the crawl by host into several jobs.',
  );
}
