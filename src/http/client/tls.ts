import { constants } from 'node:crypto';
import { once } from 'node:events';
import { isIP, type Socket } from 'node:net';
import tls, { type SecureContext, type TLSSocket } from 'node:tls';
import { PageError } from '../../model/errors.js';
import type { FetchSettings } from '../../model/fetch-options.js';
import { Recent } from '../../model/recent.js';
import { withoutBrackets } from './addresses.js';
import { Authorities, type Download } from './authorities.js';
import { CertificateError } from './tls-failures.js';

export type Protocol = 'http/1.1' | 'h2';

interface Handshake {
  readonly protocol?: Protocol | undefined;
  /** Whether the server may be shown the client certificate. */
  readonly isTrusted?: boolean;
  onSocket(socket: Socket): void;
}

/** Makes sockets secure, and checks who is at the other end. */
export class Tls {
  readonly #settings: FetchSettings;
  readonly #verifies: boolean;
  readonly #authorities: Authorities;
  readonly #sessions = new Recent<Buffer>(500);
  /** Reading the authorities is slow, so connections share a context: one with the client certificate, one without. */
  readonly #contexts = new Map<boolean, SecureContext>();

  constructor(settings: FetchSettings) {
    this.#settings = settings;
    this.#verifies = !settings.insecure && process.env.NODE_TLS_REJECT_UNAUTHORIZED !== '0';
    this.#authorities = new Authorities(settings.ca, () => this.#contexts.clear());
  }

  async secure(socket: Socket, url: URL, handshake: Handshake): Promise<Socket> {
    if (socket.destroyed) throw socket.errored ?? new PageError('connection-reset', 'the connection closed at once');
    const { protocol = 'http/1.1', isTrusted = false } = handshake;
    const host = withoutBrackets(url.hostname);
    const secure: TLSSocket = tls.connect({
      socket,
      host,
      servername: isIP(host) ? undefined : host,
      secureContext: this.#context(isTrusted && this.#settings.clientCertificate !== undefined),
      session: this.#sessions.get(url.host),
      ALPNProtocols: [protocol],
      // The verdict is read below, while the certificate can still be looked at. Nothing is written before that.
      rejectUnauthorized: false,
    });
    // An alert after the handshake does not destroy the socket, and the end that follows would hide it.
    secure.on('error', (error: Error) => secure.destroy(error));
    secure.on('session', (session: Buffer) => {
      // A resumed session skips the check of the host name, so only one that passed it may be kept.
      if (secure.authorized || !this.#verifies) this.#sessions.set(url.host, session);
    });
    const opened = once(secure, 'secureConnect');
    handshake.onSocket(secure);
    await opened;
    if (secure.authorized || !this.#verifies) return secure;
    const error = new CertificateError(String(secure.authorizationError), secure.getPeerCertificate(true), host);
    secure.destroy();
    throw error;
  }

  /** Gets the intermediate certificates that a server left out. True if another handshake may now succeed. */
  completeChain(error: CertificateError, download: Download): Promise<boolean> {
    return this.#authorities.learnIssuersOf(error.last, download);
  }

  #context(showsCertificate: boolean): SecureContext {
    let context = this.#contexts.get(showsCertificate);
    if (context === undefined) {
      context = tls.createSecureContext({
        ca: this.#authorities.list(),
        // Browsers connect to servers without secure renegotiation (RFC 5746) too.
        secureOptions: constants.SSL_OP_LEGACY_SERVER_CONNECT,
        ...(showsCertificate && this.#settings.clientCertificate),
      });
      this.#contexts.set(showsCertificate, context);
    }
    return context;
  }
}
