import { collapseSpace } from '../../document/readable-text.js';
import { typeOf } from '../../document/tree/names.js';
import { type Block, isHeading } from '../text/blocks.js';
import type { Outline } from '../text/outline.js';
import { type Declared, plain, siteNameOf } from './declared.js';

/** A page's title, and the index of the block that shows it; -1 if none does. */
export interface Title {
  readonly text: string | undefined;
  readonly index: number;
}

const H1 = typeOf('h1');
const MAX_LENGTH = 500;
/** A hyphen or an underscore with no space around it parts a title only beside Chinese. */
const SEPARATOR =
  /(\s+(?:[-–—·•»«/>~]|::|--)\s+|\s*[|｜]\s*|(?<=\p{sc=Han}|[？！）】》”])\s?(?:[-_]+|—)|[-_]+(?=\p{sc=Han}))/u;

/**
 * The text that both the page and its metadata give as the title. The site's name is what only `<title>` adds.
 * Where the two disagree, the page's own heading counts.
 */
export function titleOf({ document, blocks }: Outline, declared: Declared): Title {
  const { meta, works } = declared;
  const names = [keyOf(siteNameOf(declared) ?? ''), ...hostKeysOf(document.url)];
  const isSite = (text: string): boolean => names.includes(keyOf(text));
  const titles = [meta.articletitle, meta['og:title'], works[0]?.headline, declared.title, meta['twitter:title']]
    .flatMap((title) => plain(title)?.slice(0, MAX_LENGTH) ?? [])
    .filter((title, at, all) => all.indexOf(title) === at)
    // A template that was given no title leaves only the site's name.
    .filter((title) => !/^[-_|]/.test(title))
    .map((title) => {
      const bare = withoutSite(title, isSite);
      return { title, bare, key: keyOf(title), bareKey: keyOf(bare) };
    })
    .toSorted((a, b) => Number(names.includes(a.bareKey)) - Number(names.includes(b.bareKey)));
  const written = titles.map(({ title }) => title.toLowerCase()).join(' ');
  const letters = titles.map(({ key }) => key).join(' ');

  /** A quick test that spares most blocks the exact one: the title has the block's start or its end. */
  function mayBeTitle(text: string): boolean {
    return written.includes(text.slice(0, 5).toLowerCase()) || written.includes(text.slice(-5).toLowerCase());
  }

  /** How much of a declared title a block's text is. */
  function agreement(text: string): number {
    const key = keyOf(text);
    if (key === '' || isSite(text)) return 0;
    const shares = titles.map(({ key: whole, bareKey: own }) => {
      if (key.includes(own)) return own.length / key.length;
      return own.includes(key) ? key.length / own.length : whole.startsWith(key) ? 0.5 : 0;
    });
    return Math.max(0, ...shares);
  }

  function scoreOf({ element, text, runs }: Block): number {
    const type = document.type(element);
    if (text === '' || text.length > MAX_LENGTH) return 0;
    if (type !== H1 && !mayBeTitle(text)) return 0;
    const share = agreement(text);
    const link = runs.find((run) => run.link > 0)?.link;
    const isLogo = link !== undefined && /^(?:(?:https?:)?\/\/[^/]+)?\/?$/.test(document.attribute(link, 'href')!);
    if (type === H1) return isLogo || isSite(text) ? 0 : 0.5 + share + (isInMain(element) ? 0.2 : 0);
    return share < 0.6 || isLogo ? 0 : share - (isHeading(type) ? 0 : 0.2) - (link === undefined ? 0 : 0.15);
  }

  function isInMain(node: number): boolean {
    for (let outer = node, steps = 0; outer > 0 && steps < 20; outer = document.parent(outer), steps++) {
      if (/^(?:article|main)$/.test(document.name(outer))) return true;
    }
    return false;
  }

  let [index, best] = [-1, 0];
  for (const [at, block] of blocks.entries()) {
    const score = scoreOf(block);
    if (score > best) [index, best] = [at, score];
  }
  // A heading may hold a section's name or a count of comments too, each in an element of its own.
  const part = blocks[index]?.runs.find(({ text }) =>
    titles.some(({ bareKey }) => text.length * 2 > blocks[index]!.text.length && bareKey === keyOf(text)),
  );
  const shown = blocks[index] && collapseSpace((part ?? blocks[index]!).text);
  // An <h1> that shares nothing with the declared title may be a logo, or the name of a section.
  const isDoubtful = shown === undefined || (best <= 0.5 && titles.length > 0 && !sharesWords(shown, letters));
  return isDoubtful ? { text: titles[0]?.bare, index: -1 } : { text: shown, index };
}

function keyOf(text: string): string {
  return text.toLowerCase().replaceAll(/[^\p{L}\p{N}]+/gu, '');
}

function sharesWords(text: string, letters: string): boolean {
  const words = text.toLowerCase().match(/\p{sc=Han}{2}|\p{L}{4,}/gu) ?? [];
  return words.filter((word) => letters.includes(word)).length * 3 >= Math.max(words.length, 1);
}

function hostKeysOf(url: string): string[] {
  const labels = (URL.parse(url)?.hostname ?? '').replace(/^www\./, '').split('.');
  return [labels.join(''), labels.slice(0, -1).join(''), labels.at(-2) ?? ''].map(keyOf);
}

/** Takes off the ends that name the site and its sections. One that nothing vouches for must be the shorter. */
function withoutSite(title: string, isSite: (text: string) => boolean): string {
  const parts = title.replace(/^([^:：]+)[:：]\s*/, (lead, name) => (isSite(name) ? '' : lead)).split(SEPARATOR);
  const count = parts.length;
  if (parts.length > 1 && isSite(parts[0]!)) parts.splice(0, 2);
  if (parts.length > 1 && isSite(parts.at(-1)!)) parts.splice(-2);
  // Once the site's name is found, a dash is part of the title.
  const divides = (separator: string): boolean => parts.length === count || !/^\s+[-–—]\s+$/.test(separator);
  while (parts.length > 1 && divides(parts.at(-2)!)) {
    const [first, last] = [parts[0]!.length, parts.at(-1)!.length];
    if (last <= Math.max(first, 12) || (last < first * 2 && /[|｜_]/.test(parts.at(-2)!))) parts.splice(-2);
    else if (last >= first * 2 && !/[-–—]/.test(parts[1]!)) parts.splice(0, 2);
    else break;
  }
  return parts.join('').trim() || title;
}
