// Lists whose "next" link goes on after the last entry, to pages that are empty or repeat the last one.
import { unescape } from 'node:querystring';
import { idOf } from '../url/fingerprint.js';
import { type Content, withoutTokens, wordsIn } from './content.js';
import type { TrapNotes } from './notes.js';

const NAME = String.raw`(?:cur(?:rent)?_?)?page(?:d|_?(?:no|num(?:ber)?|index|idx))?|p|pg|pn|seite|pagina|offset|(?:limit)?start|skip|from`;
const PAGE_NUMBER = new RegExp(
  String.raw`(?<=[/?&;_[-](?:${NAME})(?:\]|%5d)?[=/_-]?)(?:(?<==)-)?\d{1,9}(?![\w%-])`,
  'i',
);
/** As in "Showing 41 to 60". */
const PAGE_SIZES = [5, 10, 12, 15, 16, 20, 24, 25, 30, 40, 48, 50, 60, 100];
const SAYS_EMPTY =
  /\bno (?:more |matching |further )?(?:result|post|item|product|entr|record|article|match)|nothing (?:was )?(?:found|here|to show)|暂无|没有(?:找到|更多|相关|数据|内容)|keine (?:ergebnis|treffer|eintr)|aucun (?:résultat|article)|(?:sin|no hay) resultados|ничего не найдено|見つかりません/;
/** How many pages in a row with nothing new end a list. The less else shows that it is over, the more it takes. */
const LONG_RUN = { afterEntries: 100, unchanged: 200, numbered: 10_000 };
/** A page with more numbers is compared by their hash. */
const MOST_NUMBERS = 100;
/** A list has had entries if its pages changed this often, or if one had this many more words than the present. */
const ENTRIES = { changes: 3, words: 5 };

/** A page of a list that links to later pages. */
export interface PagerPage {
  /** Hashes of its URL without the number, of all its content, and of that without numbers. */
  readonly series: string;
  readonly exact: string;
  readonly withoutNumbers: string;
  /** The numbers that it shows, and those of them that its place in the list does not explain. */
  readonly numbers: string[];
  readonly unexplained: readonly string[];
  readonly words: number;
  readonly saysEmpty: boolean;
  /** A number in a path may as well be the id of a page that is worth having for its address alone. */
  readonly isInQuery: boolean;
  readonly links: readonly string[];
}

/** The last page, how many in a row have been the same or had nothing new, and what earlier pages had. */
type Series = Pick<PagerPage, 'exact' | 'withoutNumbers' | 'numbers'> &
  Record<'exactRun' | 'run' | 'changes' | 'mostWords', number>;

export function pagerPageOf(url: string, urls: readonly string[], content: () => Content): PagerPage | undefined {
  const bare = withoutTokens(url);
  const found = PAGE_NUMBER.exec(bare);
  if (found === null) return undefined;
  const own = Number(found[0]);
  const [before, after] = [bare.slice(0, found.index), bare.slice(found.index + found[0].length)];
  const numberIn = (link: string): number =>
    link.startsWith(before) && link.endsWith(after)
      ? Number(link.slice(before.length, link.length - after.length))
      : NaN;
  const linked = urls.map((link) => numberIn(bare === url ? link : withoutTokens(link)));
  // A "previous" link may go on below zero.
  const distances = linked.map((number) => (own < 0 ? own - number : number - own));
  const links = urls.filter((_, index) => distances[index]! > 0);
  if (links.length === 0) return undefined;

  const step = Math.min(...distances.filter((distance) => distance > 0));
  const explained = pagerNumbers(Math.abs(own), step, linked);
  const { text, files, details } = content();
  const { links: hrefs, values, shown } = details();
  // Entries may differ in nothing but their links. The pager's own, and those that repeat the address, say nothing.
  const targets = hrefs.filter((href) => !isOfPager(href, explained)).join(' ') + files;
  const words = wordsIn(`${text} ${values}`);
  const numbers = [...new Set(words.filter(isNumber))];
  const unexplained = numbers.filter((number) => !explained.has(Number(number)));
  const digest = numbers.length > MOST_NUMBERS ? [idOf(unexplained.join())] : undefined;
  return {
    series: idOf(`${before}${own < 0 ? '-' : ''}*${after}`),
    exact: idOf(text + values + targets),
    withoutNumbers: idOf(words.filter((word) => !isNumber(word)).join(' ') + targets),
    numbers: digest ?? numbers,
    unexplained: digest ?? unexplained,
    words: words.length,
    saysEmpty: SAYS_EMPTY.test(shown),
    isInQuery: before.includes('?') && step <= Math.max(...PAGE_SIZES),
    links,
  };
}

const isNumber = (word: string): boolean => word[0]! <= '9';

/** What a pager may show: the pages that it links to, and the first and last entries of its own. */
function pagerNumbers(own: number, step: number, linked: readonly number[]): Set<number> {
  const places = [own, ...linked.filter(Number.isFinite).map(Math.abs)];
  const pages = places.flatMap((place) => [place, Math.floor(place / step), Math.floor(place / step) + 1]);
  const edges =
    step > 1 ? [own, own + step] : PAGE_SIZES.flatMap((size) => [own - 1, own, own + 1].map((page) => page * size));
  return new Set([...pages, ...edges, ...edges.map((edge) => edge + 1), own + step - 1, own - 1]);
}

function isOfPager(href: string, numbers: ReadonlySet<number>): boolean {
  const found = PAGE_NUMBER.exec(unescape(href)) ?? /(?<=^(?:\.\.\/)?)\d+(?=\/?$)/.exec(href);
  return found !== null && numbers.has(Math.abs(Number(found[0])));
}

/** Takes note of a page, and says whether it ends a long run of pages with nothing new. */
export function isPastLastPage(page: PagerPage, notes: TrapNotes): boolean {
  const { exact, withoutNumbers, numbers, words } = page;
  const key = `pager/${page.series}`;
  const last = notes.get<Series>(key);
  const isAlike = last?.withoutNumbers === withoutNumbers;
  const run = isAlike && page.unexplained.every((number) => last.numbers.includes(number)) ? last.run + 1 : 0;
  const exactRun = last?.exact === exact ? last.exactRun + 1 : 0;
  const changes = (last?.changes ?? -1) + Number(!isAlike);
  const mostWords = Math.max(words, last?.mostWords ?? 0);
  const next = { exact, withoutNumbers, numbers, exactRun, run, changes, mostWords };
  if (run + exactRun > 0) notes.save(key, next);
  else notes.remember(key, next);
  const isOver = changes >= ENTRIES.changes || mostWords - words >= ENTRIES.words || page.saysEmpty;
  if (isOver && Math.max(run, exactRun) >= LONG_RUN.afterEntries) return true;
  return exactRun >= LONG_RUN.unchanged || (page.isInQuery && run >= LONG_RUN.numbered);
}
