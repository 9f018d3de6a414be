import dns, { type LookupAddress } from 'node:dns';
import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { PageError } from '../../model/errors.js';
import { closed, codeOf } from '../failures.js';

const HOSTS_FILE =
  process.platform === 'win32' ? `${process.env.SystemRoot}\\System32\\drivers\\etc\\hosts` : '/etc/hosts';
/** One word, or a name of this machine or link: only the system can resolve these. */
const LOCAL_NAME = /^[^.]*$|\.local(?:host)?\.?$/;
/** The system would meet the same, and might take as long to say so. */
const NO_ANSWER = ['ETIMEOUT', 'ESERVFAIL'];
/** Some servers never answer a question for IPv6 addresses. */
const IPV6_GRACE_MS = 200;

/**
 * Asks the machine's name servers directly, any number of names at once. The hosts file comes first, and a name that
 * the servers do not know goes to the system, which also tries search domains and its other sources.
 */
export class NameServers {
  readonly #resolver = new dns.promises.Resolver({ timeout: 2000, tries: 2 });
  readonly #hosts = readHostsFile();
  readonly #askSystem: (hostname: string) => Promise<LookupAddress[]>;
  #haveAnswered = false;
  #isClosed = false;

  constructor(askSystem: (hostname: string) => Promise<LookupAddress[]>) {
    this.#askSystem = askSystem;
    this.#resolver.setServers(dns.getServers());
  }

  async resolve(hostname: string): Promise<LookupAddress[]> {
    const listed = this.#hosts.get(hostname);
    if (listed !== undefined) return listed;
    if (LOCAL_NAME.test(hostname)) return this.#askSystem(hostname);
    try {
      return await this.#query(hostname);
    } catch (cause) {
      if (this.#isClosed) throw closed();
      // Servers that have never answered may not be the ones that the system uses.
      if (!NO_ANSWER.includes(codeOf(cause)) || !this.#haveAnswered) return this.#askSystem(hostname);
      throw new PageError('dns', `the name server has no answer for ${hostname} (${codeOf(cause)})`, { cause });
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#resolver.cancel();
  }

  async #query(hostname: string): Promise<LookupAddress[]> {
    const asking6 = this.#resolver.resolve6(hostname).catch(() => []);
    const addresses = await this.#resolver.resolve4(hostname).then(
      async (found) => [...found, ...(await Promise.race([asking6, sleep(IPV6_GRACE_MS, [], { ref: false })]))],
      async (error: unknown) => ((await asking6).length > 0 ? asking6 : Promise.reject(error as Error)),
    );
    if (addresses.length === 0) throw new Error(`${hostname} is an alias of a name without addresses`);
    this.#haveAnswered = true;
    return addresses.map(toLookupAddress);
  }
}

function toLookupAddress(address: string): LookupAddress {
  return { address, family: isIP(address) };
}

function readHostsFile(): Map<string, LookupAddress[]> {
  try {
    return parseHosts(readFileSync(HOSTS_FILE, 'utf8'));
  } catch {
    return new Map();
  }
}

/** The addresses of each name in a hosts file. */
export function parseHosts(text: string): Map<string, LookupAddress[]> {
  const hosts = new Map<string, LookupAddress[]>();
  for (const line of text.toLowerCase().split('\n')) {
    const [address = '', ...names] = line.split('#', 1)[0]!.trim().split(/\s+/);
    if (isIP(address) === 0) continue;
    for (const name of names) hosts.set(name, [...(hosts.get(name) ?? []), toLookupAddress(address)]);
  }
  return hosts;
}
