import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { mongo } from 'crawlpipe/pipelines';
import { MongoClient } from 'mongodb';
import { expect, onTestFinished, test } from 'vitest';
import { hasMongod, ownMongo } from '../support/mongo.ts';
import { freePort } from '../support/servers.ts';
import { numbered, openDriver } from './support.ts';

const canStart = await hasMongod();

// One test, since each start of a server is slow.
test.runIf(canStart)('a locked server that is killed and restarted', { timeout: 300_000 }, async () => {
  const server = await ownMongo('--auth', '--setParameter', 'enableTestCommands=1');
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
  const reader = await MongoClient.connect(uriWith(login));
  onTestFinished(() => reader.close());

  const journal = (mode: string) =>
    reader.db('admin').command({ configureFailPoint: 'pauseJournalFlusherBeforeFlush', mode });
  await journal('alwaysOn');
  await sleep(300);
  const unjournaled = patient.write(...numbered(100));
  expect(await Promise.race([unjournaled, sleep(1500, 'waiting')])).toBe('waiting');
  await journal('off');
  await unjournaled;

  const interrupted = patient.write(...numbered(2000, 100));
  await sleep(20);
  await server.kill();
  const delayed = interrupted.then(() => patient.write(...numbered(100, 2100)));

  await expect(hasty.write({})).rejects.toMatchObject({ code: 'output-unreachable' });
  setTimeout(() => controller.abort(), 100);
  await expect(aborted.write({})).rejects.toThrow(/cannot write/);
  await server.restart();
  expect(await delayed).toEqual([]);
  expect(patient.warnings[0]).toMatch(/is away.*280 s/);
  await Promise.all([patient.close(), hasty.close(), aborted.close()]);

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

test.runIf(canStart)(
  'a secondary that lags is waited for as long as the options say',
  { timeout: 300_000 },
  async () => {
    const server = await ownMongo('--replSet', 'set');
    const uri = `${server.uri}/?directConnection=true`;
    const client = await MongoClient.connect(uri);
    onTestFinished(() => client.close());
    const admin = client.db('admin');
    const members = [{ _id: 0, host: `127.0.0.1:${server.port}` }];
    await admin.command({ replSetInitiate: { _id: 'set', members } });
    while (!(await admin.command({ hello: 1 })).isWritablePrimary) await sleep(100);
    const absent = { _id: 1, host: `127.0.0.1:${await freePort()}`, votes: 0, priority: 0 };
    await admin.command({ replSetReconfig: { _id: 'set', version: 2, members: [...members, absent] }, force: true });

    const open = (query: string, waitMs?: number) =>
      openDriver(mongo({ uri: uri + query, database: 'blog', collection: 'posts', key: 'name', waitMs }));
    const majority = await open('');
    expect(await majority.write(...numbered(1))).toEqual([]);
    await majority.close();
    for (const query of ['&w=2&wtimeoutMS=100', '&w=2']) {
      const lagging = await open(query, 300);
      const message = expect.stringMatching(/0.3 s.*replication timed out/);
      await expect(lagging.write(...numbered(1, 1))).rejects.toMatchObject({ code: 'output-unreachable', message });
      await lagging.close();
    }
  },
);
