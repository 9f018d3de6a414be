// These take URLs that are already serialised, so finding a part is a search and no parse.

/** Where the path starts. */
export function pathStart(url: string): number {
  return url.indexOf('/', url.indexOf(':') + 3);
}

/** The host with its port, if it has one: what per-host limits go by. */
export function hostOf(url: string): string {
  const authority = url.slice(url.indexOf(':') + 3, pathStart(url));
  const at = authority.indexOf('@');
  return at < 0 ? authority : authority.slice(at + 1);
}

/** The host without its port: what scope goes by. An IPv6 address keeps its brackets. */
export function hostnameOf(url: string): string {
  const host = hostOf(url);
  const colon = host.indexOf(':', host.indexOf(']') + 1);
  return colon < 0 ? host : host.slice(0, colon);
}

/** The scheme, host and port. */
export function originOf(url: string): string {
  const origin = url.slice(0, pathStart(url));
  return origin.includes('@') ? url.slice(0, url.indexOf(':') + 3) + hostOf(url) : origin;
}

/** The path and the query. */
export function targetOf(url: string): string {
  return url.slice(pathStart(url));
}

export function isHttp(url: string): boolean {
  return url.startsWith('http://') || url.startsWith('https://');
}

export function withoutFragment(url: string): string {
  const hash = url.indexOf('#');
  return hash < 0 ? url : url.slice(0, hash);
}
