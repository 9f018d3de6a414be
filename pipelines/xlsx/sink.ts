import { checkOptions, type Sink } from '../../src/index.js';
import { columnChecks, type ColumnOptions } from '../columns/options.js';
import { fileChecks, type FileOptions, fileSink } from '../file-sink.js';

/** The options of `xlsx()`. */
export interface XlsxOptions extends FileOptions, ColumnOptions {}

/**
 * Writes an Excel workbook with real numbers and dates, and no formulas. It appears, whole, when the run ends.
 *
 * @example
 * await run(shop, { sinks: [xlsx('products.xlsx', { columns: { name: 'text', price: 'number' } })] });
 */
export function xlsx(path: string, options: XlsxOptions = {}): Sink {
  checkOptions('xlsx()', options, { ...fileChecks, ...columnChecks });
  return fileSink('xlsx()', path, options, {
    spooled: async (name, { spider }) =>
      new (await import('./format.js')).XlsxFormat(name, options.columns, spider.schema),
  });
}
