import { remembered } from '../locale.js';
import { DAY_MS } from './time-zone.js';

/** How a locale writes days in digits. */
export interface Conventions {
  /** The order of year, month and day, such as `dmy`. */
  readonly order: string;
  /** Whether a year may have two digits. */
  readonly hasShortYears: boolean;
  /** The locale's calendar if it is not the Gregorian, and whether the text is known to use it. */
  readonly calendar: { readonly name: string; readonly isCertain: boolean } | undefined;
}

export interface DayContext extends Partial<Conventions> {
  /** The wall time of today's midnight. */
  readonly today: () => number;
  readonly dayFirst: boolean | undefined;
}

export const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];
export const WEEKDAYS = ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'];

/** The wall time of a Gregorian day's midnight, or NaN if there is no such day. */
export function midnight(year: number, month: number, day: number): number {
  const date = new Date(Date.UTC(year, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() : Number.NaN;
}

export function daysSinceMonday(day: number): number {
  return (new Date(day).getUTCDay() + 6) % 7;
}

/**
 * A day whose year is left out. Pages do that for what is recent, so it is the latest such day, unless a weekday says
 * otherwise. The day of grace is for a site in a zone that is further east.
 */
export function recentDay(month: number, day: number, today: number, weekday?: number): number {
  const thisYear = new Date(today).getUTCFullYear();
  const fits = (candidate: number): boolean =>
    weekday === undefined ? candidate <= today + DAY_MS : daysSinceMonday(candidate) === weekday;
  return [1, 0, -1].map((years) => midnight(thisYear + years, month, day)).find(fits) ?? Number.NaN;
}

/** A day with its year as written: in two digits or four, in the Gregorian calendar or the locale's. */
export function dayIn(written: string, month: number, day: number, { today, calendar }: DayContext): number {
  const isShort = written.length === 2;
  const year = Number(written);
  if (calendar === undefined && !isShort) return midnight(year, month, day);
  const thisYear = new Date(today()).getUTCFullYear();
  if (calendar === undefined) return midnight(fullYear(year, thisYear, 60), month, day);
  const ownYear = dateIn(calendar.name, today()).year;
  // A site may write a Gregorian year in two digits too. The shorter reach keeps the two apart.
  if (isShort) return search(calendar.name, fullYear(year, ownYear, 35), month, day);
  const isOwn = calendar.isCertain || Math.abs(year - ownYear) < Math.abs(year - thisYear);
  return isOwn ? search(calendar.name, year, month, day) : midnight(year, month, day);
}

/** The year with these last digits, from `yearsBack` before the present to 20 after it. Any other would be a guess. */
function fullYear(digits: number, thisYear: number, yearsBack: number): number {
  const year = thisYear + 20 - ((thisYear + 20 - digits) % 100);
  return year >= thisYear - yearsBack ? year : Number.NaN;
}

const formatOf = remembered((calendar) => new Intl.DateTimeFormat('en', { calendar, timeZone: 'UTC' }));

/** A day as another calendar counts it. */
export function dateIn(calendar: string, instant: number): { year: number; month: number; day: number } {
  const parts = formatOf(calendar).formatToParts(instant);
  const part = (type: string): number => Number(parts.find((each) => each.type === type)?.value);
  return { year: part('year'), month: part('month'), day: part('day') };
}

/** `Intl` converts only from the Gregorian calendar, so the way back is a binary search. */
function search(calendar: string, year: number, month: number, day: number): number {
  for (let [low, high] = [Date.UTC(1600, 0) / DAY_MS, Date.UTC(2400, 0) / DAY_MS]; low <= high && year > 0;) {
    const middle = Math.floor((low + high) / 2);
    const date = dateIn(calendar, middle * DAY_MS);
    const order = [date.year - year, date.month - month, date.day - day].find((difference) => difference !== 0);
    if (order === undefined) return middle * DAY_MS;
    if (order < 0) low = middle + 1;
    else high = middle - 1;
  }
  return Number.NaN;
}
