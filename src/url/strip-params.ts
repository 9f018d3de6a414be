/** Removes the named query parameters and leaves the rest as written. A name that ends in `*` is a prefix. */
export function stripParams(url: string, names: readonly string[]): string {
  const query = url.indexOf('?');
  if (query < 0) return url;
  const isNamed = (name: string): boolean =>
    names.some((pattern) => (pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern));
  const kept = url
    .slice(query + 1)
    .split('&')
    .filter((pair) => !isNamed(pair.split('=', 1)[0]!));
  return url.slice(0, query) + (kept.length > 0 ? `?${kept.join('&')}` : '');
}
