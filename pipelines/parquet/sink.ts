import { checkOptions, type Sink } from '../../src/index.js';
import { columnChecks, type ColumnOptions } from '../columns/options.js';
import { fileChecks, type FileOptions, fileSink } from '../file-sink.js';

/** The options of `parquet()`. */
export interface ParquetOptions extends FileOptions, ColumnOptions {}

/**
 * Writes a Parquet file with a typed column for every field. It appears, whole, when the run ends.
 *
 * @example
 * await run(shop, { sinks: [parquet('s3://lake/shop/{time}-{part}.parquet', { rotateRows: 100_000 })] });
 */
export function parquet(path: string, options: ParquetOptions = {}): Sink {
  checkOptions('parquet()', options, { ...fileChecks, ...columnChecks });
  return fileSink('parquet()', path, options, {
    spooled: async (name, { spider }) =>
      new (await import('./format.js')).ParquetFormat(name, options.columns, spider.schema),
  });
}
