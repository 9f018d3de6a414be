import { detach } from '../storage.js';

/** V8 refuses a Map of more than 2^24 entries. */
const MAP_ENTRIES = 2 ** 23;

/** A map of any size, whose keys are each set once. */
export class LargeMap {
  readonly #maps = [new Map<string, string>()];

  get(key: string): string | undefined {
    return this.#maps.find((map) => map.has(key))?.get(key);
  }

  set(key: string, value: string): void {
    if (this.#maps[0]!.size === MAP_ENTRIES) this.#maps.unshift(new Map());
    this.#maps[0]!.set(detach(key), detach(value));
  }
}
