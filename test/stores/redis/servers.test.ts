import { inspect } from 'node:util';
import { jobStatus } from '#src/stores/open';
import { describe, expect, test } from 'vitest';
import { canStartRedis, startRedis } from '../../support/redis.js';
import { recorder } from '../../support/crawling.js';
import { freePort } from '../../support/servers.js';
import { serve } from '../../support/site.js';
import { nameOf, series } from '../store-kit.js';
import { join, until } from './kit.js';

const errorOf = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  );
const withLogin = (job, login) => job.replace('//', `//${login}@`);

describe('an address', () => {
  test.each([
    ['redis://127.0.0.1:1', /has no name/],
    ['redis://:s3cret@127.0.0.1:1/', /has no name/],
    ['redis://:s3cret/x@127.0.0.1:1/job', /not valid.*%2F/],
    ['redis://127.0.0.1:1/s3cret@127.0.0.1:1/job', /not valid/],
    ['redis://:s3cret#@127.0.0.1:1/job', /not valid/],
    ['redis://:s3cret%@127.0.0.1:1/job', /a % that starts no escape/],
    ['redis://127.0.0.1:1/job?password=s3cret', /no parameter but db/],
    ['redis:job', /not valid/],
  ])('%s is refused without being shown', async (job, message) => {
    const error = await errorOf(join(job));
    expect(error).toMatchObject({ code: 'usage', message: expect.stringMatching(message) });
    expect(inspect(error)).not.toContain('s3cret');
  });

  test('where nothing listens, or something else does, is not waited for', async () => {
    const site = await serve({});
    for (const host of [`127.0.0.1:${await freePort()}`, new URL(site.origin).host]) {
      const error = await errorOf(join(`redis://${host}/job`));
      expect(error).toMatchObject({ code: 'redis-address', message: expect.stringMatching(/no Redis answers there/) });
    }
  });
});

describe.runIf(canStartRedis())('a server', () => {
  test('takes a password, or a user with the documented permissions, and errors never show either', async () => {
    const users = ['--user', 'crawler', 'on', '>s3cret', '~crawlpipe:*', '+@all', '-@dangerous', '+info'];
    const redis = await startRedis(['--requirepass', 's3cret/@', ...users, '--user', 'idle', 'on', '>s3cret']);
    await (await join(withLogin(redis.job(), ':s3cret%2F%40'))).add(['a/0']);
    expect(await (await join(withLogin(redis.job(), 'crawler:s3cret'))).drain()).toEqual(['a/0']);

    for (const [job, message] of [
      [redis.job(), /wants a password/],
      [withLogin(redis.job(), ':s3cret-not'), /refused the password/],
      [withLogin(redis.job(), 'idle:s3cret'), /lacks a permission/],
    ]) {
      const error = await errorOf(join(job));
      expect(error).toMatchObject({ code: 'redis-auth', message: expect.stringMatching(message) });
      expect(inspect(error, { depth: null })).not.toContain('s3cret');
    }
  });

  test('keeps jobs apart by database and by name, whatever the name holds', async () => {
    const redis = await startRedis();
    for (const name of ['job', 'job?db=3', 'job}:queue', '{job}', '}', '作业/一'])
      expect((await (await join(redis.job(name))).add([`a/${name.length}`])).queued).toBe(1);
    await expect(join(redis.job('job?db=99'))).rejects.toThrow(/DB index is out of range/);
  });

  test('that would evict keys is refused, and one that evicts only expiring keys is not', async () => {
    const redis = await startRedis(['--maxmemory', '100mb', '--maxmemory-policy', 'allkeys-lru']);
    await expect(join(redis.job())).rejects.toThrow(/maxmemory-policy allkeys-lru.*noeviction/);
    expect(await redis.send('DBSIZE')).toBe(0);
    await redis.send('CONFIG', 'SET', 'maxmemory-policy', 'volatile-lru');
    await join(redis.job());
  });

  test('that is full refuses a commit whole, and the job resumes once there is room', async () => {
    const redis = await startRedis();
    const worker = await join(redis.job());
    await worker.add(['a/0']);
    const held = await worker.next();
    await redis.send('CONFIG', 'SET', 'maxmemory', '1');
    const error = await errorOf(worker.end(held, { entries: ['a/1'] }));
    expect(error).toMatchObject({ code: 'redis-full', message: expect.stringMatching(/full.*maxmemory/) });
    await worker.store.close();
    expect(await jobStatus(redis.job())).toMatchObject({ queued: 1, leased: 0, workers: 0 });
    await redis.send('CONFIG', 'SET', 'maxmemory', '0');
    const next = await join(redis.job());
    expect((await next.end(await next.next(), { entries: ['a/1'] })).queued).toBe(1);
  });

  test('that is a replica is refused', async () => {
    const primary = await startRedis();
    const replica = await startRedis(['--replicaof', '127.0.0.1', String(primary.port)]);
    await expect(join(replica.job())).rejects.toThrow(/read-only replica/);
  });

  test('that lost the whole job says so, even if another worker has made a new one', async () => {
    const redis = await startRedis();
    const [first, second] = [await join(redis.job()), await join(redis.job())];
    await redis.send('FLUSHALL');
    await expect(first.lease()).rejects.toThrow(/keys of the job .* have vanished/);
    await join(redis.job());
    await expect(second.lease()).rejects.toThrow(/keys of the job .* have vanished/);
  });

  test.each(['queue', 'seen', 'job'])('that lost the key "%s" says so, now and at the next start', async (key) => {
    const redis = await startRedis();
    const worker = await join(redis.job());
    await worker.add(['a/0']);
    await redis.send('DEL', `crawlpipe:{job}:${key}`);
    await expect(worker.lease()).rejects.toThrow(/some keys of the job .* have vanished/);
    await expect(join(redis.job())).rejects.toThrow(/they match crawlpipe:\{job\}:\*/);
  });

  test.each([
    ['none', [], '', [/has no persistence.*appendonly yes/]],
    ['snapshots', ['--save', '60 1'], '', []],
    ['an append-only file', ['--appendonly', 'yes'], '', []],
    ['none that it shows', ['--user', 'u', 'on', '>p', '~*', '+@all', '-@dangerous', '+info'], 'u:p@', [/may save no/]],
  ])('whose persistence is %s gets the warning that fits', async (_kind, settings, login, warnings) => {
    const log = recorder();
    const worker = await join((await startRedis(settings)).job().replace('//', `//${login}`), { log });
    await worker.add(['a/0']);
    expect(log.warnings).toEqual(warnings.map((pattern) => expect.stringMatching(pattern)));
  });

  test.each([
    ['URL', (line) => line.replace('/page', '/pagd')],
    ['JSON', (line) => line.replace('["', '{"')],
    ['check', (line) => line.replace(/(?<= \S{22})\./, ' ')],
    ['host', (line) => line.replace('a.test', 'c.test')],
  ])('that has a request with a changed %s says so', async (_part, spoil) => {
    const redis = await startRedis();
    const worker = await join(redis.job());
    await worker.add(['a/page']);
    const [line] = await redis.send('ZPOPMIN', 'crawlpipe:{job}:queue');
    await redis.send('ZADD', 'crawlpipe:{job}:queue', 0, spoil(line));
    await expect(worker.lease()).rejects.toMatchObject({ code: 'job-damaged' });
  });

  test('that has a garbled header says so', async () => {
    const redis = await startRedis();
    await redis.send('SET', 'crawlpipe:{job}:job', '{"for');
    await expect(join(redis.job())).rejects.toMatchObject({ code: 'job-damaged' });
  });

  test('that has a job of a newer format is left alone', async () => {
    const redis = await startRedis();
    await redis.send('SET', 'crawlpipe:{job}:job', '{"format":99}');
    await expect(join(redis.job())).rejects.toThrow(/format 99, from a newer crawlpipe/);
  });

  test('that has forgotten the script gets it again', async () => {
    const redis = await startRedis();
    const worker = await join(redis.job());
    await redis.send('SCRIPT', 'FLUSH');
    expect((await worker.add(['a/0'])).queued).toBe(1);
  });

  test('refuses a seen set that it has no room for', async () => {
    const seen = { kind: 'bloom', capacity: 1e10 };
    await expect(join((await startRedis()).job(), { seen })).rejects.toThrow(/room for 2 GB/);
  });
});

