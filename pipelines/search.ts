import { checkOptions, is, type Item, usageError } from '../src/index.js';
import { isIndex } from './opensearch/address.js';
import type { Hit } from './sqlite/hits.js';
import { search as searchFile, type SearchOptions } from './sqlite/search.js';

/**
 * Finds the items that have all the words of `query`, best first, in a `sqlite()` file or at the address of an
 * `opensearch()` index. A crawl may be writing to it.
 *
 * @example
 * for (const hit of await search('docs.sqlite', '软件包 install')) console.log(hit.url, hit.title);
 */
export async function search<T = Item>(target: string, query: string, options: SearchOptions = {}): Promise<Hit<T>[]> {
  if (!isIndex(target)) return searchFile(target, query, options);
  checkOptions<Pick<SearchOptions, 'limit'>>('search()', options, { limit: is.integer(1) });
  if (typeof query !== 'string') throw usageError('search() takes an address and a query.');
  const { searchIndex } = await import('./opensearch/search.js');
  return (await searchIndex(target, query, options.limit ?? 10)) as Hit<T>[];
}
