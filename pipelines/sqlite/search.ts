import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { checkOptions, CrawlError, is, type Item, messageOf, usageError } from '../../src/index.js';
import type { Database } from './database.js';
import type { Hit } from './hits.js';

const MAX_QUERY_LENGTH = 1000;

/** The options of `search()`. */
export interface SearchOptions {
  /** The most hits to give. The default is 10. */
  limit?: number | undefined;
}

/**
 * Finds the items in a `sqlite()` file that have the words of `query`, best first. A crawl may be writing to it.
 *
 * @example
 * for (const hit of await search('docs.sqlite', '软件包 install')) console.log(hit.url, hit.title);
 */
export async function search<T = Item>(file: string, query: string, options: SearchOptions = {}): Promise<Hit<T>[]> {
  checkOptions('search()', options, { limit: is.integer(1) });
  if (typeof file !== 'string' || typeof query !== 'string')
    throw usageError("search() takes a file's path and a query.");
  if (query.length > MAX_QUERY_LENGTH) throw usageError(`a query has at most ${MAX_QUERY_LENGTH} characters.`);
  const advice = 'Make one with: crawlpipe crawl URL --markdown -o FILE.sqlite';
  const [{ kindOf, openDatabase }, { findHits }] = await Promise.all([import('./database.js'), import('./hits.js')]);

  let database: Database | undefined;
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw usageError(`there is no file ${file}. ${advice}`);
    database = openDatabase(resolve(file), true);
    if (kindOf(database, file) !== 'ours') throw usageError(`${file} is not a database that crawlpipe made. ${advice}`);
    return findHits(database, query, options.limit ?? 10) as Hit<T>[];
  } catch (error) {
    if (error instanceof CrawlError) throw error;
    throw new CrawlError('search-failed', `cannot search ${file}: ${messageOf(error)}.`, { cause: error });
  } finally {
    database?.close();
  }
}
