import { randomUUID } from 'node:crypto';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { onTestFinished } from 'vitest';
import { ask } from './desk.ts';
import { PASSWORD, startMariadb, startPostgres } from './output-servers.ts';
import { available } from './servers.ts';

const SERVERS = {
  postgres: {
    start: startPostgres,
    uri: (port) => `postgres://tester:${PASSWORD}@127.0.0.1:${port}`,
    async connect(uri, database = 'postgres') {
      const client = new pg.Client(`${uri}/${database}`).on('error', () => {});
      client.setTypeParser(pg.types.builtins.INT8, Number);
      await client.connect();
      return {
        query: async (text) => [await client.query({ text, rowMode: 'array' })].flat().at(-1),
        end: () => client.end(),
      };
    },
  },
  mysql: {
    start: startMariadb,
    uri: (port) => `mysql://root@127.0.0.1:${port}`,
    async connect(uri, database = '') {
      const client = await mysql.createConnection({ uri: `${uri}/${database}`, timezone: 'Z' });
      client.on('error', () => {});
      await client.query("SET NAMES utf8mb4, sql_mode = 'ANSI_QUOTES'");
      const query = (sql) => client.query({ sql, rowsAsArray: true }).then(([rows, fields]) => ({ rows, fields }));
      return { query, end: () => client.destroy() };
    },
  },
};

// Awaited on import, so that a slow start counts against no test's time limit.
const ports = { postgres: await ask('postgres'), mysql: await ask('mariadb') };

/** The schemes of the SQL servers that are at hand. */
export const SQL_KINDS = [
  ...(available(ports.postgres, 'PostgreSQL', 'install postgresql') ? ['postgres'] : []),
  ...(available(ports.mysql, 'MariaDB', 'install mariadb-server-core and mariadb-client-core') ? ['mysql'] : []),
];

/** A database of this test's own, on the shared server unless a port is given. `target('posts')` is the value for `-o`. */
export async function sqlDatabase(kind: string, port = ports[kind]) {
  const { connect } = SERVERS[kind];
  const uri = SERVERS[kind].uri(port);
  const database = `test_${randomUUID().slice(0, 8)}`;
  async function query(sql: string, inside = true) {
    const client = await connect(uri, inside ? database : undefined);
    const { rows, fields } = await client.query(sql).finally(() => client.end());
    return fields ? rows.map((row) => Object.fromEntries(fields.map(({ name }, index) => [name, row[index]]))) : [];
  }
  await query(`CREATE DATABASE ${database}`, false);
  return {
    uri: `${uri}/${database}`,
    target: (table: string) => `${uri}/${database}.${table}`,
    query,
    /** The rows of a table, without their ids and their empty cells. */
    read: async (table: string) => {
      const rows = await query(`SELECT * FROM "${table}"`);
      return rows.map((row) =>
        Object.fromEntries(Object.entries(row).filter(([name, value]) => name !== '_row_id' && value !== null)),
      );
    },
  };
}

/** A server for this test alone, to kill. */
export async function ownSqlServer(kind: string) {
  const server = await SERVERS[kind].start();
  onTestFinished(() => server.remove());
  return server;
}
