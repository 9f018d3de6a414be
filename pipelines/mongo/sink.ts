import { checkOptions, CrawlError, defineSink, is, messageOf, type Sink, usageError } from '../../src/index.js';
import { decodeName, parseAddress, type Server } from '../address.js';
import { serverFailure } from '../failures.js';
import { fieldsOfKey, type Key, keyCheck } from '../key.js';
import { type Inspect, onDemand } from '../on-demand.js';
import { DEFAULT_WAIT_MS, waitChecks, type WaitOptions } from '../patience.js';

/** Where `mongo()` stores items, and how. */
export interface MongoOptions extends WaitOptions {
  /** A connection string. The default is `MONGODB_URI`, else a server on this machine. */
  uri?: string | undefined;
  /** The default is the one in `uri`. */
  database?: string | undefined;
  collection: string;
  /** An item replaces the document that has the same value here. Gets a unique index. */
  key?: Key | undefined;
}

export const MONGO: Server = { title: 'MongoDB', schemes: ['mongodb', 'mongodb+srv'] };

/**
 * Stores items in a MongoDB collection, in journaled batches, each item once however often a crash replays it.
 *
 * @example
 * await run(blog, { sinks: [mongo({ uri: 'mongodb://localhost', database: 'blog', collection: 'posts', key: 'url' })] });
 */
export function mongo(options: MongoOptions): Sink {
  const checks = { uri: is.string, database: is.string, collection: is.string, key: keyCheck, ...waitChecks };
  checkOptions('mongo()', options, checks);
  const {
    uri = process.env['MONGODB_URI'] || 'mongodb://127.0.0.1:27017',
    collection,
    waitMs = DEFAULT_WAIT_MS,
  } = options;
  const { scheme, hosts, path } = parseAddress(uri, MONGO);
  const database = options.database ?? decodeName(path);
  if (database === '') throw usageError('mongo() needs a "database", as an option or in the uri.');
  if (collection === undefined) throw usageError('mongo() needs a "collection".');
  if (/[/\\. "$\0]/.test(database))
    throw usageError(`"${database}" cannot name a database: it has one of / \\ . " $ or a space.`);
  if (/[$\0]|^system\./.test(collection))
    throw usageError(`"${collection}" cannot name a collection: it has a $ or starts with "system.".`);

  const name = `${scheme}${hosts}/${database}.${collection}`;
  const inspect: Inspect = async (context) => {
    const { inspectCollection } = await import('./writer.js');
    return inspectCollection({ name, uri, database, collection, key: fieldsOfKey(options.key), waitMs }, context);
  };
  return defineSink(onDemand({ name, upserts: true }, inspect, explain));
}

const UNAUTHORIZED = 13;
const AUTHENTICATION_FAILED = 18;

function explain(name: string, error: unknown): Error {
  if (error instanceof CrawlError) return error;
  const { code, name: kind } = error as { code?: unknown; name?: string };
  if (kind === 'MongoParseError')
    return usageError(`cannot write to ${name}: ${messageOf(error)}. Check the MongoDB address.`, { cause: error });
  if (code === UNAUTHORIZED || code === AUTHENTICATION_FAILED || /bad auth/.test(messageOf(error))) {
    const failure = serverFailure(name, error, 'rights', MONGO.title);
    failure.message += ' A user of the admin database needs ?authSource=admin.';
    return failure;
  }
  const isAway = typeof code === 'string' || /Network|ServerSelection|PoolCleared/.test(kind ?? '');
  return serverFailure(name, error, isAway ? 'outage' : undefined, 'MongoDB (docker compose up -d mongo)');
}
