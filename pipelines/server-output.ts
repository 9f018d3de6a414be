import { type Sink, usageError } from '../src/index.js';
import { splitTarget } from './address.js';
import { MONGO, mongo } from './mongo/sink.js';
import { isIndex, splitIndex } from './opensearch/address.js';
import { opensearch } from './opensearch/sink.js';
import { MYSQL, mysql, POSTGRES, postgres, type SqlOptions } from './sql/sinks.js';

/** The sink for the address of a database or an index. */
export function serverOutput(
  scheme: string,
  target: string,
  { key, columns }: Pick<SqlOptions, 'key' | 'columns'>,
): Sink {
  if (POSTGRES.schemes.includes(scheme)) return postgres({ ...splitTarget(target, POSTGRES, 'table'), key, columns });
  if (MYSQL.schemes.includes(scheme)) return mysql({ ...splitTarget(target, MYSQL, 'table'), key, columns });
  if (isIndex(target)) return opensearch({ ...splitIndex(target), key });
  if (MONGO.schemes.includes(scheme)) {
    const { uri, table: collection } = splitTarget(target, MONGO, 'collection');
    return mongo({ uri, collection, key });
  }
  throw usageError(
    `${scheme}:// is not a known output. Name a file, or an address that starts with s3://, postgres://, ` +
      'mysql://, mongodb://, opensearch+https:// or elasticsearch+https://.',
  );
}
