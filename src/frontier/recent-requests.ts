import { Recent } from '../model/recent.js';

export const REMEMBERED = 25_000;
const MOST_REPEATED = 10;

/** What is remembered of a request that went into the store. */
export interface Sighting {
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
  #sightings = new Recent<Sighting>(REMEMBERED);
  /** Sorted by count. A sighting stays here after its generation has gone. */
  #top: Sighting[] = [];

  /** Counts a repeat of `key` and returns its first sighting, if it is remembered. */
  repeat(key: string): Sighting | undefined {
    const sighting = this.#sightings.get(key);
    if (sighting === undefined) return undefined;
    sighting.count++;
    if (this.#top.length < MOST_REPEATED || sighting.count > this.#top.at(-1)!.count) this.#rank(sighting);
    return sighting;
  }

  add(key: string, url: string, purpose: string): void {
    this.#sightings.set(key, this.#top.find((sighting) => sighting.url === key) ?? { url, purpose, count: 1 });
  }

  forget(): void {
    this.#sightings = new Recent(REMEMBERED);
  }

  mostRepeated(): { url: string; count: number }[] {
    return this.#top.map(({ url, count }) => ({ url, count }));
  }

  #rank(sighting: Sighting): void {
    const top = this.#top;
    let place = top.indexOf(sighting);
    if (place < 0) place = Math.min(top.length, MOST_REPEATED - 1);
    for (; place > 0 && top[place - 1]!.count < sighting.count; place--) top[place] = top[place - 1]!;
    top[place] = sighting;
  }
}
