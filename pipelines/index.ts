export type { ColumnList, ColumnType } from './columns/options.js';
export type { ExistingOptions } from './existing.js';
export { csv, type CsvOptions, json, jsonl } from './exports/sinks.js';
export type { FileOptions } from './file-sink.js';
export type { Key } from './key.js';
export {
  files,
  images,
  mongo,
  mysql,
  nearUnique,
  opensearch,
  parquet,
  postgres,
  search,
  sqlite,
  uniqueBy,
  xlsx,
} from './lazy.js';
export type { ImagesOptions, MediaName, MediaOptions, MediaResult, MediaStage } from './media/types.js';
export type { MongoOptions } from './mongo/sink.js';
export type { OpenSearchOptions } from './opensearch/sink.js';
export { output, type OutputOptions } from './output.js';
export type { ParquetOptions } from './parquet/sink.js';
export type { SqlOptions } from './sql/sinks.js';
export type { Hit } from './sqlite/hits.js';
export type { SearchOptions } from './sqlite/search.js';
export type { SqliteOptions } from './sqlite/sink.js';
export type { SnippetPart } from './sqlite/snippet.js';
export type { XlsxOptions } from './xlsx/sink.js';
