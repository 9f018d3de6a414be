import type { Page, WebSocketRoute } from 'playwright-core';
import type { Dialer } from '../client/dialer.js';
import type { Traffic } from './traffic.js';

const MAX_SOCKETS = 16;

/** Carries a tab's WebSockets over sockets of our own, which keep to the proxy and the private-address rule. */
export async function relayWebSockets(tab: Page, traffic: Traffic, dialer: Dialer): Promise<void> {
  let opened = 0;
  await tab.routeWebSocket(/./, async (route) => {
    if (++opened > MAX_SOCKETS) await route.close();
    else await relay(route, tab, traffic, dialer).catch(() => route.close().catch(() => {}));
  });
}

async function relay(route: WebSocketRoute, tab: Page, traffic: Traffic, dialer: Dialer): Promise<void> {
  const early: (string | Buffer)[] = [];
  let send = (message: string | Buffer): void => void early.push(message);
  route.onMessage((message) => send(message));
  traffic.touch();

  const { Client, WebSocket } = await import('undici');
  const { url: pageUrl, request } = traffic.document;
  const page = new URL(pageUrl);
  const target = new URL(route.url().replace(/^ws/, 'http'));
  const cookies = await tab.context().cookies(target.href);
  const socket = await dialer.dial({
    target,
    proxy: request.proxy ? new URL(request.proxy) : undefined,
    isForwarded: false,
    onSocket(made) {
      const drop = (): void => void made.destroy(new Error('the page was closed'));
      if (traffic.signal.aborted) drop();
      else traffic.signal.addEventListener('abort', drop);
    },
  });
  const server = new WebSocket(route.url(), {
    dispatcher: new Client(target.origin, {
      connect: (_options, done) =>
        queueMicrotask(() => (socket.destroyed ? done(new Error('the socket was closed'), null) : done(null, socket))),
    }),
    protocols: route.protocols?.(),
    headers: {
      origin: page.origin,
      'user-agent': request.headers['user-agent'] ?? '',
      ...(cookies.length > 0 && { cookie: cookies.map(({ name, value }) => `${name}=${value}`).join('; ') }),
    },
  });
  server.binaryType = 'arraybuffer';
  server.addEventListener('open', () => {
    send = (message) => server.send(message);
    for (const message of early.splice(0)) send(message);
    traffic.touch();
  });
  server.addEventListener('message', ({ data }: { data: string | ArrayBuffer }) => {
    if (!traffic.signal.aborted) route.send(typeof data === 'string' ? data : Buffer.from(data));
  });
  server.addEventListener('close', () => void route.close().catch(() => {}));
  route.onClose(() => server.close());
}
