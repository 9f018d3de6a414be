import dns, { type LookupAddress } from 'node:dns';
import { Recent } from '../../model/recent.js';
import type { NameServers } from './name-servers.js';

/** The system's resolver does not tell a record's own lifetime. */
const LIFETIME_MS = 60_000;
const REMEMBERED_NAMES = 5000;
/** Names queue up on a busy thread too, which is no fault of the system's. So only time spent idle counts. */
const MAX_IDLE_MS = 200;
const MAX_LOOKUP_MS = 2000;
const CHECK_MS = 250;

interface Waiting {
  readonly hostname: string;
  resolve(addresses: Promise<LookupAddress[]>): void;
}

/**
 * Resolves host names, once for all the connections that need one.
 *
 * The system knows every source of names, but Node asks it only two at a time and cannot cancel, so two names that get
 * no answer would stop a crawl. It is given one name at a time, and once they queue up, the name servers are asked.
 */
export class Resolver {
  readonly #answers = new Recent<{ addresses: Promise<LookupAddress[]>; expiresAt: number }>(REMEMBERED_NAMES);
  readonly #waiting: Waiting[] = [];
  /** When the system was given the name that it has now. */
  #askedAt: number | undefined;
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
    clearInterval(this.#queueTimer);
    this.#waiting.length = 0;
    this.#servers?.then((servers) => servers.close()).catch(() => {});
  }

  #ask(hostname: string): Promise<LookupAddress[]> {
    if (this.#servers !== undefined) return this.#servers.then((servers) => servers.resolve(hostname));
    if (this.#askedAt === undefined) return this.#askSystem(hostname);
    this.#queueTimer ??= this.#watchQueue();
    return new Promise((resolve) => this.#waiting.push({ hostname, resolve }));
  }

  async #askSystem(hostname: string): Promise<LookupAddress[]> {
    this.#askedAt = performance.now();
    try {
      return await systemLookup(hostname);
    } finally {
      this.#askedAt = undefined;
      const next = this.#waiting.shift();
      next?.resolve(this.#askSystem(next.hostname));
      if (this.#waiting.length === 0) {
        clearInterval(this.#queueTimer);
        this.#queueTimer = undefined;
      }
    }
  }

  #watchQueue(): NodeJS.Timeout {
    const idleBefore = performance.nodeTiming.idleTime;
    return setInterval(() => {
      const isHeldUp = performance.nodeTiming.idleTime - idleBefore > MAX_IDLE_MS;
      if (isHeldUp || performance.now() - this.#askedAt! > MAX_LOOKUP_MS) this.#turnToServers();
    }, CHECK_MS);
  }

  #turnToServers(): void {
    clearInterval(this.#queueTimer);
    this.#servers = import('./name-servers.js').then(({ NameServers }) => new NameServers(systemLookup));
    for (const waiting of this.#waiting.splice(0)) waiting.resolve(this.#ask(waiting.hostname));
  }
}

function systemLookup(hostname: string): Promise<LookupAddress[]> {
  return new Promise((resolve, reject) => {
    dns.lookup(hostname, { all: true }, (error, found) => (error ? reject(error) : resolve(found)));
  });
}
