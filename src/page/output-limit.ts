import { collectGarbage, heapUse } from '../model/memory.js';

// A page's output is held until its callback ends, so an endless one would take the process down with it.

const MOST_VALUES = 2_000_000;
const MOST_BYTES = 2 ** 30;
/** The share of the heap's limit that may be alive. The rest is for delivering the page. */
const LIVE_SHARE = 0.75;

/** Thrown for a callback that gives more than one page can hold. */
export class TooMuchOutput extends RangeError {
  constructor(limit: string) {
    super(
      `A callback gave over ${limit} for one page. Spread them over several pages; ` +
        'an endless list of URLs belongs in startUrls.',
    );
  }
}

/** Throws if a page's output, of about `bytes`, must not grow any further. */
export function checkOutputSize(values: number, bytes: number): void {
  if (values > MOST_VALUES) throw new TooMuchOutput(`${MOST_VALUES.toLocaleString('en')} items and requests`);
  const mostBytes = Math.min(MOST_BYTES, LIVE_SHARE * heapUse().limitBytes);
  const fullness = (): number => {
    const { heapBytes, bufferBytes } = heapUse();
    return Math.max(heapBytes / mostBytes, (heapBytes + bufferBytes) / MOST_BYTES);
  };
  // The estimate counts a shared string once for each use, so it only says whom to blame. The heap says whether.
  if (bytes < mostBytes / 4 || fullness() < 1.1) return;
  collectGarbage();
  if (fullness() > 1) throw new TooMuchOutput(`${Math.round(mostBytes / 1e6)} MB of items and requests`);
}
