import { Recent } from '../model/recent.js';

/** Fewer queries than this are not worth remembering: they cannot be a loop over a long page. */
const FREE_QUERIES = 32;
const REMEMBERED_RESULTS = 10_000;

/** A query of the whole page scans the whole page, so one that is asked again for every row would take quadratic time. */
export class QueryCache<Result> {
  #asked = 0;
  #results: Recent<readonly Result[]> | undefined;

  /** The results of `run`. Remembered ones go through `copy`, so that the list is always the caller's own. */
  get<List extends readonly Result[]>(key: string, run: () => List, copy: (results: readonly Result[]) => List): List {
    if (++this.#asked <= FREE_QUERIES) return run();
    this.#results ??= new Recent(REMEMBERED_RESULTS, { weigh: ({ length }) => length + 1 });
    let results = this.#results.get(key);
    if (results === undefined) this.#results.set(key, (results = run()));
    return copy(results);
  }
}
