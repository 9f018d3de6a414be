import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { Client, Dispatcher } from 'undici';
import type { Request, RequestHeaders } from '../../model/request.js';
import { withoutCredentials } from '../../model/response.js';
import { hostOf, originOf, targetOf } from '../../url/parts.js';
import { basicAuth } from '../credentials.js';
import { closed, MAX_HEAD_BYTES } from '../failures.js';
import type { Dialer } from './dialer.js';
import { MendingSocket } from './mend-head.js';

/** undici's index also loads fetch, WebSocket, caches and mocks, which takes four times as long as its client. */
const loadClient = (): typeof Client => createRequire(import.meta.url)('undici/lib/dispatcher/client.js');
let UndiciClient: typeof Client | undefined;

/** How long an idle socket is kept, unless its server names a time. A broad crawl comes back to a host only late. */
const KEEP_MS = 30_000;
/** A POST cannot be sent again if its socket turns out closed, so that is kept for less than servers commonly wait. */
const KEEP_FOR_POST_MS = 4000;

export interface Message {
  readonly path: string;
  readonly method: string;
  readonly headers: RequestHeaders;
  readonly body: Uint8Array | undefined;
}

/** What speaks HTTP on a connection's socket. */
export interface Transport {
  dispatch(message: Message, handler: Dispatcher.DispatchHandler): unknown;
  destroy(error: null, done: () => void): void;
}

export interface ConnectionOptions {
  readonly key: string;
  /** Whether response heads are mended, as they are for every request that cannot be sent twice. */
  readonly mends: boolean;
  readonly dialer: Dialer;
  readonly Http2: (new (origin: URL, dial: () => Promise<Socket>) => Transport) | undefined;
  onSocketClosed(connection: Connection): void;
}

/** A socket to one origin by one route, for one request at a time. It reconnects when it finds itself closed. */
export class Connection {
  readonly key: string;
  readonly proxy: URL | undefined;
  readonly isForwarded: boolean;
  readonly isHttp2: boolean;
  /** Whether the present socket has carried a whole answer. */
  isUsed = false;
  isProxyReached = false;
  #socket: Socket | undefined;
  /** Every socket of the last dial: one for each address that it tried, and those that TLS laid over them. */
  #dialled: Socket[] = [];
  #isDestroyed = false;
  readonly #transport: Transport;

  constructor(request: Request, options: ConnectionOptions) {
    const target = new URL(originOf(request.url));
    const { mends, Http2 } = options;
    this.key = options.key;
    this.proxy = request.proxy ? new URL(request.proxy) : undefined;
    this.isForwarded = target.protocol === 'http:' && this.proxy?.protocol.startsWith('http') === true;
    this.isHttp2 = Http2 !== undefined;
    const dial = (): Promise<Socket> => this.#dial(target, options);
    this.#transport = Http2
      ? new Http2(target, dial)
      : new (UndiciClient ??= loadClient())(target, {
          maxHeaderSize: MAX_HEAD_BYTES,
          headersTimeout: 0,
          bodyTimeout: 0,
          keepAliveTimeout: mends ? KEEP_FOR_POST_MS : KEEP_MS,
          connect(_options, callback) {
            dial().then(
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

  get isOpen(): boolean {
    return this.#socket?.destroyed === false;
  }

  /** Whether a TLS handshake passed in which the server did not take up the protocol that it was offered. */
  get lacksProtocol(): boolean {
    return (this.#socket as TLSSocket | undefined)?.alpnProtocol === false;
  }

  send(request: Request, handler: Dispatcher.DispatchHandler): void {
    const { url, method, body } = request;
    if (!this.isForwarded) {
      this.#transport.dispatch({ path: targetOf(url), method, headers: request.headers, body }, handler);
      return;
    }
    const login = basicAuth(this.proxy!);
    const headers = { host: hostOf(url), ...(login && { 'proxy-authorization': login }), ...request.headers };
    this.#transport.dispatch({ path: withoutCredentials(url), method, headers, body }, handler);
  }

  destroy(): void {
    this.#isDestroyed = true;
    this.#transport.destroy(null, () => {});
    for (const socket of this.#dialled.toReversed()) if (!socket.destroyed) socket.destroy(closed());
  }

  async #dial(target: URL, options: ConnectionOptions): Promise<Socket> {
    this.isUsed = this.isProxyReached = false;
    this.#dialled = [];
    this.#socket = await options.dialer.dial({
      target,
      proxy: this.proxy,
      isForwarded: this.isForwarded,
      protocol: this.isHttp2 ? 'h2' : 'http/1.1',
      onProxyReached: () => (this.isProxyReached = true),
      onSocket: (socket) => {
        this.#dialled.push(socket);
        if (this.#isDestroyed) socket.destroy(closed());
      },
    });
    return this.#socket.once('close', () => options.onSocketClosed(this));
  }
}
