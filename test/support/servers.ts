import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import net, { type AddressInfo } from 'node:net';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** A loopback port that nothing listens on. */
export async function freePort(): Promise<number> {
  const server = net.createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** The path of the first of `names` that is on PATH. */
export function findProgram(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
}

/**
 * Whether tests that need `what` can run. If not, says how to get it; in CI that is a failure.
 *
 * @example
 * describe.runIf(available(findProgram('redis-server'), 'Redis', 'install redis-server'))('on Redis', () => {});
 */
export function available(found: unknown, what: string, howToGetIt: string): boolean {
  if (found) return true;
  if (process.env.CI) throw new Error(`CI skips no test, and these need ${what}: ${howToGetIt}.`);
  process.stderr.write(`SKIPPED: the tests that need ${what}. To run them, ${howToGetIt}.\n`);
  return false;
}

/** Starts a server program and resolves once `port` takes connections. The caller must `stop` it. */
export async function startServer([program, ...args]: string[], port: number) {
  const child = spawn(program!, args, { stdio: ['ignore', 'pipe', 'pipe'] });
  const kill = () => void child.kill('SIGKILL');
  process.once('exit', kill);
  let lastWords = '';
  let running = true;
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (text) => (lastWords = (lastWords + text).slice(-4000)));
  const ended = once(child, 'close')
    .catch((error) => (lastWords = error.message))
    .then(() => {
      running = false;
      process.off('exit', kill);
    });

  while (!(await isListening(port))) {
    if (!running) throw new Error(`${program} ended before it listened on port ${port}:\n${lastWords}`);
    await sleep(50);
  }
  return {
    child,
    async stop(signal: NodeJS.Signals = 'SIGKILL') {
      child.kill(signal);
      await ended;
    },
  };
}

async function isListening(port: number): Promise<boolean> {
  const socket = net.connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(() => true)
    .catch(() => false)
    .finally(() => socket.destroy());
}
