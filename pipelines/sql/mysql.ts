import { setTimeout as sleep } from 'node:timers/promises';
import { createConnection, escape } from 'mysql2/promise';
import { jsonOf, textOf, type Value } from '../columns/values.js';
import { isNetworkError } from '../patience.js';
import { type Database, type Dialect, type Insert, type Kind, MERGED_KEYS, RowFault } from './database.js';

const TYPES = {
  text: 'LONGTEXT',
  integer: 'BIGINT',
  number: 'DOUBLE',
  boolean: 'BOOLEAN',
  timestamp: 'DATETIME(3)',
  json: 'JSON',
};
const KINDS: readonly [RegExp, Kind][] = [
  [/^(?:\w*text|\w*char)\b/, 'text'],
  [/^tinyint\(1\)/, 'boolean'],
  [/^(?:tiny|small|medium|big)?int\b/, 'integer'],
  [/^(?:double|float)/, 'number'],
  [/^(?:datetime|timestamp)/, 'timestamp'],
  [/^json$/, 'json'],
];

const NO_SUCH_TABLE = 1146;
const OUT_OF_RANGE = 1690;
/** Beside the SQL states for bad data: too many columns, a row too large, no default, a bad value, a failed check. */
const ROW_FAULTS = new Set([1117, 1118, 1265, 1364, 1366, 3819]);
const DENIED = new Set([1044, 1045, 1130, 1142, 1143, 1227, 1698]);
/** Too many clients, a shutdown, a lock that was not had, a server that has become read-only, a killed connection. */
const OUTAGES = new Set([1040, 1047, 1053, 1205, 1213, 1290, 1317, 1836, 1927, 4031]);

type Query = Database['query'];

const quote = (name: string): string => `\`${name.replaceAll('`', '``')}\``;
const literal = (text: string): string => escape(text);

export const dialect: Dialect = {
  maxColumns: 1016,
  connect,
  quote,
  allowsName: (name) =>
    /^[\x01-\ud7ff\ue000-\uffff]{1,64}$/.test(name) && !/\s$|^(?:db_\w+|fts_doc_id|__proto__)$/i.test(name),
  foldName: (name) => name.normalize('NFD').replaceAll(/\p{M}/gu, '').toUpperCase(),
  blame(error) {
    const { errno = 0, sqlState = '', fatal } = error as { errno?: number; sqlState?: string; fatal?: boolean };
    if (ROW_FAULTS.has(errno) || /^(?:2[23]|45)/.test(sqlState)) return 'row';
    if (DENIED.has(errno)) return 'rights';
    return OUTAGES.has(errno) || (fatal && sqlState === '') || isNetworkError(error) ? 'outage' : undefined;
  },
};

async function connect(uri: string): Promise<Database> {
  const url = new URL(uri);
  url.password ||= encodeURIComponent(process.env['MYSQL_PWD'] ?? '');
  const connection = await createConnection({
    uri: url.href,
    charset: 'utf8mb4',
    timezone: 'Z',
    connectTimeout: 4000,
    supportBigNumbers: true,
    jsonStrings: true,
  });
  // The next query reports a connection that was lost while idle.
  connection.on('error', () => {});
  const query: Query = async (sql) => (await connection.query(sql))[0] as Record<string, unknown>[];
  // Unless it is strict, the server cuts and rounds values to fit. The mode also decides how literals are escaped.
  const [server] = await query(
    "SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES', time_zone = '+00:00', autocommit = 1",
  )
    .then(() => query('SELECT @@max_allowed_packet AS bytes, @@version AS version'))
    .catch((error: unknown) => (connection.destroy(), Promise.reject(error)));
  // Or else a table takes fewer than 200 columns of text, however short the values. Not every user may set it.
  await query('SET innodb_strict_mode = 0').catch(() => {});
  // Under the usual collations, `/a`, `/A`, `/á` and `/a ` are equal.
  const collation = String(server!['version']).includes('MariaDB') ? 'utf8mb4_nopad_bin' : 'utf8mb4_0900_bin';
  async function alter(table: string, change: string): Promise<void> {
    await query(`ALTER TABLE ${table} ${change}`);
  }

  return {
    query,
    literal,
    describe: (table) => describe(query, table),
    async createTable(table, column, comment) {
      await query(`CREATE TABLE ${table} (${quote(column)} VARCHAR(191) PRIMARY KEY)
        ENGINE InnoDB CHARSET utf8mb4 COLLATE ${collation} COMMENT ${literal(comment)}`);
    },
    setComment: (table, comment) => alter(table, `COMMENT ${literal(comment)}`),
    addColumns: (table, columns, comment) =>
      alter(
        table,
        columns.map(({ name, kind }) => `ADD ${quote(name)} ${TYPES[kind]} COMMENT ${literal(comment)}`).join(),
      ),
    allowFractions: (table, { name, comment }) =>
      alter(table, `MODIFY ${quote(name)} ${TYPES.number} COMMENT ${literal(comment)}`),
    insert: (table, rows) => insert(query, table, rows, Number(server!['bytes'])),
    async exclusively(change) {
      await query("SELECT GET_LOCK('crawlpipe', 3600)");
      return change().finally(() => query("SELECT RELEASE_LOCK('crawlpipe')"));
    },
    // A goodbye waits behind a query that hangs.
    close: () =>
      Promise.race([connection.end(), sleep(1000, undefined, { ref: false })])
        .catch(() => {})
        .finally(() => connection.destroy()),
  };
}

