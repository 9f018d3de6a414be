import dns, { type LookupAddress } from 'node:dns';
import { Recent } from '../../model/recent.js';
import type { NameServers } from './name-servers.js';

/** The system's resolver does not tell a record's own lifetime. */
const LIFETIME_MS = 60_000;
const REMEMBERED_NAMES = 5000;
const MAX_QUEUE_MS = 250;

interface Waiting {
  readonly hostname: string;
  resolve(addresses: Promise<LookupAddress[]>): void;
}

/**
 * Resolves host names, once for all the connections that need one.
 *
 * The system knows every source of names, but Node asks it only two at a time and cannot cancel, so two names that get
 * no answer would stop a crawl. It is given one name at a time, and once names queue up, the name servers are asked.
 */
export class Resolver {
  readonly #answers = new Recent<{ addresses: Promise<LookupAddress[]>; expiresAt: number }>(REMEMBERED_NAMES);
  readonly #waiting: Waiting[] = [];
  #isSystemBusy = false;
  #queueTimer: NodeJS.Timeout | undefined;
  #servers: Promise<NameServers> | undefined;

  resolve(hostname: string): Promise<LookupAddress[]> {
    const known = this.#answers.get(hostname);
    if (known !== undefined && known.expiresAt > Date.now()) return known.addresses;
    const addresses = this.#ask(hostname);
    this.#answers.set(hostname, { addresses, expiresAt: Date.now() + LIFETIME_MS });
    addresses.catch(() => this.#answers.delete(hostname));
    return addresses;
  }

  close(): void {
    clearTimeout(this.#queueTimer);
    this.#waiting.length = 0;
    this.#servers?.then((servers) => servers.close()).catch(() => {});
  }

  #ask(hostname: string): Promise<LookupAddress[]> {
    if (this.#servers !== undefined) return this.#servers.then((servers) => servers.resolve(hostname));
    if (!this.#isSystemBusy) return this.#askSystem(hostname);
    this.#queueTimer ??= setTimeout(() => this.#turnToServers(), MAX_QUEUE_MS);
    return new Promise((resolve) => this.#waiting.push({ hostname, resolve }));
  }

  async #askSystem(hostname: string): Promise<LookupAddress[]> {
    this.#isSystemBusy = true;
    try {
      return await systemLookup(hostname);
    } finally {
      this.#isSystemBusy = false;
      const next = this.#waiting.shift();
      next?.resolve(this.#askSystem(next.hostname));
      if (this.#waiting.length === 0) {
        clearTimeout(this.#queueTimer);
        this.#queueTimer = undefined;
      }
    }
  }

  #turnToServers(): void {
    this.#servers = import('./name-servers.js').then(({ NameServers }) => new NameServers(systemLookup));
    for (const waiting of this.#waiting.splice(0)) waiting.resolve(this.#ask(waiting.hostname));
  }
}

function systemLookup(hostname: string): Promise<LookupAddress[]> {
  return new Promise((resolve, reject) => {
    dns.lookup(hostname, { all: true }, (error, found) => (error ? reject(error) : resolve(found)));
  });
}
