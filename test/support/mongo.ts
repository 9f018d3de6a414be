import { randomUUID } from 'node:crypto';
import { MongoClient } from 'mongodb';
import { onTestFinished } from 'vitest';
import { GET_MICROMAMBA } from './conda.ts';
import { ask } from './desk.ts';
import { startMongod } from './mongod.ts';
import { available } from './servers.ts';

const INSTALL = `put mongod on PATH, or ${GET_MICROMAMBA}`;

// Awaited on import, so that a slow start counts against no test's time limit.
const uri =
  process.env.MONGODB_URI || (await ask<number>('mongo').then((port) => port && `mongodb://127.0.0.1:${port}`));

/** For `describe.runIf(hasMongo)`. */
export const hasMongo = available(uri, 'MongoDB', `set MONGODB_URI (docker compose up -d mongo), ${INSTALL}`);

/** A database of this test's own on the shared server. `target('posts')` is the value for `-o`. */
export async function mongoDatabase() {
  const database = `crawlpipe_test_${randomUUID().slice(0, 8)}`;
  const client = await MongoClient.connect(uri!);
  const db = client.db(database);
  onTestFinished(async () => {
    await db.dropDatabase();
    await client.close();
  });
  const [, server, login, query = ''] = /^([^/]+\/\/[^/?]+)\/?([^?]*)(?:\?(.*))?$/.exec(uri!)!;
  const options = new URLSearchParams(query);
  if (server!.includes('@') && !options.has('authSource')) options.set('authSource', login || 'admin');
  return {
    uri: uri!,
    database,
    db,
    target: (collection: string) => `${server}/${database}.${collection}${options.size > 0 ? `?${options}` : ''}`,
    /** The documents of a collection, without `_id`. */
    read: (collection: string) => db.collection(collection).find().project({ _id: 0 }).toArray(),
  };
}

/** Whether {@link ownMongo} can start a server. */
export const hasMongod = async () => available(await ask('mongod'), 'a mongod of their own', INSTALL);

/** A server for this test alone, to kill or to lock. */
export async function ownMongo(...flags: string[]) {
  const server = await startMongod((await ask<string[]>('mongod'))!, ...flags);
  onTestFinished(() => server.remove());
  return server;
}
