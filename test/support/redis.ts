import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import net, { type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { afterAll, onTestFinished } from 'vitest';
import { available, findProgram, freePort, startServer } from './servers.js';

const program = findProgram('redis-server', 'valkey-server');
const HOW = 'install redis-server (apt install redis-server, brew install redis)';

/** For tests that any server will do for: the one at REDIS_URL, or else one that they start. */
export const hasRedis = () => available(process.env.REDIS_URL ?? program, 'Redis', `${HOW} or set REDIS_URL`);

/** For tests that set up, stop or harm a server, and so start their own. */
export const canStartRedis = () => available(program, 'a Redis of their own', HOW);

/** Starts a server with `settings` as its flags. The caller must `remove` it. */
async function launchRedis(settings: string[] = [], port?: number) {
  port ??= await freePort();
  const dir = mkdtempSync(join(tmpdir(), 'crawlpipe-redis-'));
  const flags = ['--bind', '127.0.0.1', '--port', String(port), '--dir', dir, '--save', '', ...settings];
  let server = await startServer([program!, ...flags], port);
  return {
    port,
    dir,
    url: `redis://127.0.0.1:${port}`,
    job: (name = 'job') => `redis://127.0.0.1:${port}/${name}`,
    signal: (signal: NodeJS.Signals) => server.child.kill(signal),
    kill: () => server.stop(),
    start: async () => void (server = await startServer([program!, ...flags], port)),
    async send(command: string, ...args: (string | number)[]) {
      const client = new Redis({ host: '127.0.0.1', port, protocol: 2, disconnectTimeout: 0 });
      return client.call(command, ...args).finally(() => client.disconnect());
    },
    async remove() {
      await server.stop();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

/** A server for this test alone. */
export async function startRedis(settings: string[] = [], port?: number) {
  const redis = await launchRedis(settings, port);
  onTestFinished(() => redis.remove());
  return redis;
}

/** Call it in a `describe`. It gives a function that names a new job, whose keys are deleted when its test ends. */
export function redisJobs(): () => Promise<string> {
  let own: ReturnType<typeof launchRedis> | undefined;
  afterAll(async () => (await own)?.remove());
  return async () => {
    const server = new URL(process.env.REDIS_URL ?? (await (own ??= launchRedis())).url);
    const name = `test-${randomUUID()}`;
    onTestFinished(async () => {
      const client = new Redis(new URL('/', server).href, { disconnectTimeout: 0 });
      for await (const keys of client.scanStream({ match: `crawlpipe:{${name}}:*`, count: 1000 }))
        if (keys.length > 0) await client.unlink(keys);
      client.disconnect();
    });
    return new URL(`/${name}`, server).href;
  };
}

/** Stands between one worker and the server of `job`, to play a bad network. */
export async function relayTo(job: string) {
  const target = new URL(job);
  const sockets = new Set<net.Socket>();
  let repliesToLose = 0;
  const server = net.createServer((worker) => {
    if (relay.isCut) return void worker.destroy();
    const redis = net.connect(Number(target.port || 6379), target.hostname);
    const hangUp = () => [worker, redis].forEach((socket) => socket.destroy());
    for (const socket of [worker, redis]) sockets.add(socket.setNoDelay().on('error', hangUp).on('close', hangUp));
    worker.on('data', (data) => {
      relay.calls += Number(data.includes('"purpose"'));
      if (relay.cutsAtCommit && data.includes('"settled":["')) relay.cut();
      else redis.write(data);
    });
    redis.on('data', (data) => (data.includes('"results"') && repliesToLose-- > 0 ? hangUp() : worker.write(data)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const relay = {
    job: Object.assign(new URL(job), { host: `127.0.0.1:${(server.address() as AddressInfo).port}` }).href,
    calls: 0,
    isCut: false,
    /** Cuts the line when a page is next committed: its rows are then written, and Redis never hears of it. */
    cutsAtCommit: false,
    /** The next call reaches the server, and its reply is lost with the connection. */
    loseReply: () => void (repliesToLose = 1),
    cut() {
      relay.isCut = true;
      for (const socket of sockets) socket.destroy();
    },
    mend: () => void (relay.isCut = false),
  };
  onTestFinished(() => {
    relay.cut();
    server.close();
  });
  return relay;
}
