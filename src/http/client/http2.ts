import http2, { type ClientHttp2Session, type IncomingHttpHeaders } from 'node:http2';
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { Dispatcher } from 'undici';
import { PageError } from '../../model/errors.js';
import { withoutHeaders } from '../credentials.js';
import { cutBody } from '../failures.js';
import type { Message, Transport } from './connection.js';

const ONLY_FOR_HTTP1 = /^(?:host|connection|proxy-connection|te|http2-settings)$/;
/** The default, 64 kB, would hold a download to that much for each round trip. */
const WINDOW_BYTES = 4 * 2 ** 20;

/**
 * HTTP/2, for servers that speak nothing else. It calls a handler as undici does, whose own HTTP/2 takes a cancelled
 * stream for a whole body, and changes the bytes of headers.
 */
export class Http2Transport implements Transport {
  readonly #origin: URL;
  readonly #dial: () => Promise<Socket>;
  #session: ClientHttp2Session | undefined;

  constructor(origin: URL, dial: () => Promise<Socket>) {
    this.#origin = origin;
    this.#dial = dial;
  }

  dispatch(message: Message, handler: Dispatcher.DispatchHandler): void {
    this.#send(message, handler).catch((error: Error) => handler.onError!(error));
  }

  destroy(): void {
    this.#session?.destroy();
  }

  async #open(): Promise<ClientHttp2Session> {
    if (this.#session !== undefined && !this.#session.closed && !this.#session.destroyed) return this.#session;
    const socket = (await this.#dial()) as TLSSocket;
    if (socket.alpnProtocol !== 'h2') throw new PageError('bad-response', 'the server does not speak HTTP/2');
    const settings = { enablePush: false, initialWindowSize: WINDOW_BYTES };
    const session = http2.connect(this.#origin, { createConnection: () => socket, settings, maxHeaderListPairs: 2000 });
    // Each of its errors reaches the stream that is under way.
    session.on('error', () => {}).once('connect', () => session.destroyed || session.setLocalWindowSize(WINDOW_BYTES));
    return (this.#session = session);
  }

  async #send({ path, method, headers, body }: Message, handler: Dispatcher.DispatchHandler): Promise<void> {
    const session = await this.#open();
    const head = {
      ':method': method,
      ':path': path,
      ':authority': headers.host ?? this.#origin.host,
      ...withoutHeaders(headers, (name) => ONLY_FOR_HTTP1.test(name)),
      ...(body && { 'content-length': body.length }),
    };
    session.ref();
    const stream = session.request(head, { endStream: body === undefined });
    handler.onConnect!(() => {});
    if (body !== undefined) stream.end(body);

    let hasHead = false;
    stream.on('response', (answer) => {
      hasHead = true;
      handler.onResponseStarted!();
      handler.onHeaders!(answer[':status']!, rawHeaders(answer), () => void stream.resume(), '');
    });
    stream.on('data', (chunk: Buffer) => handler.onData!(chunk) || stream.pause());
    stream.on('error', (error: Error) => handler.onError!(hasHead ? error : dropped(error)));
    stream.on('close', () => {
      session.unref();
      // A stream that was reset, or lost its connection, ends like any other.
      if (!hasHead) handler.onError!(dropped());
      else if (stream.rstCode === http2.constants.NGHTTP2_NO_ERROR && stream.readableEnded) handler.onComplete!(null);
      else handler.onError!(cutBody());
    });
  }
}

function dropped(cause?: Error): PageError {
  return new PageError('connection-reset', 'the HTTP/2 stream closed without an answer', { cause });
}

function rawHeaders(headers: IncomingHttpHeaders): Buffer[] {
  return Object.entries(headers)
    .filter(([name]) => !name.startsWith(':'))
    .flatMap(([name, values = []]) => [values].flat().flatMap((value) => [name, value]))
    .map((text) => Buffer.from(text, 'latin1'));
}
