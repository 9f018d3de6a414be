import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { checkOptions, checkSameFile, defineSink, is, type Sink, usageError } from '../../src/index.js';
import { existingChecks, existingOf, type ExistingOptions } from '../existing.js';
import { cannotWrite } from '../failures.js';
import { fieldsOfKey, type Key, keyCheck } from '../key.js';
import { locked } from '../locked.js';
import { checkName, hasParts } from '../names.js';
import { type Inspect, onDemand, type Writer } from '../on-demand.js';
import { isBucket } from '../storage/address.js';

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
  if (isBucket(path) || hasParts(path)) throw usageError('a SQLite database is one file on disk, with no {part}.');
  checkName(path);
  checkOptions('sqlite()', options, { ...existingChecks, key: keyCheck });
  const existing = existingOf('sqlite()', options);
  const inspect: Inspect = async (context, name) => {
    const { inspectDatabase } = await import('./writer.js');
    const target = { name, path: resolve(name), key: fieldsOfKey(options.key) };
    return locked(target.path, name, () => {
      const open = inspectDatabase(target, { ...context, existing: existing ?? context.existing });
      return () => inPlace(target.path, open());
    });
  };
  return defineSink(onDemand({ name: path, path: resolve(path), upserts: true }, inspect, cannotWrite));
}

/** SQLite goes on writing to a file that was deleted or replaced. */
function inPlace(path: string, writer: Writer): Writer {
  const opened = statSync(path, { bigint: true });
  return {
    receipt: writer.receipt,
    write(rows) {
      checkSameFile(path, opened);
      return writer.write(rows);
    },
    async close(committed) {
      await writer.close(committed);
      checkSameFile(path, opened);
    },
  };
}
