import { execFile } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findProgram, freePort, startServer } from './servers.ts';

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'crawlpipe', 'mongodb-8.0');

/** The command line of a mongod: the one on PATH, else conda-forge's, which is installed on first use. */
export async function findMongod(): Promise<string[] | undefined> {
  const onPath = findProgram('mongod');
  if (onPath) return [onPath];
  if (process.platform !== 'linux') return undefined;

  // conda-forge builds MongoDB for x86-64 only, so other processors emulate one.
  const mongod = join(CACHE, 'bin', 'mongod');
  if (process.arch === 'x64') return (await install()) ? [mongod] : undefined;
  const qemu = findProgram('qemu-x86_64-static', 'qemu-x86_64');
  if (!qemu || !(await install('sysroot_linux-64=2.28'))) return undefined;
  return [qemu, '-cpu', 'max', '-L', join(CACHE, 'x86_64-conda-linux-gnu', 'sysroot'), mongod];
}

async function install(...extras: string[]): Promise<boolean> {
  const complete = join(CACHE, 'complete');
  if (existsSync(complete)) return true;
  const micromamba = findProgram('micromamba');
  if (!micromamba) return false;
  process.stderr.write(`Installing MongoDB for the tests into ${CACHE}\n`);
  const args = ['create', '-qy', '-p', CACHE, '--platform', 'linux-64', '-c', 'conda-forge', 'mongodb=8.0', ...extras];
  try {
    await promisify(execFile)(micromamba, args, { env: { ...process.env, CONDA_OVERRIDE_GLIBC: '2.28' } });
  } catch (error) {
    process.stderr.write(`${(error as Error).message}\n`);
    return false;
  }
  writeFileSync(complete, '');
  return true;
}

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
