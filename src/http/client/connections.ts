import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { Client, Dispatcher } from 'undici';
import type { Request } from '../../model/request.js';
import { withoutCredentials } from '../../model/response.js';
import { hostOf, originOf, targetOf } from '../../url/parts.js';
import { basicAuth } from '../credentials.js';
import { closed, MAX_HEAD_BYTES } from '../failures.js';
import type { Dialer } from './dialer.js';
import { MendingSocket } from './mend-head.js';

/** undici's index also loads fetch, WebSocket, caches and mocks, which takes four times as long as its client. */
const loadClient = (): typeof Client => createRequire(import.meta.url)('undici/lib/dispatcher/client.js');
let UndiciClient: typeof Client | undefined;

/** A socket to one origin by one route, for one request at a time. It reconnects when it finds itself closed. */
export class Connection {
  readonly key: string;
  readonly proxy: URL | undefined;
  readonly isForwarded: boolean;
  /** Whether the present socket has carried a whole answer. */
  isUsed = false;
  isProxyReached = false;
  #socket: Socket | undefined;
  readonly #client: Client;

  constructor(key: string, request: Request, mends: boolean, dialer: Dialer) {
    const target = new URL(originOf(request.url));
    this.key = key;
    this.proxy = request.proxy ? new URL(request.proxy) : undefined;
    this.isForwarded = target.protocol === 'http:' && this.proxy?.protocol.startsWith('http') === true;
    this.#client = new (UndiciClient ??= loadClient())(target, {
      maxHeaderSize: MAX_HEAD_BYTES,
      headersTimeout: 0,
      bodyTimeout: 0,
      connect: (_options, callback) => {
        this.#dial(target, dialer).then(
          (socket) => callback(null, mends ? (new MendingSocket(socket) as unknown as Socket) : socket),
          (error: Error) => callback(error, null),
        );
      },
    });
  }

  /** Whether the socket ended with an error, which undici takes for the proper end of a body with no length. */
  get isBroken(): boolean {
    return Boolean(this.#socket?.errored);
  }

  send(request: Request, handler: Dispatcher.DispatchHandler): void {
    const { url, method, body } = request;
    if (!this.isForwarded) {
      this.#client.dispatch({ path: targetOf(url), method, headers: request.headers, body }, handler);
      return;
    }
    const headers = { host: hostOf(url), 'proxy-authorization': basicAuth(this.proxy!), ...request.headers };
    this.#client.dispatch({ path: withoutCredentials(url), method, headers, body }, handler);
  }

  destroy(): void {
    this.#client.destroy(null, () => {});
    if (this.#socket?.destroyed === false) this.#socket.destroy(closed());
  }

  #dial(target: URL, dialer: Dialer): Promise<Socket> {
    this.isUsed = this.isProxyReached = false;
    return dialer.dial({
      target,
      proxy: this.proxy,
      isForwarded: this.isForwarded,
      onProxyReached: () => (this.isProxyReached = true),
      onSocket: (socket) => {
        this.#socket = socket;
        if (this.#client.destroyed) socket.destroy(closed());
      },
    });
  }
}

/** The idle connections of all hosts. The longest unused one is closed to keep their number bounded. */
export class Connections {
  readonly #dialer: Dialer;
  readonly #maxIdle: number;
  readonly #byRoute = new Map<string, Connection[]>();
  /** Longest idle first. */
  readonly #idle = new Set<Connection>();

  constructor(dialer: Dialer, maxIdle: number) {
    this.#dialer = dialer;
    this.#maxIdle = maxIdle;
  }

  take(request: Request, mends: boolean, isFresh: boolean): Connection {
    const origin = originOf(request.url);
    const key = request.proxy || mends ? `${origin} ${request.proxy} ${mends}` : origin;
    const idle = isFresh ? undefined : this.#byRoute.get(key)?.at(-1);
    if (idle === undefined) return new Connection(key, request, mends, this.#dialer);
    this.#remove(idle);
    return idle;
  }

  giveBack(connection: Connection): void {
    connection.isUsed = true;
    const route = this.#byRoute.get(connection.key);
    if (route === undefined) this.#byRoute.set(connection.key, [connection]);
    else route.push(connection);
    if (this.#idle.add(connection).size <= this.#maxIdle) return;
    const [oldest] = this.#idle;
    this.#remove(oldest!);
    oldest!.destroy();
  }

  close(): void {
    for (const connection of this.#idle) connection.destroy();
    this.#idle.clear();
    this.#byRoute.clear();
  }

  /** Takes out a connection that is the first or the last of its route. */
  #remove(connection: Connection): void {
    const route = this.#byRoute.get(connection.key)!;
    if (route.length === 1) this.#byRoute.delete(connection.key);
    else if (route[0] === connection) route.shift();
    else route.pop();
    this.#idle.delete(connection);
  }
}
