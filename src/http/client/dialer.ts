import { once } from 'node:events';
import net, { type Socket } from 'node:net';
import type { SecureContext } from 'node:tls';
import { PageError } from '../../model/errors.js';
import type { FetchSettings } from '../../model/fetch-options.js';
import type { Scope } from '../../url/scope.js';
import { networkFailure } from '../failures.js';
import { Recent } from '../../model/recent.js';
import { isPrivateAddress, isPrivateName, privateAddress, withoutBrackets } from './addresses.js';
import { Resolver } from './resolver.js';

const DEFAULT_PORTS: Readonly<Record<string, number>> = { 'http:': 80, 'https:': 443 };
const SOCKS_PORT = 1080;

/** One connection in the making. */
export interface Call {
  readonly target: URL;
  readonly proxy: URL | undefined;
  /** An HTTP proxy is to be sent whole URLs, with no tunnel. */
  readonly isForwarded: boolean;
  /** Told of each socket as soon as it exists, so that it can be destroyed at any stage. */
  onSocket(socket: Socket): void;
  onProxyReached?(): void;
}

/** Opens every socket of a crawl, and so is the one place that holds the private-address rule. */
export class Dialer {
  readonly #settings: FetchSettings;
  readonly #scope: Scope;
  readonly #resolver = new Resolver();
  readonly #sessions = new Recent<Buffer>(500);
  #secureContext: SecureContext | undefined;

  constructor(settings: FetchSettings, scope: Scope) {
    this.#settings = settings;
    this.#scope = scope;
  }

  async dial(call: Call): Promise<Socket> {
    const { target, proxy } = call;
    const mayBePrivate = this.#settings.allowPrivate || this.#scope.isNamed(target.hostname);
    const hostname = withoutBrackets(target.hostname);
    // Names are checked as they are resolved, but a socket never looks up an address, and a proxy does so unseen.
    const isRefused =
      !mayBePrivate && (proxy ? isPrivateName(hostname) : net.isIP(hostname) && isPrivateAddress(hostname));
    if (isRefused) throw privateAddress(hostname);
    if (proxy === undefined) return this.#secure(await this.#connect(target, mayBePrivate, call), target, call);

    const socket = await this.#reachProxy(proxy, call);
    if (call.isForwarded) return socket;
    const { tunnel } = await import('./tunnel.js');
    await tunnel(socket, proxy, target.hostname, portOf(target));
    return this.#secure(socket, target, call);
  }

  async #reachProxy(proxy: URL, call: Call): Promise<Socket> {
    try {
      const socket = await this.#secure(await this.#connect(proxy, true, call), proxy, call);
      call.onProxyReached?.();
      return socket;
    } catch (cause) {
      throw new PageError('proxy', `the proxy ${proxy.host} failed: ${networkFailure(cause).message}`, { cause });
    }
  }

  async #connect(url: URL, mayBePrivate: boolean, call: Call): Promise<Socket> {
    const lookup = this.#resolver.lookup(mayBePrivate);
    const socket = net.connect({ host: withoutBrackets(url.hostname), port: portOf(url), lookup, noDelay: true });
    return ready(socket, 'connect', call);
  }

  async #secure(socket: Socket, url: URL, call: Call): Promise<Socket> {
    if (url.protocol !== 'https:') return socket;
    const tls = await import('node:tls');
    if (socket.destroyed) throw socket.errored ?? new PageError('connection-reset', 'the connection closed at once');
    const { ca, insecure } = this.#settings;
    // Reading the root certificates is slow, so all connections share them.
    this.#secureContext ??= tls.createSecureContext(ca === undefined ? {} : { ca: [...tls.rootCertificates, ca] });
    const host = withoutBrackets(url.hostname);
    const secure = tls.connect({
      socket,
      host,
      servername: net.isIP(host) ? undefined : host,
      secureContext: this.#secureContext,
      session: this.#sessions.get(url.host),
      ALPNProtocols: ['http/1.1'],
      ...(insecure && { rejectUnauthorized: false }),
    });
    secure.on('session', (session: Buffer) => {
      // A resumed session skips the check of the host name, so only one that passed it may be kept.
      if (secure.authorized || insecure) this.#sessions.set(url.host, session);
    });
    return ready(secure, 'secureConnect', call);
  }
}

async function ready(socket: Socket, event: string, call: Call): Promise<Socket> {
  // An error between two owners of the socket must not be an uncaught one. The next owner finds it destroyed.
  socket.on('error', () => {});
  const opened = once(socket, event);
  call.onSocket(socket);
  await opened;
  return socket;
}

function portOf(url: URL): number {
  return url.port === '' ? (DEFAULT_PORTS[url.protocol] ?? SOCKS_PORT) : Number(url.port);
}
