// What the outputs cost without a crawl around them: the peak memory of large files, with a 256 MB heap, and rows a
// second into SQL beside the driver's own batches. POSTGRES_URI and MYSQL_URI name a server and a database.
// Usage: node bench/outputs.mjs [files|sql]
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { output } from 'crawlpipe/pipelines';
import { inWork } from './lib/paths.mjs';
import { describeMachine, table, whole } from './lib/report.mjs';

const [BATCH, SQL_ROWS, TURNS] = [256, 51_200, 5];

const product = (n) => ({
  url: `https://shop.example/products/${n}`,
  name: `商品 ${n}, a name of the usual length`,
  price: n / 4 + 0.1,
  stock: n % 100,
  seen: new Date(1_700_000_000_000 + n * 1000),
  tags: ['new', `group ${n % 50}`],
});
const wide = (n) => Object.fromEntries(Array.from({ length: 200 }, (_, index) => [`field ${index}`, `v${n}-${index}`]));

const FILES = {
  'wide.csv': { rows: 100_000, itemOf: wide },
  'long.parquet': { rows: 1_000_000, itemOf: product },
  'long.xlsx': { rows: 1_000_000, itemOf: product },
};

async function writeFile(name) {
  const { rows, itemOf } = FILES[name];
  const path = inWork('outputs', name);
  rmSync(path, { force: true });
  function* items() {
    for (let n = 0; n < rows; n++) yield itemOf(n);
  }
  await pipeline(Readable.from(items()), output(path));
  rmSync(path);
  const { maxRSS, userCPUTime, systemCPUTime } = process.resourceUsage();
  console.log(JSON.stringify({ name, rows, megabytes: maxRSS / 1024, seconds: (userCPUTime + systemCPUTime) / 1e6 }));
}

const COLUMNS = ['_row_id', ...Object.keys(product(0))];
const replacing = (assign) => COLUMNS.slice(1).map(assign).join();

/** Each driver's usual way to upsert a batch into the table that the sink made. */
const DRIVERS = {
  async POSTGRES_URI(uri) {
    const client = new (await import('pg')).Client(uri);
    await client.connect();
    const upsert = (name, rows) =>
      client.query(
        `INSERT INTO ${name} SELECT * FROM json_populate_recordset(NULL::${name}, $1)
         ON CONFLICT (_row_id) DO UPDATE SET ${replacing((column) => `${column} = excluded.${column}`)}`,
        [JSON.stringify(rows.map(({ id, item }) => ({ _row_id: id, ...item })))],
      );
    return { client, upsert };
  },
  async MYSQL_URI(uri) {
    const client = await (await import('mysql2/promise')).createConnection(uri);
    const upsert = (name, rows) =>
      client.query(
        `INSERT INTO ${name} (${COLUMNS.join()}) VALUES ?
         ON DUPLICATE KEY UPDATE ${replacing((column) => `${column} = VALUES(${column})`)}`,
        [
          rows.map(({ id, item }) => [
            id,
            item.url,
            item.name,
            item.price,
            item.stock,
            item.seen,
            JSON.stringify(item.tags),
          ]),
        ],
      );
    return { client, upsert };
  },
};

/** The two take turns batch by batch, so that whatever else the machine does slows both alike. */
async function compare(uri, connect) {
  const { client, upsert } = await connect(uri);
  const context = { durable: true, log: console, signal: new AbortController().signal, spider: {} };
  const turns = [];
  while (turns.length < TURNS) {
    const names = ['sink', 'driver'].map((who) => `bench_${who}_${randomUUID().slice(0, 8)}`);
    const sinks = names.map((name) => output(`${uri}.${name}`).driver);
    for (const sink of sinks) await sink.open(context).then(() => sink.write([{ id: 'first', item: product(0) }]));
    const ways = [(rows) => sinks[0].write(rows), (rows) => upsert(names[1], rows)];
    const spentMs = [0, 0];
    for (let from = 0; from < SQL_ROWS; from += BATCH) {
      const rows = Array.from({ length: BATCH }, (_, index) => ({ id: randomUUID(), item: product(from + index) }));
      for (const [index, write] of ways.entries()) {
        const startedAt = performance.now();
        await write(rows);
        spentMs[index] += performance.now() - startedAt;
      }
    }
    for (const sink of sinks) await sink.close(true);
    await client.query(`DROP TABLE ${names.join()}`);
    turns.push(spentMs.map((ms) => (SQL_ROWS / ms) * 1000));
  }
  await client.end();
  const [sink, driver] = turns.toSorted((a, b) => a[0] / a[1] - b[0] / b[1])[TURNS >> 1];
  return { server: new URL(uri).protocol.slice(0, -1), sink, driver };
}

const [part] = process.argv.slice(2);
if (part in FILES) await writeFile(part);
else console.log(describeMachine());

if (part === undefined || part === 'files') {
  const measure = (name) => execFileSync(process.execPath, ['--max-old-space-size=256', process.argv[1], name]);
  const results = Object.keys(FILES).map((name) => JSON.parse(measure(name)));
  const columns = {
    File: ({ name }) => name,
    Rows: ({ rows }) => whole(rows),
    'Peak MB': ({ megabytes }) => whole(megabytes),
    'CPU s': ({ seconds }) => seconds.toFixed(1),
  };
  console.log(`\n${table(results, columns)}`);
}
if (part === undefined || part === 'sql') {
  const results = [];
  for (const [variable, connect] of Object.entries(DRIVERS))
    if (process.env[variable]) results.push(await compare(process.env[variable], connect));
  const columns = {
    Server: ({ server }) => server,
    'Sink, rows/s': ({ sink }) => whole(sink),
    'Driver, rows/s': ({ driver }) => whole(driver),
    Share: ({ sink, driver }) => `${Math.round((100 * sink) / driver)}%`,
  };
  console.log(`\n${table(results, columns)}`);
}
