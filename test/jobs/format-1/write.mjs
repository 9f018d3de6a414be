// Writes the fixtures in this folder with a build of crawlpipe 0.1.0 (commit e07f0ea).
// Usage: node write.mjs /path/to/that/build redis://127.0.0.1:6379
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { Redis } from 'ioredis';
import { crawlWith } from './site.mjs';

const [build, server, job, maxItems] = process.argv.slice(2);

async function crawlUntilKilledOrCut() {
  // Times in a job on disk then lie in the past, whatever the clock of the machine that runs the tests says.
  Object.defineProperty(performance, 'timeOrigin', { value: Date.UTC(2020, 0) });
  (await import(`${build}/dist/src/frontier/stores/redis/session.js`)).timing.leaseMs = 1000;
  const crawlpipe = await import(`${build}/dist/src/index.js`);
  const { spider, options } = crawlWith(crawlpipe, maxItems === undefined);
  const names = new Writable({ objectMode: true, write: ({ name }, _, done) => fs.write(1, `${name}\n`, done) });
  await crawlpipe.run(spider, { ...options, job, maxItems: Number(maxItems ?? Infinity), sinks: [names] });
}

function namesFrom(...args) {
  const { stdout } = spawnSync(process.execPath, [import.meta.filename, build, server, ...args], { encoding: 'utf8' });
  return stdout.trim().split('\n');
}

function save(name, fixture) {
  fs.writeFileSync(join(import.meta.dirname, `${name}.json.gz`), gzipSync(JSON.stringify(fixture)));
}

function writeDisk(fixture, ...args) {
  const dir = fs.mkdtempSync(join(tmpdir(), 'crawlpipe-'));
  const names = namesFrom(dir, ...args);
  const files = fs.readdirSync(dir).map((name) => [name, fs.readFileSync(join(dir, name), 'base64')]);
  save(fixture, { names, files });
  fs.rmSync(dir, { recursive: true });
}

/** Two databases with some pieces of a large transaction: cut short while it was staged, and while it was applied. */
async function writeStaged() {
  const { Database } = await import(`${build}/dist/src/frontier/stores/disk/database.js`);
  const dir = fs.mkdtempSync(join(tmpdir(), 'crawlpipe-'));
  const files = {};
  for (const [name, pieces] of Object.entries({ staging: [2, 1], applying: [1, 0] })) {
    const database = new Database(join(dir, `${name}.mdb`), false);
    database.set('09ff', 'saved');
    for (const piece of pieces) database.set(`0a00000000000${piece}`, JSON.stringify([[`090${piece}`, 'staged']]));
    await database.save();
    await database.close();
    files[name] = fs.readFileSync(join(dir, `${name}.mdb`), 'base64');
  }
  save('staged', files);
  fs.rmSync(dir, { recursive: true });
}

/** As commands, since a dump loads only into a server as new as the one that made it. */
async function writeRedis() {
  const names = namesFrom(`${server}/format-1`);
  const redis = new Redis(server);
  const readers = {
    string: async (key) => ['SET', await redis.getBuffer(key)],
    hash: async (key) => ['HSET', ...Object.entries(await redis.hgetallBuffer(key)).flat()],
    list: async (key) => ['RPUSH', ...(await redis.lrangeBuffer(key, 0, -1))],
    set: async (key) => ['SADD', ...(await redis.smembersBuffer(key))],
    zset: async (key) => ['ZADD', ...(await redis.zrangeBuffer(key, 0, -1, 'WITHSCORES')).toReversed()],
  };
  const keys = [];
  for (const key of await redis.keys('crawlpipe:{format-1}:*')) {
    const [command, ...values] = await readers[await redis.type(key)](key);
    keys.push([command, key, values.map((value) => Buffer.from(value).toString('base64'))]);
    await redis.del(key);
  }
  save('redis', { names, keys });
  redis.disconnect();
}

if (job === undefined) {
  writeDisk('disk');
  writeDisk('cut', '1');
  await writeStaged();
  await writeRedis();
} else await crawlUntilKilledOrCut();
