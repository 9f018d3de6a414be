import { createRequire } from 'node:module';

// Each module adds to a crawl's start, and most crawls use one output. `require` loads a graph of them faster than
// `import()` does, and lets a factory check its options at once.

const require = createRequire(import.meta.url);

/** The function `name` of the module at `path`, which loads when it is first called. */
function lazy<Call>(path: string, name: string): Call {
  return ((...args: unknown[]): unknown => require(path)[name](...args)) as Call;
}

export const files: typeof import('./media/files.js').files = lazy('./media/files.js', 'files');
export const images: typeof import('./media/images.js').images = lazy('./media/images.js', 'images');
export const mongo: typeof import('./mongo/sink.js').mongo = lazy('./mongo/sink.js', 'mongo');
export const mysql: typeof import('./sql/sinks.js').mysql = lazy('./sql/sinks.js', 'mysql');
export const nearUnique: typeof import('./near-unique/stage.js').nearUnique = lazy(
  './near-unique/stage.js',
  'nearUnique',
);
export const opensearch: typeof import('./opensearch/sink.js').opensearch = lazy('./opensearch/sink.js', 'opensearch');
export const parquet: typeof import('./parquet/sink.js').parquet = lazy('./parquet/sink.js', 'parquet');
export const postgres: typeof import('./sql/sinks.js').postgres = lazy('./sql/sinks.js', 'postgres');
export const search: typeof import('./search.js').search = lazy('./search.js', 'search');
export const sqlite: typeof import('./sqlite/sink.js').sqlite = lazy('./sqlite/sink.js', 'sqlite');
export const uniqueBy: typeof import('./unique-by.js').uniqueBy = lazy('./unique-by.js', 'uniqueBy');
export const xlsx: typeof import('./xlsx/sink.js').xlsx = lazy('./xlsx/sink.js', 'xlsx');

export const serverOutput: typeof import('./server-output.js').serverOutput = lazy(
  './server-output.js',
  'serverOutput',
);
