import { usageError } from '../model/errors.js';
import type { JobMetadata } from '../model/job-metadata.js';
import type { Request } from '../model/request.js';
import { OneSite } from './one-site.js';
import { hostnameOf, hostOf, originOf } from './parts.js';

/** A set of domains, each of which stands for its subdomains too. */
export class Domains {
  readonly #names = new Set<string>();

  /** Takes domains as people write them: in any case, in Unicode, with a port, a leading dot or a scheme. */
  constructor(domains: Iterable<string> = []) {
    for (const domain of domains) {
      const url = URL.parse(domain.includes('://') ? domain : `http://${domain.replace(/^\*?\./, '')}`);
      if (!url?.hostname) throw usageError(`"${domain}" is not a domain. Write it like example.com.`);
      this.add(url.hostname);
    }
  }

  add(hostname: string): void {
    this.#names.add(hostname);
  }

  covers(hostname: string): boolean {
    for (let name = hostname; !this.#names.has(name); name = name.slice(name.indexOf('.') + 1)) {
      if (!name.includes('.')) return false;
    }
    return true;
  }
}

/** Where a crawl may go, and which hosts the user named. What it learns is saved with the job. */
export class Scope {
  readonly #allowed: Domains | undefined;
  readonly #metadata: JobMetadata;
  /** The start hosts, and the hosts that they redirect to. */
  readonly #home = new Domains();
  readonly #startHostnames = new Set<string>();
  readonly #startOrigins = new Set<string>();
  readonly #otherNamed = new Set<string>();
  readonly #sitemapHostnames = new Set<string>();
  /** The hosts in `credentialsFor`, if it names any. */
  #mayHaveCredentials: ((url: string) => boolean) | undefined;
  #listedSite: OneSite | undefined;

  constructor(allowedDomains: readonly string[] | undefined, metadata: JobMetadata) {
    this.#allowed = allowedDomains?.length ? new Domains(allowedDomains) : undefined;
    this.#metadata = metadata;
    metadata.watch('start/', (origin) => this.#addOrigin(origin));
    metadata.watch('sitemaps/', (hostname) => this.#sitemapHostnames.add(hostname));
    metadata.watch('home/', (hostname) => this.#home.add(hostname));
  }

  /** Records a URL that the user named. */
  addStart(url: string): void {
    const origin = originOf(url);
    if (this.#startOrigins.has(origin)) return;
    this.#addOrigin(origin);
    this.#metadata.set(`start/${origin}`, '');
  }

  /** Says that the crawl has credentials, and for which hosts if the user named them. */
  guardCredentials(names: readonly string[]): void {
    if (names.length === 0) this.#listedSite = new OneSite();
    else if (!names.includes('*')) this.#mayHaveCredentials = hostFilter(names);
  }

  /** Checks a start URL that is read from a file, a stream or a generator, and so was not written out by the user. */
  checkListed(url: string): void {
    this.#listedSite?.check(url);
  }

  /** Records a URL that the user named without starting from it, such as a login page. */
  addNamed(url: string): void {
    this.#otherNamed.add(hostnameOf(url));
  }

  /** Whether no start URL has been recorded. */
  get isEmpty(): boolean {
    return this.#startOrigins.size === 0;
  }

  /** Records where a start URL redirected to. */
  addLanding(url: string): void {
    const hostname = hostnameOf(url);
    if (this.#home.covers(hostname)) return;
    this.#home.add(hostname);
    this.#metadata.set(`home/${hostname}`, '');
  }

  /** Records a sitemap that a robots.txt names. Its host may serve sitemaps, and is not in scope for anything else. */
  addSitemap(url: string): void {
    const hostname = hostnameOf(url);
    if (this.allows('sitemap', url)) return;
    this.#sitemapHostnames.add(hostname);
    this.#metadata.set(`sitemaps/${hostname}`, '');
  }

  /** Whether a request from `source` may go to `url`, as its first hop or a later one. */
  allows(source: Request['source'], url: string): boolean {
    if (source === 'media' || source === 'robots' || source === 'setup') return true;
    const hostname = hostnameOf(url);
    if (this.#allowed === undefined) return source !== 'rule' || hasSite(this.#home, hostname);
    if (hasSite(this.#allowed, hostname)) return true;
    if (source === 'sitemap' && this.#sitemapHostnames.has(hostname)) return true;
    return (source === 'start' || source === 'sitemap') && this.#startHostnames.has(hostname);
  }

  /** Whether the user named this host, so that it may have a private address. */
  isNamed(hostname: string): boolean {
    return (
      this.#startHostnames.has(hostname) || this.#otherNamed.has(hostname) || (this.#allowed?.covers(hostname) ?? false)
    );
  }

  /**
   * Whether the user's credentials may go to `url`: it has a start URL's origin, or is its HTTPS twin. Where hosts are
   * named for them, it must be one of those, and then any HTTPS URL will do.
   */
  isTrusted(url: string): boolean {
    const isNamed = this.#mayHaveCredentials?.(url);
    if (isNamed === false) return false;
    if (isNamed && url.startsWith('https:')) return true;
    const origin = originOf(url);
    return this.#startOrigins.has(origin) || this.#startOrigins.has(origin.replace(/^https:/, 'http:'));
  }

  #addOrigin(origin: string): void {
    const hostname = hostnameOf(`${origin}/`);
    this.#startOrigins.add(origin);
    this.#startHostnames.add(hostname);
    this.#home.add(hostname);
  }
}

/** `www.NAME` stands for `NAME` too, but not for the other subdomains of that: think of `www.gov.cn`. */
function hasSite(domains: Domains, hostname: string): boolean {
  return domains.covers(hostname) || domains.covers(`www.${hostname}`);
}

/** A name with a port stands for that host alone. */
function hostFilter(names: readonly string[]): (url: string) => boolean {
  const hostIn = (name: string): string => URL.parse(name.includes('://') ? name : `https://${name}`)?.host ?? '';
  const hasPort = (name: string): boolean => /:\d+$/.test(hostIn(name));
  const hosts = new Set(names.filter(hasPort).map(hostIn));
  const domains = new Domains(names.filter((name) => !hasPort(name)));
  return (url) => hosts.has(hostOf(url)) || domains.covers(hostnameOf(url));
}
