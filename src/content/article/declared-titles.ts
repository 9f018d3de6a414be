import { type Declared, keyOf, plain } from './declared.js';

/** A title without the site's name. Its keys, with that name and without, are only letters and digits. */
interface Candidate {
  readonly bare: string;
  readonly key: string;
  readonly bareKey: string;
}

export const MAX_LENGTH = 500;
/** A hyphen or an underscore with no space around it parts a title only beside Chinese. */
const SEPARATOR =
  /(\s+(?:[-–—·•»«/>~]|::|--)\s+|\s*[|｜]\s*|(?<=\p{sc=Han}|[？！）】》”])\s?(?:[-_]+|—)|[-_]+(?=\p{sc=Han}))/u;

/** The titles that a page's metadata gives, the most trusted first. */
export class DeclaredTitles {
  readonly #siteKeys: readonly string[];
  readonly #candidates: readonly Candidate[];
  readonly #written: string;
  readonly #shortest: number;

  constructor(declared: Declared) {
    const { meta, works } = declared;
    const names = (this.#siteKeys = declared.siteKeys);
    const stated = [meta('articletitle'), meta('og:title'), works[0]?.headline, declared.title, meta('twitter:title')];
    // A template that was given no title leaves only the site's name.
    const titles = [...new Set(stated.map((title) => plain(title)?.slice(0, MAX_LENGTH) ?? ''))].filter((title) =>
      /^[^-_|]/.test(title),
    );
    this.#candidates = titles
      .map((title) => {
        const [bare, key] = [withoutSite(title, (part) => names.includes(keyOf(part))), keyOf(title)];
        return { bare, key, bareKey: bare === title ? key : keyOf(bare) };
      })
      .toSorted((a, b) => Number(names.includes(a.bareKey)) - Number(names.includes(b.bareKey)));
    this.#written = titles.join(' ').toLowerCase();
    this.#shortest = Math.min(...this.#candidates.map(({ bareKey }) => bareKey.length));
  }

  get first(): string | undefined {
    return this.#candidates[0]?.bare;
  }

  has(text: string): boolean {
    const key = keyOf(text);
    return this.#candidates.some(({ bareKey }) => bareKey === key);
  }

  /** A quick test that spares most texts the exact one: it is long enough, and a title has its start or its end. */
  mayBe(text: string): boolean {
    if (text.length < this.#shortest * 0.6 || text.length > this.#written.length * 2) return false;
    return (
      this.#written.includes(text.slice(0, 5).toLowerCase()) || this.#written.includes(text.slice(-5).toLowerCase())
    );
  }

  /** How much of a title a text is; `undefined` for the site's name. */
  agreement(text: string): number | undefined {
    const key = keyOf(text);
    if (this.#siteKeys.includes(key)) return undefined;
    let most = 0;
    for (const { key: whole, bareKey: own } of key === '' ? [] : this.#candidates) {
      if (key.includes(own)) most = Math.max(most, own.length / key.length);
      else most = Math.max(most, own.includes(key) ? key.length / own.length : whole.startsWith(key) ? 0.5 : 0);
    }
    return most;
  }

  shareWordsWith(text: string): boolean {
    const words = text.toLowerCase().match(/\p{sc=Han}{2}|\p{L}{4,}/gu) ?? [];
    const shared = words.filter((word) => this.#candidates.some(({ key }) => key.includes(word)));
    return shared.length * 3 >= Math.max(words.length, 1);
  }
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
