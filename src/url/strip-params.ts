import { pathStart } from './parts.js';

/**
 * Removes the named parameters, from the query and from after a semicolon in the path, and leaves the rest as written.
 * A name that ends in `*` is a prefix.
 */
export function stripParams(url: string, names: readonly string[]): string {
  const isNamed = (name: string): boolean =>
    names.some((pattern) => (pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern));
  if (url.includes(';')) {
    const start = pathStart(url);
    const strip = (path: string): string =>
      path.replaceAll(/;([^;=/]+)=[^;/]*/g, (all, name: string) => (isNamed(name) ? '' : all));
    url = url.slice(0, start) + url.slice(start).replace(/^[^?]*/, strip);
  }
  const query = url.indexOf('?');
  if (query < 0) return url;
  const kept = url
    .slice(query + 1)
    .split('&')
    .filter((pair) => !isNamed(pair.split('=', 1)[0]!));
  return url.slice(0, query) + (kept.length > 0 ? `?${kept.join('&')}` : '');
}
