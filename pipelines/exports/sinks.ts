import { checkOptions, defineSink, is, type Sink, usageError } from '../../src/index.js';
import { existingChecks, existingOf, type ExistingOptions } from '../existing.js';
import { exportDriver } from './driver.js';
import type { MakeFormat } from './format.js';
import { jsonArrayFormat, jsonLinesFormat } from './json-formats.js';

/** The options of `csv()`. */
export interface CsvOptions extends ExistingOptions {
  /** The fields to write, in order. By default all of them, as they first appear. */
  columns?: readonly string[] | undefined;
  /** The default is a comma. A file that is appended to keeps its own. */
  delimiter?: ',' | ';' | '\t' | '|' | undefined;
  /** Whether to start with a byte order mark, which Excel needs to read UTF-8. By default files do and pipes do not. */
  bom?: boolean | undefined;
}

/**
 * Writes one JSON object a line, to a file (gzipped if its name ends in `.gz`) or, with no path, to stdout.
 *
 * @example
 * await run(blog, { sinks: [jsonl('posts.jsonl.gz', { append: true })] });
 */
export function jsonl(path = '-', options: ExistingOptions = {}): Sink {
  checkOptions('jsonl()', options, existingChecks);
  return exportSink('jsonl()', path, options, jsonLinesFormat);
}

/**
 * Writes one JSON array. A file is a whole array after every batch.
 *
 * @example
 * await run(blog, { sinks: [json('posts.json')] });
 */
export function json(path = '-', options: ExistingOptions = {}): Sink {
  checkOptions('json()', options, existingChecks);
  return exportSink('json()', path, options, jsonArrayFormat);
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
    ...existingChecks,
    columns,
    delimiter: is.oneOf(',', ';', '\t', '|'),
    bom: is.boolean,
  });
  return exportSink('csv()', path, options, async (destination) => {
    const { CsvFormat } = await import('./csv-format.js');
    return new CsvFormat(options, destination);
  });
}

function exportSink(owner: string, path: string, options: ExistingOptions, makeFormat: MakeFormat): Sink {
  if (!is.string.accepts(path)) throw usageError(`${owner} takes a file's path first, or "-" for stdout.`);
  return defineSink(exportDriver(path, makeFormat, existingOf(owner, options)));
}
