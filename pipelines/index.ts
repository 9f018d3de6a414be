export type { ExistingOptions } from './existing.js';
export { csv, type CsvOptions, json, jsonl } from './exports/sinks.js';
export type { Key } from './key.js';
export { mongo, type MongoOptions } from './mongo/sink.js';
export { output, type OutputOptions } from './output.js';
export type { Hit } from './sqlite/hits.js';
export { search, type SearchOptions } from './sqlite/search.js';
export { sqlite, type SqliteOptions } from './sqlite/sink.js';
export type { SnippetPart } from './sqlite/snippet.js';
