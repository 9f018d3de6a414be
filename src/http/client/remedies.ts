import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '../../model/logger.js';
import type { Next } from '../../model/middleware.js';
import { Recent } from '../../model/recent.js';
import { Request } from '../../model/request.js';
import { originOf } from '../../url/parts.js';
import { isRepeatable } from '../methods.js';
import type { Connections } from './connections.js';
import { isOutOfDescriptors } from './descriptors.js';
import type { Dialer } from './dialer.js';
import type { Exchange } from './exchange.js';
import { CertificateError } from './tls-failures.js';

const DESCRIPTOR_WAIT_MS = 200;
const MAX_CERTIFICATE_BYTES = 100_000;
const MAX_CERTIFICATE_REDIRECTS = 3;

/** Mends what a browser would get past, or what is no fault of the page, so that a request loses no try to it. */
export class Remedies {
  readonly #connections: Connections;
  readonly #dialer: Dialer;
  readonly #send: Next;
  readonly #log: Logger;
  /** The origins that turned out not to speak HTTP/2 either. */
  readonly #withoutHttp2 = new Recent<true>(5000);
  readonly #chainCompleted = new WeakSet<Request>();
  #hasWarned = false;

  constructor(connections: Connections, dialer: Dialer, send: Next, log: Logger) {
    this.#connections = connections;
    this.#dialer = dialer;
    this.#send = send;
    this.#log = log;
  }

  /** Whether to send the request again. It may download, so the caller must hold no slot. */
  async apply(request: Request, exchange: Exchange): Promise<boolean> {
    const { failure } = exchange;
    if (exchange.sentAt !== 0 && !isRepeatable(request.method)) return false;
    if (failure !== undefined && isOutOfDescriptors(failure)) return this.#waitForDescriptors();
    if (failure?.cause instanceof CertificateError) return this.#completeChain(request, failure.cause);
    return request.url.startsWith('https:') && this.#changeProtocol(originOf(request.url), exchange);
  }

  async #waitForDescriptors(): Promise<boolean> {
    if (!this.#hasWarned) this.#log.warn('the process has too many open files, so downloads wait. Raise ulimit -n.');
    this.#hasWarned = true;
    this.#connections.shrink();
    return sleep(DESCRIPTOR_WAIT_MS, true);
  }

  async #completeChain(request: Request, error: CertificateError): Promise<boolean> {
    if (!error.lacksIssuer || this.#chainCompleted.has(request)) return false;
    this.#chainCompleted.add(request);
    return (await this.#dialer.tls).completeChain(error, (url) => this.#certificateAt(url, request));
  }

  /** The issuer gets none of the page's headers. Its address comes from a stranger, so it must pass every guard. */
  async #certificateAt(address: string, { proxy, headers }: Request): Promise<Buffer> {
    const fields = {
      proxy,
      maxBodyBytes: MAX_CERTIFICATE_BYTES,
      headers: { 'user-agent': headers['user-agent'] ?? '' },
    };
    let url = new URL(address);
    for (let hop = 0; hop <= MAX_CERTIFICATE_REDIRECTS && url.protocol === 'http:'; hop++) {
      const response = await this.#send(
        new Request({ ...fields, url: url.origin + url.pathname + url.search, source: 'media' }),
      );
      if (response.ok || response.headers.location === undefined) return response.body;
      url = new URL(response.headers.location, url);
    }
    throw new Error(`${address} leads to no certificate`);
  }

  async #changeProtocol(origin: string, { failure, status, connection }: Exchange): Promise<boolean> {
    const isRefused = failure?.code === 'tls' && failure.message.includes('no application protocol');
    const isGarbled = status === 0 && (failure?.code === 'bad-response' || failure?.code === 'connection-reset');
    const isUnspoken = isRefused || (connection.lacksProtocol && isGarbled);
    if (connection.isHttp2 ? !isUnspoken : this.#withoutHttp2.get(origin) || !(isUnspoken || status === 505))
      return false;
    if (connection.isHttp2) this.#withoutHttp2.set(origin, true);
    await this.#connections.useHttp2(origin, !connection.isHttp2);
    return true;
  }
}
