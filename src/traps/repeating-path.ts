// A relative link that is broken on every page makes `/a/b/a/b/a/b/…` for ever. A real tree may repeat a name too.
import { hostOf, pathStart } from '../url/parts.js';
import type { TrapNotes } from './notes.js';

/** A path with one segment more often than `usual` is suspect, and than `most` is never followed. */
const REPEATS = { usual: 5, most: 20 };
/** A host's suspect paths are a trap once they have given this many pages, or this many that came before. */
const ENOUGH = { pages: 1000, copies: 20 };

type Tally = [pages: number, copies: number];

const keyOf = (url: string): string => `repeating/${hostOf(url)}`;

/** Counts a page if its path is suspect. `sample` is a hash of its body. */
export function noteRepeatingPath(url: string, sample: number, notes: TrapNotes): void {
  if (repeatsIn(url) <= REPEATS.usual) return;
  const key = keyOf(url);
  const [pages, copies] = notes.get<Tally>(key) ?? [0, 0];
  notes.save(key, [pages + 1, copies + Number(notes.get(`${key}/${sample}`) !== undefined)]);
  notes.remember(`${key}/${sample}`, true);
}

/** Whether a URL repeats a segment more often than its site has given reason to trust. */
export function repeatsTooOften(url: string, notes: TrapNotes): boolean {
  const repeats = repeatsIn(url);
  if (repeats <= REPEATS.usual) return false;
  const [pages, copies] = notes.get<Tally>(keyOf(url)) ?? [0, 0];
  return repeats > REPEATS.most || pages >= ENOUGH.pages || copies >= ENOUGH.copies;
}

/** How often the commonest segment comes, or 0 for a path that is too short to be suspect. */
function repeatsIn(url: string): number {
  let slashes = 0;
  for (let at = pathStart(url); at > 0; at = url.indexOf('/', at + 1)) slashes++;
  if (slashes <= REPEATS.usual) return 0;
  const path = url.slice(pathStart(url) + 1).split('?', 1)[0]!;
  const counts = new Map<string, number>();
  let most = 0;
  for (const segment of path.split('/')) {
    const count = (counts.get(segment) ?? 0) + 1;
    counts.set(segment, count);
    // Filters and sharded folders (`/list/0/0/0/0/0/0/1`) repeat a short segment on purpose, but not without end.
    if (count > most && (segment.length > 2 || count > REPEATS.most)) most = count;
  }
  return most;
}