describe.runIf(canStartRedis())('a cluster', () => {
  async function startNode() {
    const bus = await freePort();
    const settings = ['--cluster-enabled', 'yes', '--cluster-port', String(bus), '--repl-diskless-sync-delay', '0'];
    const node = await startRedis(settings);
    return { ...node, bus, id: await node.send('CLUSTER', 'MYID') };
  }

  test('serves a job through any node, while its slot moves and after its primary has died', async () => {
    const nodes = [await startNode(), await startNode(), await startNode()];
    const [first, second, spare] = nodes;
    await first.send('CLUSTER', 'ADDSLOTSRANGE', 0, 16_383);
    for (const node of nodes)
      for (const other of nodes)
        if (other !== node) await node.send('CLUSTER', 'MEET', '127.0.0.1', other.port, other.bus);
    for (const node of nodes) {
      await until(async () => (await node.send('CLUSTER', 'INFO')).includes('cluster_state:ok'));
      await until(async () => !(await node.send('CLUSTER', 'NODES')).includes('handshake'));
    }
    await spare.send('CLUSTER', 'REPLICATE', second.id);
    const worker = await join(second.job());
    await worker.add(series('a/', 3));

    const slot = Number(await first.send('CLUSTER', 'KEYSLOT', 'job'));
    await second.send('CLUSTER', 'SETSLOT', slot, 'IMPORTING', first.id);
    await first.send('CLUSTER', 'SETSLOT', slot, 'MIGRATING', second.id);
    const move = (...keys) => first.send('MIGRATE', '127.0.0.1', second.port, '', 0, 5000, 'KEYS', ...keys);
    await move('crawlpipe:{job}:queue');
    const leasing = worker.next();
    await move(...(await first.send('CLUSTER', 'GETKEYSINSLOT', slot, 100)));
    for (const node of [second, first]) await node.send('CLUSTER', 'SETSLOT', slot, 'NODE', second.id);
    await worker.end(await leasing, { counts: { pages: 1 } });

    await until(async () => (await spare.send('INFO', 'replication')).includes('master_link_status:up'));
    await until(async () => (await spare.send('CLUSTER', 'COUNTKEYSINSLOT', slot)) > 0);
    await until(async () => (await spare.send('CLUSTER', 'NODES')).includes(`connected ${slot}\n`));
    await second.kill();
    const rest = worker.next();
    await spare.send('CLUSTER', 'FAILOVER', 'TAKEOVER');
    expect(nameOf(await rest)).toMatch(/^a\/[01]$/);
    expect(await jobStatus(first.job())).toMatchObject({ leased: 1, workers: 1 });
  });
});
