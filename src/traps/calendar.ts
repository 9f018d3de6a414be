// Calendars whose next and previous pages never end. A page is empty if it shows what another page of its calendar
// did, but for the date. A calendar is given up in one direction after a long run of empty pages.
import { idOf } from '../url/fingerprint.js';
import { targetOf } from '../url/parts.js';
import { type Content, wordsIn } from './content.js';
import type { TrapNotes } from './notes.js';
import { DAY_MS, dateIn, type UrlDate } from './url-date.js';

/** A run is long at `pages`, or at `FEW_PAGES` that span `years`. Archives have longer gaps than plans do. */
const LONG_RUN = { past: { pages: 366, years: 10 }, future: { pages: 200, years: 5 } };
const FEW_PAGES = 30;
/** An event that recurs for ever makes pages of more than one look. */
const MOST_LOOKS = 3;
const LANGUAGES = ['en', 'de', 'fr', 'es', 'it', 'pt', 'nl', 'pl', 'ru', 'tr'];
const NAME_FORMS = [
  { month: 'long' },
  { month: 'short', weekday: 'short' },
  { month: 'long', day: 'numeric', weekday: 'long' },
] as const;
const UNSPACED_NAMES = /(?:星期|周|週)[一二三四五六日天]|.曜日?|.요일|[一二三四五六七八九十]+月/g;
const JOINED_DATE = /(?<!\d)[12]\d{3}[01]\d(?:[0-3]\d)?(?!\d)/g;

/** What a page shows: a hash of its words, and as bits the numbers up to 31 in it and those that its date explains. */
type Look = [words: string, numbers: number, explained: number];

/** A page with a date in its URL. */
export interface CalendarPage extends UrlDate {
  readonly look: Look;
  readonly links: readonly (UrlDate & { readonly url: string })[];
}

/** The days of the first and last pages that had something new, and the empty pages before and after them. */
type Series = { first: number; last: number; before: number; after: number; looks: Look[] };

export function calendarPageOf(url: string, urls: readonly string[], content: () => Content): CalendarPage | undefined {
  const date = dateIn(url);
  // A post's URL has a date too, but goes on with its title.
  if (date === undefined || /\*[^?*]{12,}$/.test(date.series.split('?', 1)[0]!)) return undefined;
  const links = urls.flatMap((link) => {
    const its = dateIn(link);
    return its === undefined ? [] : { ...its, url: link };
  });
  return links.length === 0 ? undefined : { ...date, links, look: lookOf(url, date.day, content()) };
}

function lookOf(url: string, day: number, { text, files, details }: Content): Look {
  const date = new Date(day * DAY_MS);
  const years = [date.getUTCFullYear(), new Date().getUTCFullYear()];
  const inUrl = new Set(targetOf(url).match(/\d+/g)?.map(Number));
  const words: string[] = [];
  const small = new Set<number>();
  const isOfDate = (word: string): boolean =>
    dateNames().has(word) || inUrl.has(Number(word)) || years.some((year) => Math.abs(year - Number(word)) <= 20);
  for (const word of wordsIn(text.replaceAll(UNSPACED_NAMES, ' '))) {
    if (Number(word) <= 53) small.add(Number(word));
    else if (!isOfDate(word)) words.push(word);
  }
  // A grid repeats its markup for each day, so only the different links and values count.
  const { links, values } = details();
  const data = wordsIn(values.replaceAll(UNSPACED_NAMES, ' ').replaceAll(JOINED_DATE, ''));
  const markup = new Set([
    ...links.map((link) => dateIn(`http://site/${link}`)?.series ?? link.split('#', 1)[0]!),
    ...data.filter((word) => !(Number(word) <= 53 || isOfDate(word))),
  ]);
  // A month's grid has every day, and often the numbers of its weeks.
  const isGrid = [...small].filter((number) => number >= 1 && number <= 28).length === 28;
  const weeks = isGrid ? [] : [...small].filter((number) => number > 31 && !inUrl.has(number));
  const nearDays = Array.from({ length: 15 }, (_, index) => new Date((day + index - 7) * DAY_MS).getUTCDate());
  const nearMonths = [11, 0, 1].map((step) => ((date.getUTCMonth() + step) % 12) + 1);
  const explained = isGrid ? -1 : bitsOf([...nearDays, ...nearMonths, ...inUrl]);
  return [idOf([...words, ...weeks, files, ...[...markup].toSorted()].join(' ')), bitsOf(small), explained];
}

function bitsOf(numbers: Iterable<number>): number {
  return [...numbers].reduce((bits, number) => (number <= 31 ? bits | (1 << number) : bits), 0);
}

let names: Set<string> | undefined;

/** Months, weekdays and the endings of ordinals. */
function dateNames(): Set<string> {
  return (names ??= new Set([...LANGUAGES.flatMap(namesIn), 'sept', 'st', 'nd', 'rd', 'th']));
}

/** The first days of the months of one year fall on every day of the week. */
function namesIn(language: string): string[] {
  const firsts = Array.from({ length: 12 }, (_, month) => new Date(2001, month, 1));
  return NAME_FORMS.map((form) => new Intl.DateTimeFormat(language, form)).flatMap((format) =>
    firsts.flatMap((date) => wordsIn(format.format(date).toLowerCase())),
  );
}

/** Takes note of a page, and if it is empty gives its links that lead further into a long run of empty pages. */
export function linksPastTheEnd({ series: name, day, look, links }: CalendarPage, notes: TrapNotes): string[] {
  const keyOf = (series: string): string => `calendar/${idOf(series)}`;
  const series = notes.get<Series>(keyOf(name)) ?? { first: day, last: day, before: 0, after: 0, looks: [] };
  if (!series.looks.some((other) => isAlike(look, other))) {
    const looks = [look, ...series.looks].slice(0, MOST_LOOKS);
    const earlier = day < series.first && { first: day, before: 0 };
    const later = day > series.last && { last: day, after: 0 };
    notes.remember(keyOf(name), { ...series, ...earlier, ...later, looks });
    return [];
  }
  const [before, after] = [series.before + Number(day < series.first), series.after + Number(day > series.last)];
  notes.save(keyOf(name), { ...series, before, after });
  return links.filter((link) => isPastTheEnd(link.day, notes.get<Series>(keyOf(link.series)))).map(({ url }) => url);
}

function isAlike([words, numbers, explained]: Look, other: Look): boolean {
  return words === other[0] && ((numbers ^ other[1]) & ~(explained | other[2])) === 0;
}

function isPastTheEnd(day: number, series: Series | undefined): boolean {
  if (series === undefined || (day >= series.first && day <= series.last)) return false;
  const [run, days] = day > series.last ? [series.after, day - series.last] : [series.before, series.first - day];
  const { pages, years } = day > series.last && day * DAY_MS > Date.now() ? LONG_RUN.future : LONG_RUN.past;
  return run >= pages || (run >= FEW_PAGES && days > years * 366);
}
