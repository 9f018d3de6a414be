// What a page of a calendar shows, but for its date.
import type { Document } from '../document/document.js';
import { idOf } from '../url/fingerprint.js';
import { targetOf, withoutFragment } from '../url/parts.js';
import { type Content, wordsIn } from './content.js';
import { dateNames, headingDayIn } from './shown-date.js';
import { DAY_MS, dateIn, type UrlDate } from './url-date.js';

const UNSPACED_NAMES = /(?:星期|周|週)[一二三四五六日天]|.曜日?|.요일|[一二三四五六七八九十]+月/g;
const JOINED_DATE = /(?<!\d)[12]\d{3}[01]\d(?:[0-3]\d)?(?!\d)/g;
const COUNTER = /([?&][^?&=]+=)-?\d{1,5}(?=&|$)/g;
const ADDRESS = /(?<!\S)(?:https?:\/|\.{0,2}|[a-z][\w.-]*)[/?]\S+/g;

/** What a page shows: a hash of its words, and as bits the numbers up to 31 in it and those that its date explains. */
export type Look = [words: string, numbers: number, explained: number];

export type DatedLink = UrlDate & { readonly url: string };

interface Place extends UrlDate {
  readonly links: readonly DatedLink[];
  /** The parameter that counts the pages, as in `?offset=`, if their URLs have no date. */
  readonly counter?: string;
}

/** A page that stands for a date. */
export interface CalendarPage extends Place {
  readonly look: Look;
}

export function calendarPageOf(
  document: Document,
  urls: readonly string[],
  content: () => Content,
): CalendarPage | undefined {
  const { url } = document;
  const date = dateIn(url);
  const place = date === undefined ? placeByCounter(document, urls) : placeByDate(date, urls);
  return place && { ...place, look: lookOf(url, place, content()) };
}

function placeByDate(date: UrlDate, urls: readonly string[]): Place | undefined {
  // A post's URL has a date too, but goes on with its title or its id.
  if (/\*[^?*]{12,}$/.test(date.series.split('?', 1)[0]!)) return undefined;
  const links = datedAmong(urls);
  return links.length === 0 && /\*.*\d/.test(date.series) ? undefined : { ...date, links };
}

/** Which way a counter runs is unknown, so the pages next to this one get its own date. */
function placeByCounter(document: Document, urls: readonly string[]): Place | undefined {
  const { url } = document;
  if (!url.includes('=')) return undefined;
  for (const { 0: pair, 1: counter = '', index } of url.matchAll(COUNTER)) {
    const [before, after] = [url.slice(0, index) + counter, url.slice(index + pair.length)];
    const isNear = (link: string): boolean =>
      link.startsWith(before) &&
      link.endsWith(after) &&
      /^-?\d+$/.test(link.slice(before.length, link.length - after.length));
    const near = urls.filter((link) => link !== url && isNear(link));
    if (near.length === 0) continue;
    const [series, day] = [`${before}*${after}`, headingDayIn(document)];
    if (day === undefined) return undefined;
    return { series, day, counter, links: [...near.map((link) => ({ series, day, url: link })), ...datedAmong(urls)] };
  }
  return undefined;
}

function datedAmong(urls: readonly string[]): DatedLink[] {
  return urls.flatMap((url) => {
    const date = dateIn(url);
    return date === undefined ? [] : { ...date, url };
  });
}

/** Takes the addresses of the calendar's own pages out of a text, as where a link shows its URL. */
function addressRemover(url: string, { links }: Place): (text: string) => string {
  const own = new Set([url, ...links.map((link) => link.url)].map((address) => address.toLowerCase()));
  const isOwn = (address: string): boolean => own.has(URL.parse(address, url)?.href.toLowerCase() ?? '');
  return (text) => text.replaceAll(ADDRESS, (address) => (/\d/.test(address) && isOwn(address) ? '' : address));
}

function lookOf(url: string, place: Place, { text, files, details }: Content): Look {
  const { day, counter } = place;
  const withoutAddresses = addressRemover(url, place);
  const withoutCounter = (link: string): string =>
    link.replaceAll(COUNTER, (pair, name: string) => (name.slice(1) === counter?.slice(1) ? name : pair));
  const date = new Date(day * DAY_MS);
  const years = [date.getUTCFullYear(), new Date().getUTCFullYear()];
  const inUrl = new Set(targetOf(url).match(/\d+/g)?.map(Number));
  const words: string[] = [];
  const small = new Set<number>();
  const isOfDate = (word: string): boolean =>
    dateNames().has(word) || inUrl.has(Number(word)) || years.some((year) => Math.abs(year - Number(word)) <= 20);
  for (const word of wordsIn(withoutAddresses(text).replaceAll(UNSPACED_NAMES, ' '))) {
    if (Number(word) <= 53) small.add(Number(word));
    else if (!isOfDate(word)) words.push(word);
  }
  // A grid repeats its markup for each day, so only the different links and values count.
  const { links, values } = details();
  const data = wordsIn(withoutAddresses(values).replaceAll(UNSPACED_NAMES, ' ').replaceAll(JOINED_DATE, ''));
  const markup = new Set([
    ...links.map((link) => dateIn(`http://site/${link}`)?.series ?? withoutCounter(withoutFragment(link))),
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

export function isAlike([words, numbers, explained]: Look, other: Look): boolean {
  return words === other[0] && ((numbers ^ other[1]) & ~(explained | other[2])) === 0;
}
