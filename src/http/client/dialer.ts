import net, { type Socket } from 'node:net';
import { PageError } from '../../model/errors.js';
import type { FetchSettings } from '../../model/fetch-options.js';
import type { Scope } from '../../url/scope.js';
import { networkFailure } from '../failures.js';
import { isPrivateAddress, isPrivateName, privateAddress, withoutBrackets } from './addresses.js';
import { connectToAny } from './connect.js';
import { Resolver } from './resolver.js';
import type { Protocol, Tls } from './tls.js';

const DEFAULT_PORTS: Readonly<Record<string, number>> = { 'http:': 80, 'https:': 443 };
const SOCKS_PORT = 1080;

/** One connection in the making. */
export interface Call {
  readonly target: URL;
  readonly proxy: URL | undefined;
  /** An HTTP proxy is to be sent whole URLs, with no tunnel. */
  readonly isForwarded: boolean;
  /** What to ask the target for in the TLS handshake. The default is HTTP/1.1. */
  readonly protocol?: Protocol;
  /** Told of each socket as soon as it exists, so that it can be destroyed at any stage. */
  onSocket(this: void, socket: Socket): void;
  onProxyReached?(): void;
}

/** Opens every socket of a crawl, and so is the one place that holds the private-address rule. */
export class Dialer {
  readonly #settings: FetchSettings;
  readonly #scope: Scope;
  readonly #resolver = new Resolver();
  #tls: Promise<Tls> | undefined;

  constructor(settings: FetchSettings, scope: Scope) {
    this.#settings = settings;
    this.#scope = scope;
  }

  get tls(): Promise<Tls> {
    return (this.#tls ??= import('./tls.js').then(({ Tls }) => new Tls(this.#settings)));
  }

  async dial(call: Call): Promise<Socket> {
    // Only a page's WebSocket gets here then.
    if (this.#settings.fromWarc !== undefined)
      throw new PageError('not-archived', 'a crawl of an archive sends nothing');
    const { target, proxy } = call;
    const mayBePrivate = this.#settings.allowPrivate || this.#scope.isNamed(target.hostname);
    if (proxy === undefined) return this.#secure(await this.#connect(target, mayBePrivate, call), call);

    // A proxy resolves names unseen, so only their spelling can be checked.
    const hostname = withoutBrackets(target.hostname);
    if (!mayBePrivate && isPrivateName(hostname)) throw privateAddress(hostname);
    const socket = await this.#reachProxy(proxy, call);
    if (call.isForwarded) return socket;
    const { tunnel } = await import('./tunnel.js');
    await tunnel(socket, proxy, target.hostname, portOf(target));
    return this.#secure(socket, call);
  }

  close(): void {
    this.#resolver.close();
  }

  async #reachProxy(proxy: URL, call: Call): Promise<Socket> {
    try {
      let socket = await this.#connect(proxy, true, call);
      if (proxy.protocol === 'https:')
        socket = await (await this.tls).secure(socket, proxy, { onSocket: call.onSocket });
      call.onProxyReached?.();
      return socket;
    } catch (cause) {
      throw new PageError('proxy', `the proxy ${proxy.host} failed: ${networkFailure(cause).message}`, { cause });
    }
  }

  /** The socket connects to just the addresses that were checked, so a name cannot change after its check. */
  async #connect(url: URL, mayBePrivate: boolean, call: Call): Promise<Socket> {
    const hostname = withoutBrackets(url.hostname);
    const family = net.isIP(hostname);
    const all = family === 0 ? await this.#resolver.resolve(hostname) : [{ address: hostname, family }];
    const usable = mayBePrivate ? all : all.filter(({ address }) => !isPrivateAddress(address));
    if (usable.length === 0) throw privateAddress(hostname, all[0]?.address);
    return connectToAny(usable, portOf(url), call.onSocket);
  }

  async #secure(socket: Socket, { target, protocol, onSocket }: Call): Promise<Socket> {
    if (target.protocol !== 'https:') return socket;
    const isTrusted = this.#scope.isTrusted(target.href);
    return (await this.tls).secure(socket, target, { protocol, isTrusted, onSocket });
  }
}

function portOf(url: URL): number {
  return url.port === '' ? (DEFAULT_PORTS[url.protocol] ?? SOCKS_PORT) : Number(url.port);
}
