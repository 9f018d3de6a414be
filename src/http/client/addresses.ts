import { BlockList, isIP } from 'node:net';
import { PageError } from '../../model/errors.js';

/** This network, private, shared, loopback, link-local, protocol, multicast and reserved ranges. */
const PRIVATE_V4 = [
  ['0.0.0.0', 8],
  ['10.0.0.0', 8],
  ['100.64.0.0', 10],
  ['127.0.0.0', 8],
  ['169.254.0.0', 16],
  ['172.16.0.0', 12],
  ['192.0.0.0', 24],
  ['192.168.0.0', 16],
  ['224.0.0.0', 3],
] as const;

/** Unspecified, loopback and IPv4-compatible; local translation; unique local; link- and site-local; multicast. */
const PRIVATE_V6 = [
  ['::', 96],
  ['64:ff9b:1::', 48],
  ['fc00::', 7],
  ['fe80::', 9],
  ['ff00::', 8],
] as const;

let ranges: BlockList | undefined;

function privateRanges(): BlockList {
  const list = new BlockList();
  for (const [network, bits] of PRIVATE_V6) list.addSubnet(network, bits, 'ipv6');
  for (const [network, bits] of PRIVATE_V4) {
    list.addSubnet(network, bits);
    // NAT64 and 6to4 addresses lead to the IPv4 address inside them. BlockList itself sees through `::ffff:`.
    const hex = Buffer.from(network.split('.').map(Number)).toString('hex');
    list.addSubnet(`64:ff9b::${network}`, 96 + bits, 'ipv6');
    list.addSubnet(`2002:${hex.slice(0, 4)}:${hex.slice(4)}::`, 16 + bits, 'ipv6');
  }
  return list;
}

/** Whether an IP address is one that the public internet cannot reach. */
export function isPrivateAddress(address: string): boolean {
  return (ranges ??= privateRanges()).check(address, address.includes(':') ? 'ipv6' : 'ipv4');
}

/** Whether a host is private by its spelling alone, which is all that can be known when a proxy resolves names. */
export function isPrivateName(hostname: string): boolean {
  return isIP(hostname) === 0 ? /(^|\.)localhost\.?$/.test(hostname) : isPrivateAddress(hostname);
}

/** A URL's hostname as sockets take it. */
export function withoutBrackets(hostname: string): string {
  return hostname.startsWith('[') ? hostname.slice(1, -1) : hostname;
}

export function privateAddress(hostname: string, address = hostname): PageError {
  const what =
    address === hostname ? `${hostname} is a private address` : `${hostname} has the private address ${address}`;
  const remedy = 'name that host in a start URL or allowedDomains, or set allowPrivate (--allow-private)';
  return new PageError('private-address', `${what}: to reach it, ${remedy}`);
}
