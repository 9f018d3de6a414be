// Calendars whose next and previous pages never end. A page is empty if it shows what another page of its calendar
// did, but for the date. A calendar is given up in one direction after a long run of empty pages.
import { idOf } from '../url/fingerprint.js';
import { type CalendarPage, type DatedLink, isAlike, type Look } from './calendar-page.js';
import type { TrapNotes } from './notes.js';
import { DAY_MS } from './url-date.js';

/** A run is long at `pages`, or at `FEW_PAGES` that span `years`. Archives have longer gaps than plans do. */
const LONG_RUN = { past: { pages: 366, years: 10 }, future: { pages: 200, years: 5 } };
const FEW_PAGES = 30;
/** An event that recurs for ever makes pages of more than one look. */
const MOST_LOOKS = 3;
/** A month stands for its first day, and the first month and the first day that are read may be a month apart. */
const SLACK_DAYS = 62;
/** A page with this many links to another series is an index of it, as a month is of its days. */
const INDEX_LINKS = 7;

/** The days of the first and last pages that had something new, and the empty pages before and after them. */
type Series = {
  first: number;
  last: number;
  before: number;
  after: number;
  looks: Look[];
  /** Whether its pages look empty even where those that they link to are not, as a bare grid of days does. */
  hidesEntries?: boolean;
};

const hasEntries = ({ looks }: Series): boolean => looks.length > 1;
const keyOf = (series: string): string => `calendar/${idOf(series)}`;

/** Takes note of a page, and if it is empty gives its links that lead further into a long run of empty pages. */
export function linksPastTheEnd({ series: name, day, look, links }: CalendarPage, notes: TrapNotes): string[] {
  const known = notes.get<Series>(keyOf(name)) ?? { first: day, last: day, before: 0, after: 0, looks: [] };
  if (!known.looks.some((other) => isAlike(look, other))) {
    notes.remember(keyOf(name), { ...widened(known, day, day), looks: [look, ...known.looks].slice(0, MOST_LOOKS) });
    return [];
  }
  const groups = [...bySeries(links)];
  const others = groups.flatMap(([other]) => (other === name ? [] : (notes.get<Series>(keyOf(other)) ?? [])));
  const withEntries = others.filter(hasEntries);
  const own = withEntries.reduce(withEntriesOf, known);
  const mayHideEntries = own.hidesEntries || (withEntries.length > 0 && !hasEntries(own));
  const [before, after] = [own.before + Number(day < own.first), own.after + Number(day > own.last)];
  const series = { ...own, before, after };
  notes.save(keyOf(name), series);
  return groups.flatMap(([other, group]) => {
    const its = notes.get<Series>(keyOf(other));
    const past = group.filter((link) => isPastTheEnd(link.day, its)).map(({ url }) => url);
    if (other === name || isPastTheEnd(day, series)) return past;
    if (mayHideEntries) return [];
    // One day of each empty month is still read, in case the entries start again.
    return past.length < INDEX_LINKS ? past : past.toSpliced(Math.abs(day) % past.length, 1);
  });
}

function bySeries(links: readonly DatedLink[]): Map<string, DatedLink[]> {
  const groups = new Map<string, DatedLink[]>();
  for (const link of links) (groups.get(link.series) ?? groups.set(link.series, []).get(link.series)!).push(link);
  return groups;
}

function widened(series: Series, first: number, last: number): Series {
  return {
    ...series,
    ...(first < series.first && { first, before: 0 }),
    ...(last > series.last && { last, after: 0 }),
  };
}

/** A month is not empty if its days have entries. */
function withEntriesOf(series: Series, { first, last }: Series): Series {
  const isWider = first < series.first - SLACK_DAYS || last > series.last + SLACK_DAYS;
  return isWider ? { ...widened(series, first, last), hidesEntries: true } : series;
}

function isPastTheEnd(day: number, series: Series | undefined): boolean {
  if (series === undefined || (day >= series.first && day <= series.last)) return false;
  const [run, days] = day > series.last ? [series.after, day - series.last] : [series.before, series.first - day];
  const { pages, years } = day > series.last && day * DAY_MS > Date.now() ? LONG_RUN.future : LONG_RUN.past;
  return run >= pages || (run >= FEW_PAGES && days > years * 366);
}
