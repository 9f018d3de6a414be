// URLs that grow by the same steps for ever: a relative menu on a page that every path gives, a parameter that each
// page appends, a login link that holds the address of the login page.
import { unescape } from 'node:querystring';
import { idOf } from '../url/fingerprint.js';
import { hostOf, targetOf } from '../url/parts.js';
import { type Content, wordsIn } from './content.js';
import type { TrapNotes } from './notes.js';

/** A listing of folders such as `/00/1f/` differs only in its address too, but it ends after a few steps. */
const ECHO = { steps: 3, pages: 20, stepsAlone: 8 };
const MOST_DECODINGS = 12;
/** A URL or a path in base64. */
const BASE64_ADDRESS = /(?<=[=/])(?:aHR0c|L[23])[\w+-]{6,}/g;

/** A page whose links take once more a step that its own URL has taken. */
export interface Growth {
  /** Those steps of its own URL. Mirrors of one page have the same, and each turn of a trap has others. */
  readonly steps: readonly string[];
  /** Hashes of its content, with and without what it repeats of its URL. */
  readonly exact: string;
  readonly withoutEcho: string;
  readonly links: readonly string[];
}

export function growthOf(url: string, links: readonly string[], content: () => Content): Growth | undefined {
  const growing = inPath(url, links) ?? inQuery(url, links);
  if (growing === undefined) return undefined;
  const { text, files } = content();
  const echo = new Set([url, ...growing.links].flatMap((each) => spellingsOf(each).flatMap(wordsIn)));
  const rest = wordsIn(text).filter((word) => !echo.has(word));
  return { ...growing, exact: idOf(text + files), withoutEcho: idOf(rest.join(' ') + files) };
}

type Growing = Pick<Growth, 'steps' | 'links'>;

/** Links that add folders to the page's own, as a relative link does, or put some before its path. */
function inPath(url: string, links: readonly string[]): Growing | undefined {
  const path = targetOf(url).split('?', 1)[0]!;
  const folder = path.slice(0, path.lastIndexOf('/') + 1);
  if (path === '/') return undefined;
  const start = url.length - targetOf(url).length;
  const base = url.slice(0, start + folder.length);
  const longer: string[] = [];
  const added = new Set<string>();
  for (const link of links) {
    if (link.length <= base.length) continue;
    const end = link.indexOf('/', base.length);
    const isBelow = end > 0 && link.startsWith(base) && link.lastIndexOf('?', end) < 0;
    const isAround = link.length > url.length && link.endsWith(path) && link.startsWith(url.slice(0, start + 1));
    if (isBelow) added.add(link.slice(base.length, end));
    else if (isAround) added.add(link.slice(start + 1, link.indexOf('/', start + 1)));
    else continue;
    longer.push(link);
  }
  const steps = added.size === 0 ? [] : folder.split('/').filter((name) => name !== '' && added.has(name));
  return steps.length === 0 ? undefined : { steps, links: longer };
}

/** Links that have all the words of the page's URL, and more. */
function inQuery(url: string, links: readonly string[]): Growing | undefined {
  if (!url.includes('=')) return undefined;
  const candidates = links.filter((link) => link.length > url.length + 1 && hostOf(link) === hostOf(url));
  if (candidates.length === 0) return undefined;
  const own = wordsOfAddress(url);
  const added = new Set<string>();
  const longer = candidates.filter((link) => {
    const more = without(wordsOfAddress(link), own);
    for (const word of more ?? []) if (!/^\d/.test(word)) added.add(word);
    return more !== undefined;
  });
  const steps = own.filter((word) => added.has(word));
  return steps.length === 0 ? undefined : { steps, links: longer };
}

/** What is left of `words` once each of `taken` is out; `undefined` if one is missing, or none is left. */
function without(words: readonly string[], taken: readonly string[]): string[] | undefined {
  if (words.length <= taken.length) return undefined;
  const counts = new Map<string, number>();
  for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  for (const word of taken) {
    const count = counts.get(word);
    if (count === undefined) return undefined;
    if (count === 1) counts.delete(word);
    else counts.set(word, count - 1);
  }
  return [...counts.keys()];
}

/** Each layer of escapes counts as a word, since some URLs grow by nothing else. */
function wordsOfAddress(url: string): string[] {
  const spellings = spellingsOf(targetOf(url));
  return [...wordsIn(spellings.at(-1)!), ...spellings.slice(1).map(() => '%')];
}

/** An address in lower case, and what each round of decoding makes of it. */
function spellingsOf(address: string): string[] {
  const spellings = [address];
  for (let text = address; spellings.length < MOST_DECODINGS; spellings.push(text)) {
    const plainer = unescape(text).replaceAll(BASE64_ADDRESS, (code) => Buffer.from(code, 'base64').toString('latin1'));
    if (plainer === text) break;
    text = plainer;
  }
  return spellings.map((text) => text.toLowerCase());
}

/** Whether the page's content came before under other steps, so that its growing links lead to nothing new. */
export function isEndless(url: string, growth: Growth, notes: TrapNotes): boolean {
  const { steps } = growth;
  const repeats = (hash: string): number => {
    const key = `growth/${hostOf(url)}/${hash}`;
    const [first = idOf(steps.join('/')), before = 0] = notes.get<[string, number]>(key) ?? [];
    const count = first === idOf(steps.join('/')) ? 0 : before + 1;
    if (count === 0) notes.remember(key, [first, before]);
    else if (count <= ECHO.pages) notes.save(key, [first, count]);
    return count;
  };
  if (repeats(growth.exact) > 0) return true;
  const echoes = repeats(`echo/${growth.withoutEcho}`);
  return (echoes >= ECHO.pages && steps.length >= ECHO.steps) || (echoes > 1 && steps.length >= ECHO.stepsAlone);
}
