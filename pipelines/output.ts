import { checkOptions, is, type Sink, usageError } from '../src/index.js';
import { columnChecks, type ColumnOptions, declaredIn } from './columns/options.js';
import { csv, type CsvOptions, json, jsonl } from './exports/sinks.js';
import { fileChecks } from './file-sink.js';
import { type Key, keyCheck } from './key.js';
import { parquet, serverOutput, sqlite, xlsx } from './lazy.js';
import { hasParts } from './names.js';
import { isBucket } from './storage/address.js';

/** The options of `output()`. An output ignores those that are not for its kind. */
export interface OutputOptions extends ColumnOptions, Pick<CsvOptions, 'escapeFormulas' | 'rotateRows'> {
  /** For databases and indexes: an item replaces the row that has the same value here. */
  key?: Key | undefined;
}

type Make = (path: string, options: OutputOptions) => Sink;

const table =
  (delimiter: CsvOptions['delimiter']): Make =>
  (path, { columns, escapeFormulas, rotateRows }) =>
    csv(path, { delimiter, escapeFormulas, rotateRows, columns: columns && [...declaredIn(columns).keys()] });

const FORMATS: readonly [endings: string[], make: Make][] = [
  [['jsonl', 'ndjson', 'jl'], (path, { rotateRows }) => jsonl(path, { rotateRows })],
  [['json'], (path, { rotateRows }) => json(path, { rotateRows })],
  [['csv'], table(',')],
  [['tsv'], table('\t')],
  [['parquet'], (path, { columns, rotateRows }) => parquet(path, { columns, rotateRows })],
  [['xlsx'], (path, { columns, rotateRows }) => xlsx(path, { columns, rotateRows })],
  [['sqlite', 'sqlite3', 'db'], (path, { key }) => sqlite(path, { key })],
];

/**
 * The sink for one value of `-o`: a file or an `s3://` object by its extension, `path:format`, `-` for stdout, or the
 * address of a database or an index.
 *
 * @example
 * await run(blog, { sinks: [output('posts.csv'), output('postgres://localhost/blog.posts', { key: 'url' })] });
 */
export function output(target: string, options: OutputOptions = {}): Sink {
  const { rotateRows } = fileChecks;
  checkOptions('output()', options, { key: keyCheck, escapeFormulas: is.boolean, rotateRows, ...columnChecks });
  if (!is.string.accepts(target)) throw usageError('an output needs a name: a file, an address or "-".');
  const scheme = /^([a-z][a-z\d+.-]+):\/\//i.exec(target)?.[1];
  if (scheme !== undefined && !isBucket(target)) return serverOutput(scheme, target, options);

  const [, path = target, named] = /^(.+):([a-z\d]+)$/is.exec(target) ?? [];
  const format = named ?? /\.([a-z\d]+)$/i.exec(path.replace(/\.gz$/i, ''))?.[1];
  const make = FORMATS.find(([endings]) => endings.includes(format?.toLowerCase() ?? ''))?.[1];
  if (make !== undefined) return make(path, hasParts(path) ? options : { ...options, rotateRows: undefined });
  if (named === undefined && (path === '-' || path.startsWith('/dev/'))) return jsonl(path);
  // It may be a mistyped address.
  const shown = target.replace(/:.*@/s, ':***@').replace(/\?.*/s, '?***');
  throw usageError(
    `cannot tell the format of the output "${shown}". End its name in .jsonl, .json, .csv, .tsv, .parquet, .xlsx ` +
      'or .sqlite, or add the format, as in out.txt:jsonl.',
  );
}
