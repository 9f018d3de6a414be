import { BlockList, isIP } from 'node:net';
import { usageError } from '../../model/errors.js';
import { hostnameOf, hostOf } from '../../url/parts.js';
import { withoutBrackets } from '../client/addresses.js';

const SCHEMES = ['http:', 'https:', 'socks5:', 'socks5h:', 'socks:'];

/** A proxy's URL in full: `host:port` alone means HTTP. The message leaves the text out, as it may hold a password. */
export function proxyUrl(text: string, owner: string): string {
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (url?.hostname && SCHEMES.includes(url.protocol)) return url.href;
  throw usageError(`${owner} is not a proxy URL. Write it like http://host:8080 or socks5://host:1080.`);
}

/** Chooses as `http_proxy`, `https_proxy`, `all_proxy` and `no_proxy` say; `undefined` if they name no proxy. */
export function environmentProxy(env: NodeJS.ProcessEnv): ((url: string) => string | undefined) | undefined {
  const read = (name: string): string | undefined => env[name] || env[name.toUpperCase()] || undefined;
  const [http, https] = ['http_proxy', 'https_proxy'].map((own) => {
    const name = read(own) === undefined ? 'all_proxy' : own;
    const text = read(name);
    return text && proxyUrl(text, `The environment variable ${name}`);
  });
  if (http === undefined && https === undefined) return undefined;
  const exemptions = (
    read('no_proxy')
      ?.toLowerCase()
      .match(/[^\s,]+/g) ?? []
  ).map(toExemption);
  return (url) => (exemptions.some((covers) => covers(url)) ? undefined : url.startsWith('https:') ? https : http);
}

/** One entry of `no_proxy`: `*`, an address, a range, or a domain with its subdomains and perhaps a port. */
function toExemption(entry: string): (url: string) => boolean {
  if (entry === '*') return () => true;
  const [network = '', bits] = entry.split('/');
  if (isIP(network) !== 0) {
    const range = new BlockList();
    const width = isIP(network) === 6 ? 128 : 32;
    range.addSubnet(network, /^\d+$/.test(bits ?? '') ? Math.min(Number(bits), width) : width, familyOf(network));
    return (url) => {
      const address = withoutBrackets(hostnameOf(url));
      return isIP(address) !== 0 && range.check(address, familyOf(address));
    };
  }
  const suffix = `.${entry.replace(/^\*?\./, '')}`;
  return /:\d+$/.test(entry)
    ? (url) => `.${withPort(url)}`.endsWith(suffix)
    : (url) => `.${hostnameOf(url)}`.endsWith(suffix);
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return address.includes(':') ? 'ipv6' : 'ipv4';
}

function withPort(url: string): string {
  const host = hostOf(url);
  return host === hostnameOf(url) ? `${host}:${url.startsWith('https:') ? 443 : 80}` : host;
}
