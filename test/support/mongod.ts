import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findX64Program } from './conda.ts';
import { freePort, startServer } from './servers.ts';

export const findMongod = () => findX64Program('mongod', 'mongodb-8.0', 'mongodb=8.0');

/** Starts a mongod on a new folder. `kill` is SIGKILL, `restart` keeps the port and the data, `remove` cleans up. */
export async function startMongod(command: string[], ...flags: string[]) {
  const data = mkdtempSync(join(tmpdir(), 'crawlpipe-mongod-'));
  const port = await freePort();
  const address = ['--bind_ip', '127.0.0.1', '--port', String(port), '--nounixsocket'];
  const frugal = ['--wiredTigerCacheSizeGB', '0.25', '--setParameter', 'diagnosticDataCollectionEnabled=false'];
  const start = () => startServer([...command, '--dbpath', data, ...address, ...frugal, ...flags], port);
  let server = await start();
  return {
    port,
    uri: `mongodb://127.0.0.1:${port}`,
    kill: () => server.stop(),
    restart: async () => void (server = await start()),
    async remove() {
      await server.stop();
      rmSync(data, { recursive: true, force: true });
    },
  };
}
