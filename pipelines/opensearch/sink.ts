import { checkOptions, defineSink, is, type Sink, usageError } from '../../src/index.js';
import { fieldsOfKey, type Key, keyCheck } from '../key.js';
import { type Inspect, onDemand } from '../on-demand.js';
import { DEFAULT_WAIT_MS, waitChecks, type WaitOptions } from '../patience.js';
import { explain, indexAt } from './address.js';

/** Where `opensearch()` stores items, and how. */
export interface OpenSearchOptions extends WaitOptions {
  /** The server, such as `https://ann:secret@search.example:9200`. */
  uri: string;
  /** Made if it is missing, with a mapping that suits Chinese and English. */
  index: string;
  /** An item replaces the document that has the same value here. */
  key?: Key | undefined;
  /** An API key of Elasticsearch, in place of a user and a password. The default is `ELASTIC_API_KEY`. */
  apiKey?: string | undefined;
}

/**
 * Stores items in an index of OpenSearch or Elasticsearch, each once however often a crash replays it.
 *
 * @example
 * await run(docs, { sinks: [opensearch({ uri: 'http://localhost:9200', index: 'docs', key: 'url' })] });
 */
export function opensearch(options: OpenSearchOptions): Sink {
  const checks = { uri: is.string, index: is.string, key: keyCheck, apiKey: is.string, ...waitChecks };
  checkOptions('opensearch()', options, checks);
  const { uri, index, key, apiKey, waitMs = DEFAULT_WAIT_MS } = options;
  if (uri === undefined || index === undefined) throw usageError('opensearch() needs a "uri" and an "index".');
  const address = indexAt(uri, index, apiKey);
  const inspect: Inspect = async (context) =>
    (await import('./writer.js')).inspectIndex(address, fieldsOfKey(key), { ...context, waitMs });
  return defineSink(onDemand({ name: address.name, upserts: true }, inspect, explain));
}
