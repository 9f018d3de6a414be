// Compares mongo() with the driver's own bulkWrite, on one server and with the same journaled, unordered batches.
//   MONGODB_URI=mongodb://127.0.0.1:27017 node bench/mongo.mjs [--quick]
import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { mongo } from 'crawlpipe/pipelines';
import { MongoClient } from 'mongodb';

const quick = process.argv.includes('--quick');
const uri = process.env.MONGODB_URI ?? 'mongodb://127.0.0.1:27017';
const database = `crawlpipe_bench_${randomUUID().slice(0, 8)}`;
const BATCH = 1000;
const ROUNDS = quick ? 1 : 3;
const SECONDS_A_RUN = quick ? 1 : 5;

const itemsOf = (count) =>
  Array.from({ length: count }, (_, index) => ({
    url: `https://blog.example/posts/${index}`,
    title: `Post ${index}`,
    published: new Date(index * 1000),
    tags: ['crawling', 'streams', '爬虫'],
    author: { name: 'Ann', posts: index },
    text: 'Some words of the article. '.repeat(20),
  }));

const client = await MongoClient.connect(uri, { serverSelectionTimeoutMS: 5000 });
const db = client.db(database);

async function withDriver(collection, items, key) {
  if (key) await db.createIndex(collection, { [key]: 1 }, { unique: true });
  const operationOf = (item) =>
    key
      ? { replaceOne: { filter: { [key]: item[key] }, replacement: item, upsert: true } }
      : { insertOne: { document: item } };
  for (let start = 0; start < items.length; start += BATCH) {
    const operations = items.slice(start, start + BATCH).map(operationOf);
    await db.collection(collection).bulkWrite(operations, { ordered: false, writeConcern: { w: 'majority', j: true } });
  }
}

const withSink = (collection, items, key) => pipeline(Readable.from(items), mongo({ uri, database, collection, key }));

async function rateOf(write, count, key) {
  const collection = randomUUID();
  const items = itemsOf(count);
  const start = performance.now();
  await write(collection, items, key);
  const seconds = (performance.now() - start) / 1000;
  const stored = await db.collection(collection).countDocuments();
  if (stored !== count) throw new Error(`${stored} of ${count} items were stored`);
  await db.dropCollection(collection);
  return count / seconds;
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

try {
  console.log('| Writes | Items | `bulkWrite`, a second | `mongo()`, a second | Ratio |\n|---|---|---|---|---|');
  for (const [label, key] of Object.entries({ inserts: undefined, 'upserts by key': 'url' })) {
    // The warm-up also finds a size that takes some seconds on this server.
    await rateOf(withSink, BATCH, key);
    const count = BATCH * Math.ceil(((await rateOf(withDriver, 3 * BATCH, key)) * SECONDS_A_RUN) / BATCH);
    const [driver, sink] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      driver.push(await rateOf(withDriver, count, key));
      sink.push(await rateOf(withSink, count, key));
    }
    const [theirs, ours] = [median(driver), median(sink)];
    console.log(
      `| ${label} | ${count} | ${Math.round(theirs)} | ${Math.round(ours)} | ${(ours / theirs).toFixed(2)} |`,
    );
  }
} finally {
  await db.dropDatabase();
  await client.close();
}