async function describe(query: Query, table: string): ReturnType<Database['describe']> {
  const ask = async (sql: string) => (await query(sql)) as Record<string, string | null>[];
  const columns = await ask(`SHOW FULL COLUMNS FROM ${table}`).catch((error: { errno?: number }) =>
    error.errno === NO_SUCH_TABLE ? undefined : Promise.reject(error),
  );
  if (columns === undefined) return undefined;
  const [found] = await ask(
    `SELECT table_comment AS comment, transactions AS transactions FROM information_schema.tables
     LEFT JOIN information_schema.engines USING (engine)
     WHERE table_schema = DATABASE() AND table_name = ${literal(table.slice(1, -1).replaceAll('``', '`'))}`,
  );
  if (found?.['transactions'] === 'NO')
    throw new Error(
      `its engine has no transactions, so a crash could double rows. Run ALTER TABLE ${table} ENGINE InnoDB`,
    );
  const unique = new Map<unknown, string[]>();
  for (const { Key_name: index, Column_name: name } of await ask(`SHOW INDEX FROM ${table} WHERE Non_unique = 0`))
    unique.set(index, [...(unique.get(index) ?? []), name!]);
  // In MariaDB a JSON column is text with a check.
  const definition = Object.values((await ask(`SHOW CREATE TABLE ${table}`))[0]!).join();

  const writable = columns.filter(({ Extra }) => !/(?:VIRTUAL|STORED) GENERATED/.test(Extra!));
  return {
    comment: found?.['comment'] ?? '',
    unique: [...unique.values()],
    columns: writable.map(({ Field: name, Type: given, Comment: comment, Default, Extra }) => {
      const type = definition.includes(`json_valid(${quote(name!)})`) ? 'json' : given!;
      const kind = KINDS.find(([pattern]) => pattern.test(type))?.[1] ?? 'other';
      return { name: name!, type, kind, comment: comment!, hasDefault: Default !== null || Extra !== '' };
    }),
  };
}

async function insert(query: Query, table: string, { columns, rows, key }: Insert, maxBytes: number): Promise<void> {
  const names = columns.map(({ name }) => quote(name));
  const tuples = rows.map(
    (values) => `(${values.map((value, index) => literalOf(value, columns[index]!.kind)).join()})`,
  );
  let sql = `INSERT INTO ${table} (${names.join()}) VALUES ${tuples.join()}`;
  if (key.length > 0) {
    // Any unique index sets off the update, under its own collation. SQL has no way to raise an error from an
    // expression, so where the row that was hit has another key, the first assignment overflows.
    const keys = key.map(({ name }) => quote(name));
    const isSame = keys.map((name) => `CAST(${name} AS BINARY) = CAST(VALUES(${name}) AS BINARY)`).join(' AND ');
    const updates = names.filter((name) => !keys.includes(name)).map((name) => `, ${name} = VALUES(${name})`);
    sql += ` ON DUPLICATE KEY UPDATE ${keys[0]} = IF(EXP(IF(${isSame}, 0, 1000)), ${keys[0]}, NULL)${updates.join('')}`;
  }
  // The server would end the connection.
  if (sql.length * 3 >= maxBytes && Buffer.byteLength(sql) + 16 >= maxBytes)
    throw new RowFault(`it is larger than the server's max_allowed_packet of ${maxBytes} bytes`);
  await query(sql).catch((error: { errno?: number; message: string }) => {
    throw error.errno === OUT_OF_RANGE && error.message.includes('exp(') ? new RowFault(MERGED_KEYS) : error;
  });
}

function literalOf(value: Value, kind: Kind): string {
  if (value === null) return 'NULL';
  if (kind === 'json') return literal(jsonOf(value));
  if (value instanceof Date) return literal(value.toISOString().replace('T', ' ').slice(0, -1));
  return typeof value === 'string' || typeof value === 'object' ? literal(textOf(value)) : String(value);
}
