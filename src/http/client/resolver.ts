import dns, { type LookupAddress } from 'node:dns';
import type { LookupFunction } from 'node:net';
import { Recent } from '../../model/recent.js';
import { isPrivateAddress, privateAddress } from './addresses.js';

/** The system's resolver does not tell a record's own lifetime. */
const LIFETIME_MS = 60_000;
const REMEMBERED_NAMES = 5000;

/** Resolves host names through the system, once for all the connections that need one. */
export class Resolver {
  readonly #answers = new Recent<{ addresses: Promise<LookupAddress[]>; expiresAt: number }>(REMEMBERED_NAMES);

  /** A socket's `lookup`. The socket connects to just what this passes, so a name cannot change after its check. */
  lookup(mayBePrivate: boolean): LookupFunction {
    return (hostname, options, callback) => {
      this.#resolve(hostname).then(
        (all) => {
          const usable = mayBePrivate ? all : all.filter(({ address }) => !isPrivateAddress(address));
          if (usable[0] === undefined) callback(privateAddress(hostname, all[0]?.address), []);
          else if (options.all) callback(null, usable);
          else callback(null, usable[0].address, usable[0].family);
        },
        (error: Error) => callback(error, []),
      );
    };
  }

  #resolve(hostname: string): Promise<LookupAddress[]> {
    const known = this.#answers.get(hostname);
    if (known !== undefined && known.expiresAt > Date.now()) return known.addresses;
    const addresses = new Promise<LookupAddress[]>((resolve, reject) => {
      dns.lookup(hostname, { all: true }, (error, found) => (error ? reject(error) : resolve(found)));
    });
    this.#answers.set(hostname, { addresses, expiresAt: Date.now() + LIFETIME_MS });
    addresses.catch(() => this.#answers.delete(hostname));
    return addresses;
  }
}
