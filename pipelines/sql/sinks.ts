import { checkOptions, CrawlError, defineSink, is, type Sink, usageError } from '../../src/index.js';
import { decodeName, parseAddress, type Server } from '../address.js';
import { columnChecks, type ColumnOptions } from '../columns/options.js';
import { serverFailure } from '../failures.js';
import { fieldsOfKey, type Key, keyCheck } from '../key.js';
import { type Inspect, onDemand } from '../on-demand.js';
import { DEFAULT_WAIT_MS, waitChecks, type WaitOptions } from '../patience.js';
import type { Dialect } from './database.js';

/** Where `postgres()` and `mysql()` store items, and how. */
export interface SqlOptions extends ColumnOptions, WaitOptions {
  /** A connection string, such as `postgres://ann@localhost/blog`. */
  uri: string;
  /** The default is the one in `uri`. It must exist. */
  database?: string | undefined;
  /** Made if it is missing. In PostgreSQL it may be `schema.table`. */
  table: string;
  /** An item replaces the row that has the same value here. */
  key?: Key | undefined;
}

export const POSTGRES: Server = { title: 'PostgreSQL', schemes: ['postgres', 'postgresql'] };
export const MYSQL: Server = { title: 'MySQL', schemes: ['mysql', 'mariadb'] };

/**
 * Stores items in a PostgreSQL table with a column for each field, each item once however often a crash replays it.
 *
 * @example
 * await run(blog, { sinks: [postgres({ uri: 'postgres://ann@localhost/blog', table: 'posts', key: 'url' })] });
 */
export function postgres(options: SqlOptions): Sink {
  return sqlSink(POSTGRES, options, () => import('./postgres.js'));
}

/**
 * Stores items in a MySQL or MariaDB table with a column for each field, each item once however often a crash replays it.
 *
 * @example
 * await run(blog, { sinks: [mysql({ uri: 'mysql://ann@localhost/blog', table: 'posts', key: 'url' })] });
 */
export function mysql(options: SqlOptions): Sink {
  return sqlSink(MYSQL, options, () => import('./mysql.js'));
}

function sqlSink(server: Server, options: SqlOptions, load: () => Promise<{ dialect: Dialect }>): Sink {
  const owner = `${server.schemes[0]}()`;
  const checks = { uri: is.string, database: is.string, table: is.string, key: keyCheck };
  checkOptions(owner, options, { ...checks, ...columnChecks, ...waitChecks });
  const { table, columns, waitMs = DEFAULT_WAIT_MS } = options;
  if (options.uri === undefined || table === undefined) throw usageError(`${owner} needs a "uri" and a "table".`);
  const { scheme, login, hosts, path, query } = parseAddress(options.uri, server);
  const database = options.database ?? decodeName(path);
  if (database === '') throw usageError(`${owner} needs a "database", as an option or in the uri.`);

  const target = {
    name: `${scheme}${hosts}/${database}.${table}`,
    uri: `${scheme}${login}${hosts}/${encodeURIComponent(database)}${query}`,
    table: server === POSTGRES ? table.split(/\.(.*)/s, 2) : [table],
    key: fieldsOfKey(options.key),
    columns,
    waitMs,
  };
  // The drivers' own error for this would carry the password.
  if (!URL.canParse(target.uri)) throw usageError(`${scheme}${hosts} is not the address of one host.`);
  let dialect: Dialect | undefined;
  const inspect: Inspect = async (context) => {
    const [loaded, { inspectTable }] = await Promise.all([load(), import('./inspect.js')]);
    return inspectTable(target, (dialect = loaded.dialect), context);
  };
  const explain = (name: string, error: unknown): Error =>
    error instanceof CrawlError ? error : serverFailure(name, error, dialect?.blame(error), server.title);
  return defineSink(onDemand({ name: target.name, upserts: true }, inspect, explain));
}
