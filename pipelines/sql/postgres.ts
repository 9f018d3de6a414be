import { Client, DatabaseError, escapeIdentifier as quote, escapeLiteral as literal } from 'pg';
import { isNetworkError } from '../patience.js';
import {
  type Database,
  type Dialect,
  type Insert,
  inTransaction,
  type Kind,
  MERGED_KEYS,
  RowFault,
} from './database.js';

const TYPES = {
  text: 'text',
  integer: 'bigint',
  number: 'double precision',
  boolean: 'boolean',
  timestamp: 'timestamptz',
  json: 'jsonb',
};
const KINDS: readonly [RegExp, Kind][] = [
  [/\[\]$/, 'other'],
  [/^(?:text|character|citext)\b/, 'text'],
  [/^(?:smallint|integer|bigint)$/, 'integer'],
  [/^(?:double precision|real)$/, 'number'],
  [/^boolean$/, 'boolean'],
  [/^timestamp/, 'timestamp'],
  [/^jsonb?$/, 'json'],
];
const SYSTEM_COLUMNS = new Set(['cmax', 'cmin', 'ctid', 'tableoid', 'xmax', 'xmin']);

export const dialect: Dialect = {
  maxColumns: 1599,
  connect,
  quote,
  allowsName: (name) => /^[^\0\p{Cs}]+$/u.test(name) && Buffer.byteLength(name) < 64 && !SYSTEM_COLUMNS.has(name),
  foldName: (name) => name,
  blame(error) {
    if (!(error instanceof DatabaseError))
      return isNetworkError(error) || /terminated|not queryable|timeout/.test(String(error)) ? 'outage' : undefined;
    const code = error.code ?? '';
    // Bad data, a constraint, a limit of size, a trigger's refusal, or a view that keeps a column from being widened.
    if (/^(?:2[123]|44|54|P0001|0A000)/.test(code)) return 'row';
    if (/^(?:28|42501)/.test(code)) return 'rights';
    // A lost connection, a deadlock, too many clients, a shutdown, or a server that has become a standby.
    return /^(?:08|40|53300|55P03|57P0|25006)/.test(code) ? 'outage' : undefined;
  },
};

async function connect(uri: string): Promise<Database> {
  const client = new Client({ connectionString: uri, connectionTimeoutMillis: 4000, keepAlive: true });
  // The next query reports a connection that was lost while idle.
  client.on('error', () => {});
  const query: Database['query'] = async (sql) => (await client.query(sql)).rows;
  try {
    await client.connect();
    await query(
      "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'",
    );
  } catch (error) {
    await client.end();
    throw error;
  }
  async function setComment(table: string, comment: string): Promise<void> {
    await query(`COMMENT ON TABLE ${table} IS ${literal(comment)}`);
  }

  return {
    query,
    literal,
    describe: (table) => describe(client, table),
    async createTable(table, column, comment) {
      await query(`CREATE TABLE ${table} (${quote(column)} text COLLATE "C" PRIMARY KEY)`);
      await setComment(table, comment);
    },
    setComment,
    async addColumns(table, columns, comment) {
      const added = columns.map(({ name, kind }) => `ADD COLUMN ${quote(name)} ${TYPES[kind]}`);
      const comments = columns.map(({ name }) => `COMMENT ON COLUMN ${table}.${quote(name)} IS ${literal(comment)}`);
      await query(`ALTER TABLE ${table} ${added.join(', ')}; ${comments.join('; ')}`);
    },
    async allowFractions(table, { name }) {
      await query(`ALTER TABLE ${table} ALTER COLUMN ${quote(name)} TYPE ${TYPES.number}`);
    },
    insert: (table, rows) => insert(client, table, rows),
    exclusively: (change) =>
      inTransaction({ query }, () => query("SELECT pg_advisory_xact_lock(hashtext('crawlpipe'))").then(change)),
    close: () => client.end(),
  };
}

async function describe(client: Client, table: string): ReturnType<Database['describe']> {
  const ask = async <T extends object>(sql: string): Promise<T[]> => (await client.query<T>(sql, [table])).rows;
  const [found] = await ask<{ comment: string }>(
    "SELECT coalesce(obj_description(oid, 'pg_class'), '') AS comment FROM pg_class WHERE oid = to_regclass($1)",
  );
  if (found === undefined) return undefined;
  const columns = await ask<{ name: string; type: string; comment: string; hasDefault: boolean }>(
    `SELECT attname AS name, format_type(atttypid, atttypmod) AS type, atthasdef OR attidentity <> '' AS "hasDefault",
       coalesce(col_description(attrelid, attnum), '') AS comment
     FROM pg_attribute
     WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped AND attgenerated = '' AND attidentity <> 'a'
     ORDER BY attnum`,
  );
  const unique = await ask<{ names: string[] }>(
    `SELECT array(SELECT attname::text FROM pg_attribute
                  WHERE attrelid = indrelid AND attnum = ANY (indkey[0:indnkeyatts - 1])) AS names
     FROM pg_index
     WHERE indrelid = to_regclass($1) AND indisunique AND indimmediate AND indpred IS NULL AND indexprs IS NULL`,
  );
  const kindOf = (type: string): Kind => KINDS.find(([pattern]) => pattern.test(type))?.[1] ?? 'other';
  return {
    comment: found.comment,
    columns: columns.map((column) => ({ ...column, kind: kindOf(column.type) })),
    unique: unique.map(({ names }) => names),
  };
}

/** The rows go as one JSON parameter, which is as fast as COPY and has no limit on the number of values. */
async function insert(client: Client, table: string, { columns, rows, key }: Insert): Promise<void> {
  const names = columns.map(({ name }) => quote(name));
  const labels = columns.map((_, index) => `c${index}`);
  const records = rows.map((values) => {
    const record: Record<string, unknown> = {};
    values.forEach((value, index) => {
      if (value !== null) record[labels[index]!] = typeof value === 'bigint' ? String(value) : value;
    });
    return record;
  });
  let sql = `INSERT INTO ${table} AS stored (${names.join(', ')})
    SELECT * FROM json_to_recordset($1) AS batch (${columns.map(({ type }, index) => `c${index} ${type}`).join(', ')})`;
  const keys = key.map(({ name }) => quote(name));
  if (keys.length > 0)
    sql += ` ON CONFLICT (${keys.join(', ')}) DO UPDATE SET ${names.map((name) => `${name} = excluded.${name}`).join(', ')}
      WHERE ${keys.map((name) => `stored.${name}::text = excluded.${name}::text COLLATE "C"`).join(' AND ')}`;
  const { rowCount } = await client.query(sql, [JSON.stringify(records)]).catch((error: DatabaseError) => {
    if (!/\\u0000|surrogate/.test(error.detail ?? '') || !error.code?.startsWith('22')) throw error;
    throw new RowFault('it has a NUL character or half of a surrogate pair, which PostgreSQL cannot store');
  });
  if (keys.length > 0 && rowCount !== rows.length) throw new RowFault(MERGED_KEYS);
}
