import { checkOptions, is, type Sink } from '../../src/index.js';
import { fileChecks, type FileOptions, fileSink } from '../file-sink.js';
import type { Format } from './format.js';
import { jsonArrayFormat, jsonLinesFormat } from './json-formats.js';

/** The options of `csv()`. */
export interface CsvOptions extends FileOptions {
  /** The fields to write, in order. By default all of them, as they first appear. */
  columns?: readonly string[] | undefined;
  /** The default is a comma. A file that is appended to keeps its own. */
  delimiter?: ',' | ';' | '\t' | '|' | undefined;
  /** Whether to start with a byte order mark, which Excel needs to read UTF-8. By default files do and pipes do not. */
  bom?: boolean | undefined;
  /** Whether text that a spreadsheet would run as a formula gets a `'` before it. Default true. */
  escapeFormulas?: boolean | undefined;
}

/**
 * Writes one JSON object a line, to a file (gzipped if its name ends in `.gz`) or, with no path, to stdout.
 *
 * @example
 * await run(blog, { sinks: [jsonl('posts.jsonl.gz', { append: true })] });
 */
export function jsonl(path = '-', options: FileOptions = {}): Sink {
  return jsonSink('jsonl()', path, options, jsonLinesFormat);
}

/**
 * Writes one JSON array. A file is a whole array after every batch.
 *
 * @example
 * await run(blog, { sinks: [json('posts.json')] });
 */
export function json(path = '-', options: FileOptions = {}): Sink {
  return jsonSink('json()', path, options, jsonArrayFormat);
}

/**
 * Writes CSV that a spreadsheet opens safely, with a column for every field.
 *
 * @example
 * await run(blog, { sinks: [csv('posts.csv', { columns: ['url', 'title'] })] });
 */
export function csv(path = '-', options: CsvOptions = {}): Sink {
  const columns = {
    wanted: 'a list of one or more field names',
    accepts: (value: unknown) => is.listOf(is.string).accepts(value) && (value as unknown[]).length > 0,
  };
  checkOptions('csv()', options, {
    ...fileChecks,
    columns,
    delimiter: is.oneOf(',', ';', '\t', '|'),
    bom: is.boolean,
    escapeFormulas: is.boolean,
  });
  return fileSink('csv()', path, options, {
    direct: async (destination) => new (await import('./csv-format.js')).CsvFormat(options, destination),
    spooled: async (name, context) => new (await import('../spool/text-formats.js')).SpooledCsv(name, context, options),
  });
}

function jsonSink(owner: string, path: string, options: FileOptions, makeFormat: () => Format): Sink {
  checkOptions(owner, options, fileChecks);
  return fileSink(owner, path, options, {
    direct: makeFormat,
    spooled: async (name, context) => (await import('../spool/text-formats.js')).spooledJson(name, context, makeFormat),
  });
}
