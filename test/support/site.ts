import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

/** `turn` counts the earlier requests for the same target. A string is served as UTF-8 HTML. */
export type Reply = string | ((request: http.IncomingMessage, response: http.ServerResponse, turn: number) => unknown);

export interface Hit {
  target: string;
  method: string;
  headers: http.IncomingHttpHeaders;
  body: Buffer;
  at: number;
}

/** Serves `routes` on a loopback port until the test ends. `*` takes every other target but /robots.txt. */
export async function serve(routes: Record<string, Reply>, host = '127.0.0.1') {
  const log: Hit[] = [];
  const turns = new Map<string, number>();
  let open = 0;

  const server = http.createServer(async (request, response) => {
    const target = request.url!;
    const turn = turns.get(target) ?? 0;
    turns.set(target, turn + 1);
    site.mostAtOnce = Math.max(site.mostAtOnce, ++open);
    response.on('close', () => open--);
    const at = Date.now();
    const body = Buffer.concat(await request.toArray().catch(() => []));
    log.push({ target, method: request.method!, headers: request.headers, body, at });
    const reply = routes[target] ?? (target === '/robots.txt' ? undefined : routes['*']) ?? send(404);
    await answer(reply, request, response, turn);
  });
  await once(server.listen(0, host), 'listening');
  onTestFinished(() => server.close().closeAllConnections());

  const origin = `http://${host}:${(server.address() as AddressInfo).port}`;
  const site = {
    origin,
    routes,
    log,
    mostAtOnce: 0,
    url: (target = '/') => origin + target,
    hits: (target: string) => log.filter((hit) => hit.target === target),
    /** Every target that was asked for, in order, but /robots.txt. */
    targets: () => log.map((hit) => hit.target).filter((target) => target !== '/robots.txt'),
  };
  return site;
}

/** Answers with `reply`. A function may itself return a reply. */
export async function answer(
  reply: unknown,
  request: http.IncomingMessage,
  response: http.ServerResponse,
  turn: number,
) {
  if (typeof reply === 'string') send(200, { 'content-type': 'text/html; charset=utf-8' }, reply)(request, response);
  else if (typeof reply === 'function') await answer(await reply(request, response, turn), request, response, turn);
}

export function send(status: number, headers: http.OutgoingHttpHeaders = {}, body: string | Uint8Array = '') {
  return (_request: http.IncomingMessage, response: http.ServerResponse) =>
    void response.writeHead(status, { 'content-length': Buffer.byteLength(body), ...headers }).end(body);
}

export const redirect = (location: string, status = 302) => send(status, { location });

/** One reply for each turn; the last one repeats. */
export const inTurn =
  (...replies: Reply[]): Reply =>
  (_request, _response, turn) =>
    replies[Math.min(turn, replies.length - 1)];

export const after =
  (delayMs: number, reply: Reply): Reply =>
  () =>
    new Promise((resolve) => setTimeout(resolve, delayMs, reply));

export const page = (title: string, ...links: string[]) =>
  `<!doctype html><title>${title}</title>${links.map((href) => `<a href="${href}">link</a>`).join('')}`;

/** Routes for a tree of `size` pages, `/0` and on, each titled with its number and linking to its children and the root. */
export function tree(size: number, fanOut = 4): Record<string, Reply> {
  return {
    '*'(request) {
      const number = Number(request.url!.slice(1));
      const children = Array.from({ length: fanOut }, (_, index) => number * fanOut + index + 1);
      return page(String(number), '/0', ...children.filter((child) => child < size).map((child) => `/${child}`));
    },
  };
}
