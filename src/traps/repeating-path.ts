import { pathStart } from '../url/parts.js';

/** A relative link that is broken on every page makes `/a/b/a/b/a/b/…` for ever. */
const MAX_SEGMENT_REPEATS = 5;

/** Whether a URL has one segment more often than a real site's would. */
export function repeatsSegment(url: string): boolean {
  let slashes = 0;
  for (let at = pathStart(url); at > 0; at = url.indexOf('/', at + 1)) slashes++;
  return slashes > MAX_SEGMENT_REPEATS && repeatsTooOften(url);
}

function repeatsTooOften(url: string): boolean {
  const counts = new Map<string, number>();
  for (const segment of url
    .slice(pathStart(url) + 1)
    .split('?', 1)[0]!
    .split('/')) {
    const count = (counts.get(segment) ?? 0) + 1;
    // Filters and sharded folders (`/list/0/0/0/0/0/0/1`) repeat a short segment on purpose, but not without end.
    if (count > (segment.length > 2 ? MAX_SEGMENT_REPEATS : 4 * MAX_SEGMENT_REPEATS)) return true;
    counts.set(segment, count);
  }
  return false;
}
