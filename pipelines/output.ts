import { checkOptions, is, type Sink, usageError } from '../src/index.js';
import { csv, json, jsonl } from './exports/sinks.js';
import { type Key, keyCheck } from './key.js';
import { splitTarget } from './mongo/address.js';
import { mongo } from './mongo/sink.js';
import { sqlite } from './sqlite/sink.js';

/** The options of `output()`. */
export interface OutputOptions {
  /** For MongoDB and SQLite: an item replaces the row that has the same value here. Text files ignore it. */
  key?: Key | undefined;
}

const FORMATS = new Map<string, (path: string, options: OutputOptions) => Sink>([
  ['jsonl', (path) => jsonl(path)],
  ['ndjson', (path) => jsonl(path)],
  ['jl', (path) => jsonl(path)],
  ['json', (path) => json(path)],
  ['csv', (path) => csv(path)],
  ['tsv', (path) => csv(path, { delimiter: '\t' })],
  ['sqlite', sqlite],
  ['sqlite3', sqlite],
  ['db', sqlite],
]);

/**
 * The sink for one value of `-o`: a file by its extension, `path:format`, `-` for stdout, or
 * `mongodb://host/database.collection`.
 *
 * @example
 * await run(blog, { sinks: [output('posts.csv'), output('mongodb://localhost/blog.posts', { key: 'url' })] });
 */
export function output(target: string, options: OutputOptions = {}): Sink {
  checkOptions('output()', options, { key: keyCheck });
  if (!is.string.accepts(target)) throw usageError('an output needs a name: a file, a mongodb:// address or "-".');
  const scheme = /^([a-z][a-z\d+.-]+):\/\//i.exec(target)?.[1];
  if (scheme === 'mongodb' || scheme === 'mongodb+srv') return mongo({ ...splitTarget(target), ...options });
  if (scheme !== undefined)
    throw usageError(`cannot write to a ${scheme}:// address. Name a file or a mongodb:// address.`);

  const [, path = target, named] = /^(.+):([a-z\d]+)$/is.exec(target) ?? [];
  const format = named ?? /\.([a-z\d]+)$/i.exec(path.replace(/\.gz$/i, ''))?.[1];
  const make = FORMATS.get(format?.toLowerCase() ?? '');
  if (make !== undefined) return make(path, options);
  if (named === undefined && (path === '-' || path.startsWith('/dev/'))) return jsonl(path);
  // It may be a mistyped MongoDB address.
  const shown = target.replace(/:.*@/s, ':***@').replace(/\?.*/s, '?***');
  throw usageError(
    `cannot tell the format of the output "${shown}". End its name in .jsonl, .json, .csv, .tsv or .sqlite, ` +
      'or add the format, as in out.txt:jsonl.',
  );
}
