import { createRequire } from 'node:module';
import type * as Tough from 'tough-cookie';
import type { JobMetadata } from '../model/job-metadata.js';
import { escapeBytes } from '../url/escape-bytes.js';
import { hostnameOf } from '../url/parts.js';
import { splitPair } from './header-text.js';

/** The limits that browsers have (RFC 6265 §6.1), and one over all hosts. Past them the oldest cookie goes. */
const MAX_COOKIE_BYTES = 4096;
const MAX_PER_DOMAIN = 180;
const MAX_TOTAL_BYTES = 32 * 2 ** 20;
const MAX_AGE_SECONDS = 400 * 86_400;
const NOTE = 'cookie/';

type Place = [jar: string, domain: string, path: string, name: string];

let library: typeof Tough | undefined;
const tough = (): typeof Tough => (library ??= createRequire(import.meta.url)('tough-cookie') as typeof Tough);

/** A crawl's cookie jars, by name. Each cookie is one note, so that it is saved with the job and reaches other workers. */
export class CookieJars {
  readonly #metadata: JobMetadata;
  readonly #jars = new Map<string, { jar: Tough.CookieJar; store: Tough.MemoryCookieStore }>();
  /** Each cookie's note by its place, the longest unchanged first. */
  readonly #saved = new Map<string, string>();
  #bytes = 0;

  constructor(metadata: JobMetadata) {
    this.#metadata = metadata;
    metadata.watch(NOTE, (key, note) => this.#load(key, note));
  }

  /** The `Cookie` header for `url`; empty if there is none. */
  header(name: string, url: string): string {
    return this.#jars.get(name)?.jar.getCookieStringSync(jarUrl(url)) ?? '';
  }

  /** The cookies of the whole site that `url` is on, and of its parent domains. */
  ofSite(name: string, url: string): Tough.Cookie[] {
    const { hostname } = new URL(url);
    const index = this.#jars.get(name)?.store.idx;
    if (index === undefined) return [];
    const site = siteOf(hostname) ?? hostname;
    const domains = Object.keys(index).filter((domain) => domain === hostname || `.${domain}`.endsWith(`.${site}`));
    return domains.flatMap((domain) => cookiesIn(index, domain)).filter((cookie) => cookie.TTL() > 0);
  }

  /** Takes in a `Set-Cookie` line from `url`. One that a browser would ignore is ignored. */
  set(name: string, line: string, url: string): void {
    const parsed = parseCookie(line);
    if (parsed === undefined) return;
    // A host that is itself a public suffix, as a one-word name is, may name itself (RFC 6265 §5.3, step 5).
    if (parsed.domain === hostnameOf(url) && siteOf(parsed.domain) === undefined) parsed.domain = null;
    // The library counts Max-Age from the last use, so such a cookie would never expire.
    if (typeof parsed.maxAge === 'number') {
      parsed.expires = new Date(parsed.maxAge > 0 ? Date.now() + Math.min(parsed.maxAge, MAX_AGE_SECONDS) * 1000 : 0);
      parsed.maxAge = null;
    }
    const { jar, store } = this.#open(name);
    const cookie = jar.setCookieSync(parsed, jarUrl(url), { ignoreError: true });
    if (cookie === undefined) return;

    const isAlive = cookie.TTL() > 0;
    this.#save(
      keyOf(name, cookie),
      isAlive ? JSON.stringify({ ...cookie.toJSON(), lastAccessed: undefined }) : undefined,
    );
    const siblings = cookiesIn(store.idx, cookie.domain!);
    if (siblings.length > MAX_PER_DOMAIN) {
      const idlest = siblings.reduce((a, b) => (Number(b.lastAccessed) < Number(a.lastAccessed) ? b : a));
      this.#save(keyOf(name, idlest), undefined);
    }
    while (this.#bytes > MAX_TOTAL_BYTES) this.#save(this.#saved.keys().next().value!, undefined);
  }

  #open(name: string): { jar: Tough.CookieJar; store: Tough.MemoryCookieStore } {
    let open = this.#jars.get(name);
    if (open === undefined) {
      const store = new (tough().MemoryCookieStore)();
      this.#jars.set(name, (open = { store, jar: new (tough().CookieJar)(store, { looseMode: true }) }));
    }
    return open;
  }

  #save(key: string, note: string | undefined): void {
    if (note !== this.#saved.get(key)) this.#metadata.set(NOTE + key, note);
    if (note === undefined) this.#load(key, undefined);
    else this.#account(key, note);
  }

  #load(key: string, note: string | undefined): void {
    const [name, domain, path, cookieName] = JSON.parse(key) as Place;
    const { store } = this.#open(name);
    const cookie = note === undefined ? undefined : tough().Cookie.fromJSON(note);
    this.#account(key, note);
    if (cookie !== undefined) return void store.putCookie(cookie);
    void store.removeCookie(domain, path, cookieName);
    // The store would keep an empty entry for every path and domain that it ever saw.
    if (Object.keys(store.idx[domain]?.[path] ?? {}).length === 0) delete store.idx[domain]?.[path];
    if (Object.keys(store.idx[domain] ?? {}).length === 0) delete store.idx[domain];
  }

  #account(key: string, note: string | undefined): void {
    this.#bytes += (note?.length ?? 0) - (this.#saved.get(key)?.length ?? 0);
    this.#saved.delete(key);
    if (note !== undefined) this.#saved.set(key, note);
  }
}

/** The library reads only the attributes: it would refuse a tab, and trim the byte A0 off a UTF-8 value. */
function parseCookie(line: string): Tough.Cookie | undefined {
  const pair = line.split(';', 1)[0]!;
  const [key, value] = splitPair(pair);
  const bytes = key.length + value.length;
  if (bytes === 0 || bytes > MAX_COOKIE_BYTES || /[\0-\x08\n-\x1f\x7f]/.test(pair)) return undefined;
  const cookie = tough().Cookie.parse(`name=value${escapeBytes(line.slice(pair.length))}`);
  // A URL's path holds a space only as an escape.
  return cookie && Object.assign(cookie, { key, value, path: cookie.path?.replaceAll(' ', '%20') ?? null });
}

/**
 * Paths match as they are written (RFC 6265 §5.1.4), but the library unescapes a URL's once. Nor does it find the
 * cookies of a host that ends in a dot.
 */
function jarUrl(url: string): string {
  return url.replaceAll('%', '%25').replace(/^(\w+:\/\/[^/:]*[^/:.])\.(?=[/:])/, '$1');
}

/** Whether two URLs have one registrable domain, or else one host name. */
export function isSameSite(a: string, b: string): boolean {
  const [one, other] = [hostnameOf(a), hostnameOf(b)];
  return one === other || (siteOf(one) ?? one) === (siteOf(other) ?? other);
}

/** The registrable domain; `undefined` for a public suffix or an address. */
function siteOf(hostname: string): string | undefined {
  return tough().getPublicSuffix(hostname, { allowSpecialUseDomain: true, ignoreError: true });
}

function keyOf(jar: string, { domain, path, key }: Tough.Cookie): string {
  return JSON.stringify([jar, domain!, path!, key] satisfies Place);
}

function cookiesIn(index: Tough.MemoryCookieStore['idx'], domain: string): Tough.Cookie[] {
  return Object.values(index[domain] ?? {}).flatMap((byName) => Object.values(byName));
}
