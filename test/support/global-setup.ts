import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import type { TestProject } from 'vitest/node';
import { findMongod, startMongod } from './mongod.ts';
import { findReaders, startMariadb, startMinio, startOpenSearch, startPostgres } from './output-servers.ts';

declare module 'vitest' {
  interface ProvidedContext {
    desk: string;
  }
}

/**
 * One server of each kind serves a whole run, since they are slow to start. Test files live in other processes, so
 * they ask for them over HTTP, and a run in which none asks starts none.
 */
export default async function setup(project: TestProject) {
  const sources = {
    mongod: findMongod,
    mongo: () => get('mongod').then((command) => command && startMongod(command)),
    postgres: startPostgres,
    mariadb: startMariadb,
    minio: startMinio,
    opensearch: startOpenSearch,
    readers: findReaders,
  };
  const asked = {};
  const get = (what: string) => (asked[what] ??= sources[what]());

  const desk = http.createServer((request, response) =>
    get(request.url!.slice(1)).then(
      (found) => response.end(JSON.stringify(found?.port ?? found ?? null)),
      (error) => response.writeHead(500).end(error.message),
    ),
  );
  await once(desk.listen(0, '127.0.0.1'), 'listening');
  project.provide('desk', `http://127.0.0.1:${(desk.address() as AddressInfo).port}`);

  return async () => {
    desk.close().closeAllConnections();
    await Promise.allSettled(Object.keys(asked).map(async (what) => (await get(what))?.remove?.()));
  };
}
