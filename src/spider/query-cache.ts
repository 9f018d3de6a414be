import { type Selector, SelectorList } from '../document/selector.js';
import { Recent } from '../model/recent.js';

/** Fewer queries than this are not worth remembering: they cannot be a loop over a long page. */
const FREE_QUERIES = 32;
const REMEMBERED_RESULTS = 10_000;

/** A query of the whole page scans the whole page, so one that is asked again for every row would take quadratic time. */
export class QueryCache {
  #asked = 0;
  #results: Recent<readonly Selector[]> | undefined;

  /** The results of `run`, in a list that is the caller's own. */
  get(language: 'css' | 'xpath', query: string, run: () => SelectorList): SelectorList {
    if (++this.#asked <= FREE_QUERIES) return run();
    this.#results ??= new Recent(REMEMBERED_RESULTS, { weigh: ({ length }) => length + 1 });
    const key = `${language} ${query}`;
    let results = this.#results.get(key);
    if (results === undefined) this.#results.set(key, (results = run()));
    return SelectorList.from(results) as SelectorList;
  }
}
