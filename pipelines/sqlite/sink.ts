import { resolve } from 'node:path';
import { checkOptions, defineSink, is, type Sink, usageError } from '../../src/index.js';
import { existingChecks, existingOf, type ExistingOptions } from '../existing.js';
import { cannotWrite } from '../failures.js';
import { fieldsOfKey, type Key, keyCheck } from '../key.js';
import { type Inspect, onDemand } from '../on-demand.js';

/** The options of `sqlite()`. */
export interface SqliteOptions extends ExistingOptions {
  /** An item replaces the row that has the same value here. With a key, a file of earlier runs is added to. */
  key?: Key | undefined;
}

/**
 * Stores items in a SQLite file, each once however often a crash replays it, with a full-text index for `search()`.
 *
 * @example
 * await run(docs, { sinks: [sqlite('docs.sqlite', { key: 'url' })] });
 */
export function sqlite(path: string, options: SqliteOptions = {}): Sink {
  if (!is.string.accepts(path) || path === '-') throw usageError("sqlite() takes a file's path first.");
  if (/\.gz$/i.test(path)) throw usageError(`${path}: a SQLite file cannot be gzipped while it is written.`);
  checkOptions('sqlite()', options, { ...existingChecks, key: keyCheck });
  const existing = existingOf('sqlite()', options);
  const target = { name: path, path: resolve(path), key: fieldsOfKey(options.key) };
  const inspect: Inspect = async (context) => {
    const { inspectDatabase } = await import('./writer.js');
    return inspectDatabase(target, { ...context, existing: existing ?? context.existing });
  };
  return defineSink(onDemand({ name: path, path: target.path }, inspect, cannotWrite));
}
