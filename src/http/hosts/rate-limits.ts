import { Recent } from '../../model/recent.js';
import { hostOf } from '../../url/parts.js';

const REMEMBERED = 10_000;
const EXTRA_TRIES = 3;
const FIRST_WAIT_MS = 1000;

/**
 * The throttle finds a host's limit by meeting it now and then, and by chance one request may meet it on every try.
 * So where 429s hit more than one URL, a request gets a few tries more.
 */
export class RateLimits {
  /** The one URL that each host has turned away, or `true` for several. */
  readonly #turnedAway = new Recent<string | true>(REMEMBERED);
  readonly #extraTries = new Recent<number>(REMEMBERED);

  /** Notes a 429, and gives the wait before an extra try if the request is due one. */
  note(url: string, isLastTry: boolean): number | undefined {
    const host = hostOf(url);
    const isHostWide = (this.#turnedAway.get(host) ?? url) !== url;
    this.#turnedAway.set(host, isHostWide || url);
    const used = this.#extraTries.get(url) ?? 0;
    if (!isLastTry || !isHostWide || used === EXTRA_TRIES) return undefined;
    this.#extraTries.set(url, used + 1);
    return FIRST_WAIT_MS * 2 ** used;
  }
}
