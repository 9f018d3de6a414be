import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import type { TestProject } from 'vitest/node';
import { findMongod, startMongod } from './mongod.ts';

declare module 'vitest' {
  interface ProvidedContext {
    mongoDesk: string;
  }
}

/**
 * One MongoDB serves a whole run, since it is slow to start. Test files live in other processes, so they ask for it
 * over HTTP, and a run in which none asks starts none.
 */
export default async function setup(project: TestProject) {
  let command: ReturnType<typeof findMongod> | undefined;
  let shared: ReturnType<typeof startMongod> | undefined;

  async function answer(target: string | undefined) {
    const found = await (command ??= findMongod());
    if (target === '/command' || !found) return found;
    return (await (shared ??= startMongod(found))).uri;
  }

  const desk = http.createServer((request, response) =>
    answer(request.url).then(
      (value) => response.end(JSON.stringify(value ?? null)),
      (error) => response.writeHead(500).end(error.message),
    ),
  );
  await once(desk.listen(0, '127.0.0.1'), 'listening');
  project.provide('mongoDesk', `http://127.0.0.1:${(desk.address() as AddressInfo).port}`);

  return async () => {
    desk.close().closeAllConnections();
    await (await shared?.catch(() => undefined))?.remove();
  };
}
