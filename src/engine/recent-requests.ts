import { Recent } from '../model/recent.js';

export const REMEMBERED = 25_000;
const MOST_REPEATED = 10;

/** What is remembered of a request that went into the store. */
export interface SeenRequest {
  readonly url: string;
  /** Its callback and data, to notice a duplicate that would have been handled differently. */
  readonly purpose: string;
  count: number;
}

/**
 * The requests that were seen lately, in bounded memory. Most links are repeats, and a hit here spares them the hash
 * and the store. It is only ever a subset of the store's seen set.
 */
export class RecentRequests {
  #seen = new Recent<SeenRequest>(REMEMBERED);
  /** Sorted by count. A seen stays here after its generation has gone. */
  #top: SeenRequest[] = [];

  /** Counts a repeat of `key` and returns its first seen, if it is remembered. */
  repeat(key: string): SeenRequest | undefined {
    const seen = this.#seen.get(key);
    if (seen === undefined) return undefined;
    seen.count++;
    if (this.#top.length < MOST_REPEATED || seen.count > this.#top.at(-1)!.count) this.#rank(seen);
    return seen;
  }

  add(key: string, url: string, purpose: string): void {
    this.#seen.set(key, this.#top.find((seen) => seen.url === key) ?? { url, purpose, count: 1 });
  }

  forget(): void {
    this.#seen = new Recent(REMEMBERED);
  }

  mostRepeated(): { url: string; count: number }[] {
    return this.#top.map(({ url, count }) => ({ url, count }));
  }

  #rank(seen: SeenRequest): void {
    const top = this.#top;
    let place = top.indexOf(seen);
    if (place < 0) place = Math.min(top.length, MOST_REPEATED - 1);
    for (; place > 0 && top[place - 1]!.count < seen.count; place--) top[place] = top[place - 1]!;
    top[place] = seen;
  }
}
