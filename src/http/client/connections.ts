import { Recent } from '../../model/recent.js';
import type { Request } from '../../model/request.js';
import { originOf } from '../../url/parts.js';
import { Connection, type ConnectionOptions } from './connection.js';
import { SocketLimit } from './descriptors.js';
import type { Dialer } from './dialer.js';

const REMEMBERED_ORIGINS = 5000;

/**
 * The connections of all hosts. The longest unused one is closed to keep the idle ones under their limit, and all of
 * them within the descriptors that the process has.
 */
export class Connections {
  readonly #dialer: Dialer;
  readonly #maxIdle: number;
  readonly #limit = new SocketLimit();
  readonly #byRoute = new Map<string, Connection[]>();
  /** Longest idle first. */
  readonly #idle = new Set<Connection>();
  readonly #http2 = new Recent<ConnectionOptions['Http2']>(REMEMBERED_ORIGINS);
  readonly #waiting: (() => void)[] = [];
  /** Requests that have been admitted and have not left. Each has at most one connection. */
  #busy = 0;

  constructor(dialer: Dialer, maxIdle: number) {
    this.#dialer = dialer;
    this.#maxIdle = maxIdle;
  }

  /** Admits a request: at once, or by the promise that it returns, once there is a descriptor for it. */
  enter(): Promise<void> | undefined {
    if (this.#waiting.length > 0 || !this.#limit.allows(this.#busy + 1))
      return new Promise((resolve) => this.#waiting.push(resolve));
    this.#busy++;
    return undefined;
  }

  leave(): void {
    this.#busy--;
    while (this.#waiting.length > 0 && this.#limit.allows(this.#busy + 1)) {
      this.#busy++;
      this.#waiting.shift()!();
    }
  }

  take(request: Request, mends: boolean, isFresh: boolean): Connection {
    const origin = originOf(request.url);
    const key = request.proxy || mends ? `${origin} ${request.proxy} ${mends}` : origin;
    const idle = isFresh ? undefined : this.#byRoute.get(key)?.at(-1);
    if (idle !== undefined) return this.#remove(idle);
    while (!this.#limit.allows(this.#busy + this.#idle.size) && this.#idle.size > 0) this.#closeOldest();
    const Http2 = this.#http2.get(origin);
    return new Connection(request, { key, mends, dialer: this.#dialer, Http2, onSocketClosed: this.#forget });
  }

  giveBack(connection: Connection): void {
    if (!connection.isOpen) return connection.destroy();
    connection.isUsed = true;
    const route = this.#byRoute.get(connection.key);
    if (route === undefined) this.#byRoute.set(connection.key, [connection]);
    else route.push(connection);
    if (this.#idle.add(connection).size > this.#maxIdle) this.#closeOldest();
  }

  /** Chooses the protocol of an origin's new connections. */
  async useHttp2(origin: string, isWanted: boolean): Promise<void> {
    if (isWanted) this.#http2.set(origin, (await import('./http2.js')).Http2Transport);
    else this.#http2.delete(origin);
  }

  /** The process has run out of descriptors: makes do with fewer for a while. */
  shrink(): void {
    this.#limit.lower(this.#busy + this.#idle.size);
    while (this.#idle.size > 0) this.#closeOldest();
  }

  /** Those that wait are let in, to find the client closed. */
  close(): void {
    while (this.#idle.size > 0) this.#closeOldest();
    for (const admit of this.#waiting.splice(0)) admit();
    this.#dialer.close();
  }

  /** One that its server has closed must not take the place of a live one. */
  readonly #forget = (connection: Connection): void => {
    if (this.#idle.has(connection) && !connection.isOpen) this.#remove(connection).destroy();
  };

  #closeOldest(): void {
    const [oldest] = this.#idle;
    this.#remove(oldest!).destroy();
  }

  #remove(connection: Connection): Connection {
    const route = this.#byRoute.get(connection.key)!;
    if (route.length === 1) this.#byRoute.delete(connection.key);
    else if (route.at(-1) === connection) route.pop();
    else route.splice(route.indexOf(connection), 1);
    this.#idle.delete(connection);
    return connection;
  }
}
