// Lists whose "next" link goes on after the last entry, to pages that are empty or repeat the last one.
import { idOf } from '../url/fingerprint.js';
import { type Content, wordsIn } from './content.js';
import type { TrapNotes } from './notes.js';

const PAGE_NUMBER =
  /(?<=[/?&;_-](?:page|paged|p|pg|pn|page_?(?:no|num|index)|offset|start|skip)[=/_-]?)\d{1,9}(?![\w%-])/i;
/** A pager shows the numbers of this many pages around its own. */
const NEIGHBOURS = 10;
/** Pages that differ only in their number may be all that a list has, unless earlier ones differed in more. */
const LONG_RUN = { afterEntries: 100, unchanged: 200 };
const FEWEST_CHANGES = 3;

/** A page of a list that links to later pages. */
export interface PagerPage {
  /** Hashes of its URL without the number, of its content, and of that without the pager's numbers. */
  readonly series: string;
  readonly exact: string;
  readonly withoutNumber: string;
  readonly links: readonly string[];
}

/** The last page's hashes, how many pages in a row have had each, and how often the content has changed. */
type Series = { exact: string; withoutNumber: string; exactRun: number; run: number; changes: number };

export function pagerPageOf(url: string, urls: readonly string[], content: () => Content): PagerPage | undefined {
  const found = PAGE_NUMBER.exec(url);
  if (found === null) return undefined;
  const own = Number(found[0]);
  const [before, after] = [url.slice(0, found.index), url.slice(found.index + found[0].length)];
  const links = urls.filter(
    (link) =>
      link.startsWith(before) &&
      link.endsWith(after) &&
      Number(link.slice(before.length, link.length - after.length)) > own,
  );
  if (links.length === 0) return undefined;
  const { text, files } = content();
  const words = wordsIn(text).filter((word) => !(Math.abs(Number(word) - own) <= NEIGHBOURS));
  return {
    series: idOf(`${before}*${after}`),
    exact: idOf(text + files),
    withoutNumber: idOf(words.join(' ') + files),
    links,
  };
}

/** Takes note of a page, and says whether it ends a long run of pages with nothing new. */
export function isPastLastPage({ series, exact, withoutNumber }: PagerPage, notes: TrapNotes): boolean {
  const key = `pager/${series}`;
  const last = notes.get<Series>(key);
  const run = last?.withoutNumber === withoutNumber ? last.run + 1 : 0;
  const exactRun = last?.exact === exact ? last.exactRun + 1 : 0;
  const changes = (last?.changes ?? -1) + Number(run === 0 && exactRun === 0);
  const next = { exact, withoutNumber, exactRun, run, changes };
  if (run + exactRun > 0) notes.save(key, next);
  else notes.remember(key, next);
  return (
    exactRun >= LONG_RUN.unchanged || (Math.max(run, exactRun) >= LONG_RUN.afterEntries && changes >= FEWEST_CHANGES)
  );
}
