import { inspect } from 'node:util';
import { mongo } from 'crawlpipe/pipelines';
import { MongoClient } from 'mongodb';
import { expect, onTestFinished, test } from 'vitest';
import { hasMongod, ownMongo } from '../support/mongo.ts';
import { numbered, openDriver } from './support.ts';

// One test, since each start of a server is slow.
test.runIf(await hasMongod())('a locked server that is killed and restarted', { timeout: 300_000 }, async () => {
  const server = await ownMongo('--auth');
  const uriWith = (login: string) => `mongodb://${login}127.0.0.1:${server.port}/?authSource=admin`;
  const sink = (uri: string, waitMs?: number) => mongo({ uri, database: 'blog', collection: 'posts', waitMs });
  const admin = await MongoClient.connect(server.uri);
  await admin.db('admin').command({ createUser: 'ann', pwd: 'p@ss', roles: ['root'], mechanisms: ['SCRAM-SHA-1'] });
  await admin.close();

  for (const login of ['ann:wrong-secret@', '']) {
    const error = await openDriver(sink(uriWith(login))).catch((thrown) => thrown);
    expect(error.code).toBe('output-denied');
    expect(inspect(error, { depth: 9 })).not.toContain('wrong-secret');
  }

  const login = 'ann:p%40ss@';
  const controller = new AbortController();
  const patient = await openDriver(sink(uriWith(login), 280_000));
  const hasty = await openDriver(sink(uriWith(login), 0));
  const aborted = await openDriver(sink(uriWith(login)), { signal: controller.signal });
  await patient.write(...numbered(100));
  const interrupted = patient.write(...numbered(2000, 100));
  await new Promise((resolve) => setTimeout(resolve, 20));
  await server.kill();
  const delayed = interrupted.then(() => patient.write(...numbered(100, 2100)));

  await expect(hasty.write({})).rejects.toMatchObject({ code: 'output-unreachable' });
  setTimeout(() => controller.abort(), 100);
  await expect(aborted.write({})).rejects.toThrow(/cannot write/);
  await server.restart();
  expect(await delayed).toEqual([]);
  expect(patient.warnings[0]).toMatch(/is away.*280 s/);
  await Promise.all([patient.close(), hasty.close(), aborted.close()]);

  const reader = await MongoClient.connect(uriWith(login));
  onTestFinished(() => reader.close());
  const names = await reader
    .db('blog')
    .collection('posts')
    .find()
    .map(({ name }) => name as string)
    .toArray();
  expect(names.toSorted()).toEqual(
    numbered(2200)
      .map(({ name }) => name)
      .toSorted(),
  );
});
