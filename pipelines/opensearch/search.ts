import { CrawlError, type Item, usageError } from '../../src/index.js';
import { reasonOf } from '../failures.js';
import { answerMs } from '../patience.js';
import type { Hit } from '../sqlite/hits.js';
import { cutIntoWords, type Term, termsOf } from '../sqlite/query.js';
import { Highlighter } from '../sqlite/snippet.js';
import { textOf, withoutLinks } from '../sqlite/text.js';
import { indexAt, splitIndex } from './address.js';
import { IndexClient } from './client.js';

/** The most hits that an index gives by default. */
const MAX_HITS = 10_000;
const FIELDS = ['title^3', 'headline^3', 'name^3', '*'];

type Found = { _score: number; _source: Item };

/** `search()` for an index of OpenSearch or Elasticsearch. */
export async function searchIndex(target: string, query: string, limit: number): Promise<Hit[]> {
  const { uri, index } = splitIndex(target);
  const address = indexAt(uri, index);
  if (limit > MAX_HITS) throw usageError(`${address.name} gives at most ${MAX_HITS} hits.`);
  const terms = termsOf(query);
  if (terms.length === 0) return [];

  const client = new IndexClient(address, answerMs(0));
  async function find(phrases: readonly string[]): Promise<Found[]> {
    // Unlike `query_string`, these read no syntax in the text.
    const must = phrases.map((phrase) => ({
      multi_match: { query: phrase, type: 'phrase', fields: FIELDS, lenient: true },
    }));
    const body = { size: limit, query: { bool: { must, must_not: { match: { _change: 'removed' } } } } };
    return (await client.call<{ hits: { hits: Found[] } }>('POST', '/_search', body)).hits.hits;
  }
  try {
    // The server cuts words in its own way, so it gets them as they were typed.
    const found = await find(query.split(/\s+/).filter((chunk) => /[\p{L}\p{N}]/u.test(chunk)));
    if (found.length > 0) return hitsOf(found, terms);
    const words = cutIntoWords(terms);
    return hitsOf(await find(words.map((word) => word.join(' '))), words);
  } catch (error) {
    throw new CrawlError('search-failed', `cannot search ${address.name}: ${reasonOf(error)}.`, { cause: error });
  } finally {
    await client.close();
  }
}

function hitsOf(found: readonly Found[], terms: readonly Term[]): Hit[] {
  const highlighter = new Highlighter(terms);
  try {
    return found.map(({ _score: score, _source: item }) => {
      const { title = null, marked } = textOf(item);
      const url = typeof item['url'] === 'string' ? item['url'] : null;
      return { url, title, score, snippet: highlighter.snippet(title ?? '', withoutLinks(marked)), item };
    });
  } finally {
    highlighter.close();
  }
}
