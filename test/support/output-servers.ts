import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import pg from 'pg';
import { condaFolder, findX64Program } from './conda.ts';
import { findProgram, freePort, startServer } from './servers.ts';

// Each of these starts a server on a new folder, or resolves to `undefined` if its program cannot be had.

const run = ([program, ...args]: string[]) => promisify(execFile)(program, args, { cwd: tmpdir() });
const isRoot = process.getuid?.() === 0;
/** PostgreSQL and OpenSearch refuse to run as root. */
const unprivileged = isRoot ? ['setpriv', '--reuid=nobody', '--regid=nogroup', '--clear-groups'] : [];

async function handOver(folder: string) {
  if (isRoot) await run(['chown', '-R', 'nobody', folder]);
}

async function launch(prepare: (folder: string, port: number) => Promise<string[]>, isReady, signal = 'SIGKILL') {
  const folder = fs.mkdtempSync(join(tmpdir(), 'crawlpipe-server-'));
  const port = await freePort();
  const command = await prepare(folder, port);
  async function start() {
    const started = await startServer(command, port);
    for (let tries = 0; !(await isReady(port).catch(() => false)); tries++) {
      if (tries === 1200) throw new Error(`${command.join(' ')} listens, but is not ready`);
      await sleep(100);
    }
    return started;
  }
  let server = await start();
  return {
    port,
    /** Ends it with no chance to write anything. */
    kill: () => server.stop(signal as NodeJS.Signals),
    restart: async () => void (server = await start()),
    async remove() {
      await this.kill();
      fs.rmSync(folder, { recursive: true, force: true });
    },
  };
}

export const PASSWORD = 'tester123';

export async function startPostgres() {
  const debian = fs.existsSync('/usr/lib/postgresql') ? fs.readdirSync('/usr/lib/postgresql') : [];
  const initdb =
    debian.map((version) => `/usr/lib/postgresql/${version}/bin/initdb`).findLast(fs.existsSync) ??
    findProgram('initdb');
  if (!initdb) return undefined;
  async function prepare(folder, port) {
    const data = join(folder, 'data');
    fs.writeFileSync(join(folder, 'password'), PASSWORD);
    await handOver(folder);
    const login = ['-U', 'tester', '-A', 'md5', `--pwfile=${join(folder, 'password')}`];
    await run([...unprivileged, initdb, '-D', data, ...login, '-E', 'UTF8', '--no-locale', '--no-sync']);
    return [
      ...unprivileged,
      join(dirname(initdb), 'postgres'),
      '-D',
      data,
      '-p',
      `${port}`,
      '-h',
      '127.0.0.1',
      '-k',
      '',
    ];
  }
  async function isReady(port) {
    const client = new pg.Client(`postgres://tester:${PASSWORD}@127.0.0.1:${port}/postgres`);
    await client.connect().finally(() => client.end());
    return true;
  }
  // SIGKILL would leave its other processes running. This ends them all as a crash does.
  return launch(prepare, isReady, 'SIGQUIT');
}

export async function startMariadb() {
  const mariadbd = findProgram('mariadbd') ?? ['/usr/sbin/mariadbd'].find(fs.existsSync);
  if (!mariadbd) return undefined;
  async function prepare(folder, port) {
    const common = [
      '--no-defaults',
      `--datadir=${folder}`,
      '--innodb-log-file-size=16M',
      ...(isRoot ? ['--user=root'] : []),
    ];
    await run(['mariadb-install-db', ...common, '--auth-root-authentication-method=normal', '--skip-test-db']);
    return [mariadbd, ...common, `--port=${port}`, '--bind-address=127.0.0.1', `--socket=${join(folder, 'socket')}`];
  }
  return launch(prepare, async () => true);
}

export async function startMinio() {
  const minio = await findX64Program('minio', 'minio', 'minio-server');
  if (!minio) return undefined;
  const login = ['MINIO_ROOT_USER=tester', `MINIO_ROOT_PASSWORD=${PASSWORD}`];
  const offline = ['MINIO_UPDATE=off', 'MINIO_BROWSER=off', 'MINIO_CALLHOME_ENABLE=off'];
  return launch(
    async (folder, port) => [
      'env',
      ...login,
      ...offline,
      ...minio,
      'server',
      folder,
      `--address=127.0.0.1:${port}`,
      '--quiet',
    ],
    async (port) => (await fetch(`http://127.0.0.1:${port}/minio/health/cluster`)).ok,
  );
}

export async function startOpenSearch() {
  const java = findProgram('java');
  // Its package is for x86-64, but all that the tests use of it is Java.
  const found =
    java && (await condaFolder('opensearch-2.19', '--platform', 'linux-64', '--no-deps', 'opensearch=2.19.1'));
  if (!found) return undefined;
  async function prepare(folder, port) {
    // A copy, since the cache may be closed to the user that it runs as.
    await run(['cp', '-rL', `${join(found, 'libexec', 'opensearch')}/.`, folder]);
    for (const name of ['plugins', 'logs', 'tmp']) fs.mkdirSync(join(folder, name), { recursive: true });
    await handOver(folder);
    const variables = [
      `OPENSEARCH_JAVA_HOME=${dirname(dirname(fs.realpathSync(java)))}`,
      `OPENSEARCH_TMPDIR=${join(folder, 'tmp')}`,
      'OPENSEARCH_JAVA_OPTS=-Xms384m -Xmx384m -XX:TieredStopAtLevel=1',
    ];
    const settings = [
      'discovery.type=single-node',
      'network.host=127.0.0.1',
      `http.port=${port}`,
      `transport.port=${await freePort()}`,
      'cluster.routing.allocation.disk.threshold_enabled=false',
    ].map((setting) => `-E${setting}`);
    return [...unprivileged, 'env', '-C', folder, ...variables, join(folder, 'bin', 'opensearch'), ...settings];
  }
  return launch(
    prepare,
    async (port) => (await fetch(`http://127.0.0.1:${port}/_cluster/health?wait_for_status=yellow`)).ok,
  );
}

/** A Python with readers of Parquet and Excel that are not ours. */
export async function findReaders() {
  const folder = await condaFolder('readers', 'python=3.13', 'pyarrow-core', 'libparquet', 'openpyxl');
  return folder && join(folder, 'bin', 'python');
}
