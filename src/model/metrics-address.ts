/** Where the `metrics` option asks to listen: a port, or `host:port`. `undefined` if it is neither. */
export function metricsAddress(option: unknown): { host: string; port: number } | undefined {
  if (typeof option !== 'string' && typeof option !== 'number') return undefined;
  const [, ipv6, name, port] = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]+))?:)?(\d{1,5})$/i.exec(String(option)) ?? [];
  return Number(port) <= 65_535 ? { host: ipv6 ?? name ?? '127.0.0.1', port: Number(port) } : undefined;
}
