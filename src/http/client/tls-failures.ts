import type { DetailedPeerCertificate } from 'node:tls';
import { PageError } from '../../model/errors.js';

const LACKS_ISSUER = /^UNABLE_TO_(?:VERIFY_LEAF_SIGNATURE|GET_ISSUER_CERT)/;
const TRUST_IT = 'to trust it, give it as ca (--ca FILE)';

/** A server's certificate did not pass. The message says why. */
export class CertificateError extends Error {
  override name = 'CertificateError';
  readonly code: string;
  /** The last certificate that the chain reached. */
  readonly last: Buffer | undefined;

  constructor(code: string, leaf: Partial<DetailedPeerCertificate>, host: string) {
    const chain = [leaf];
    for (let next = leaf.issuerCertificate; next && !chain.includes(next); next = next.issuerCertificate)
      chain.push(next);
    super(`${reasonFor(code, chain, host)} (${code})`);
    this.code = code;
    this.last = chain.at(-1)!.raw;
  }

  get lacksIssuer(): boolean {
    return LACKS_ISSUER.test(this.code);
  }
}

function reasonFor(code: string, chain: readonly Partial<DetailedPeerCertificate>[], host: string): string {
  const leaf = chain[0]!;
  const issuer = `"${String(chain.at(-1)!.issuer?.CN ?? chain.at(-1)!.issuer?.O)}"`;
  if (code === 'CERT_HAS_EXPIRED') {
    const expired = chain.find(({ valid_to = '' }) => Date.parse(valid_to) < Date.now()) ?? leaf;
    return `the certificate${expired === leaf ? '' : ' of its authority'} expired on ${expired.valid_to}`;
  }
  if (code === 'CERT_NOT_YET_VALID') return `the certificate is valid only from ${leaf.valid_from}: check the clock`;
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    const names = leaf.subjectaltname?.replaceAll(/(?:DNS|IP Address):/g, '') ?? String(leaf.subject?.CN);
    return `the certificate is for ${names.slice(0, 200)}, not for ${host}`;
  }
  if (code === 'DEPTH_ZERO_SELF_SIGNED_CERT') return `the certificate is self-signed: ${TRUST_IT}`;
  if (code === 'SELF_SIGNED_CERT_IN_CHAIN')
    return `the certificate is from the unknown authority ${issuer}: ${TRUST_IT}`;
  if (LACKS_ISSUER.test(code))
    return `the certificate's issuer ${issuer} is unknown, or the server left its certificate out: ${TRUST_IT}`;
  return 'the certificate is not valid';
}

const HANDSHAKE_CAUSES: readonly (readonly [pattern: RegExp, words: string])[] = [
  [/CERTIFICATE_REQUIRED/, 'the server wants a client certificate: give clientCertificate (--client-cert FILE)'],
  [/ALERT_(?:\w*CERTIFICATE|UNKNOWN_CA|ACCESS_DENIED)/, 'the server refused the client certificate, or wants one'],
  [/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/, 'the server does not speak TLS on this port: try http://'],
  [/UNSUPPORTED_PROTOCOL|PROTOCOL_VERSION/, 'the server has only TLS older than 1.2, which node --tls-min-v1.0 allows'],
  [/KEY_TOO_SMALL|WRONG_SIGNATURE_TYPE|TOO_WEAK/, "the server's key or signature is too weak"],
  [/UNRECOGNIZED_NAME/, 'the server has no certificate for this host name'],
  [/NO_APPLICATION_PROTOCOL/, 'the server speaks neither HTTP/1.1 nor HTTP/2'],
  [/HANDSHAKE_FAILURE/, 'the server shares no cipher or TLS version with Node, or wants a client certificate'],
];

/** The failure for an error of TLS, if it is one. */
export function tlsFailure(error: unknown, code: string): PageError | undefined {
  if (error instanceof CertificateError) return new PageError('tls', error.message, { cause: error });
  if (!/^(?:ERR_SSL|ERR_TLS|EPROTO)/.test(code)) return undefined;
  // An error that came up while writing has OpenSSL's reason only in its message.
  const reason = /SSL routines:[^:]*:([^:]+)/.exec((error as Error).message)?.[1] ?? code;
  const known = HANDSHAKE_CAUSES.find(([pattern]) => pattern.test(reason.toUpperCase().replaceAll(' ', '_')));
  return new PageError('tls', `${known?.[1] ?? 'the TLS handshake failed'} (${reason})`, { cause: error });
}
