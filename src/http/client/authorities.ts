import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import tls from 'node:tls';
import { Recent } from '../../model/recent.js';

/** Gives the body at a URL, under the crawl's guards. */
export type Download = (url: string) => Promise<Buffer>;

const PEM = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
const MAX_MISSING = 3;
const MAX_LEARNED = 500;
/** An address that failed is asked again after this long. */
const RETRY_MS = 60_000;

/**
 * The certificates that a crawl trusts: Node's, the user's, and the intermediate ones that servers left out. One of
 * those is taken only if a trusted one signed it, so a server cannot bring its own authority.
 */
export class Authorities {
  readonly #given: string | undefined;
  readonly #onChange: () => void;
  readonly #learned = new Map<string, X509Certificate>();
  readonly #downloads = new Recent<{ found: Promise<X509Certificate[]>; at: number }>(MAX_LEARNED);
  #roots: X509Certificate[] | undefined;

  constructor(given: string | undefined, onChange: () => void) {
    this.#given = given;
    this.#onChange = onChange;
  }

  /** The `ca` of a context. That replaces Node's own list, which is all that `undefined` stands for. */
  list(): string[] | undefined {
    const added = [this.#given ?? [], [...this.#learned.values()].map(String)].flat();
    return added.length === 0 ? undefined : [...nodeAuthorities(), ...added];
  }

  /** Follows the issuers' addresses from a certificate up to a trusted one. False if they lead to none. */
  async learnIssuersOf(der: Buffer | undefined, download: Download): Promise<boolean> {
    const chain: X509Certificate[] = [];
    let certificate = der && parse(der)[0];
    while (certificate !== undefined && chain.length < MAX_MISSING) {
      certificate = await this.#issuerOf(certificate, download);
      if (certificate === undefined) break;
      chain.push(certificate);
      if (this.#isSignedByRoot(certificate)) return this.#learn(chain);
    }
    return false;
  }

  async #issuerOf(certificate: X509Certificate, download: Download): Promise<X509Certificate | undefined> {
    const url = /^CA Issuers - URI:(http:\/\/\S+)$/m.exec(certificate.infoAccess ?? '')?.[1];
    if (url === undefined) return undefined;
    let known = this.#downloads.get(url);
    if (known === undefined || (Date.now() - known.at > RETRY_MS && (await known.found).length === 0)) {
      known = { found: download(url).then(certificatesIn, () => []), at: Date.now() };
      this.#downloads.set(url, known);
    }
    return (await known.found).find((issuer) => hasSigned(issuer, certificate));
  }

  #isSignedByRoot(certificate: X509Certificate): boolean {
    this.#roots ??= certificatesIn(Buffer.from([...nodeAuthorities(), this.#given].join('\n')));
    return this.#roots.some((root) => hasSigned(root, certificate));
  }

  #learn(chain: readonly X509Certificate[]): boolean {
    const news = chain.filter(({ fingerprint256 }) => !this.#learned.has(fingerprint256));
    if (this.#learned.size + news.length > MAX_LEARNED) return false;
    for (const certificate of news) this.#learned.set(certificate.fingerprint256, certificate);
    if (news.length > 0) this.#onChange();
    return true;
  }
}

function hasSigned(issuer: X509Certificate, certificate: X509Certificate): boolean {
  return issuer.ca && certificate.checkIssued(issuer) && certificate.verify(issuer.publicKey);
}

/** Issuers publish PEM, DER, or a PKCS #7 bundle, in which each certificate stands whole. */
function certificatesIn(file: Buffer): X509Certificate[] {
  const blocks = file.toString('latin1').match(PEM);
  if (blocks !== null) return blocks.flatMap(parse);
  const starts = [...file.toString('latin1').matchAll(/\x30\x82[^]{2}(?=\x30\x82)/g)].slice(0, 20);
  return starts.flatMap(({ index }) => parse(file.subarray(index, index + 4 + file.readUInt16BE(index + 2))));
}

function parse(certificate: string | Buffer): X509Certificate[] {
  try {
    return [new X509Certificate(certificate)];
  } catch {
    return [];
  }
}

/** What Node trusts in this process. Before 22.15 it lists only its bundled authorities. */
function nodeAuthorities(): string[] {
  const { NODE_EXTRA_CA_CERTS, NODE_OPTIONS = '', SSL_CERT_FILE = '/etc/ssl/certs/ca-certificates.crt' } = process.env;
  const usesOpenSsl = [...process.execArgv, NODE_OPTIONS].some((text) => text.includes('--use-openssl-ca'));
  const listed = (tls as { getCACertificates?(): string[] }).getCACertificates?.();
  const own = listed ?? [...tls.rootCertificates, ...fileText(NODE_EXTRA_CA_CERTS)];
  return usesOpenSsl ? [...own, ...fileText(SSL_CERT_FILE)] : own;
}

/** Node has warned at its start of a file that cannot be read. */
function fileText(path: string | undefined): string[] {
  try {
    return path ? [readFileSync(path, 'latin1')] : [];
  } catch {
    return [];
  }
}
