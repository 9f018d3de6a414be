import { usageError } from '../model/errors.js';
import { type Checks, checkOptions, is } from '../model/options.js';
import { findDay } from './calendar-day.js';
import { MAX_VALUE_LENGTH, plainCharacters } from './characters.js';
import { NUMERALS, readNumeral } from './chinese-numerals.js';
import { findTimeAgo } from './time-ago.js';
import { findTime, type TimeOfDay, zoneOf } from './time-of-day.js';
import { DAY_MS, firstInstantAt, instantsAt, localZone, type Zone, zoneNamed } from './time-zone.js';

/** The options of `parseDate()`. */
export interface DateOptions {
  /** What `3 hours ago` and `昨天` count from, such as `page.fetchedAt`. Default: the present. */
  now?: Date | number | undefined;
  /** The zone of a text that names none: `Asia/Shanghai`, `UTC`, `+08:00`. Default: this machine's. */
  timeZone?: string | undefined;
  /** Whether `01/02/2024` is 1 February. Without it, such a date is read only if one order is impossible. */
  dayFirst?: boolean | undefined;
}

const CHECKS: Checks<DateOptions> = {
  now: {
    wanted: 'a valid Date',
    accepts: (value) => (value instanceof Date || typeof value === 'number') && Math.abs(Number(value)) < 1e15,
  },
  timeZone: is.string,
  dayFirst: is.boolean,
};

const COUNTED = new RegExp(`[${NUMERALS}]+(?=[年月日号点时分秒天周个刻]|小时|钟)|(?<=[月点])[${NUMERALS}]+`, 'g');
/** The lunar calendar's dates look like Gregorian ones. */
const LUNAR_LABEL = /[农農阴陰旧舊][历曆][ :(]*$/;

/**
 * Reads the date in a text: ISO 8601, English or Chinese, absolute or relative, with or without a label around it.
 * It gives `undefined` for a date that is impossible or ambiguous.
 *
 * @example
 * parseDate('发布时间：昨天 12:30', { now: page.fetchedAt, timeZone: 'Asia/Shanghai' });
 */
export function parseDate(text: string | null | undefined, options: DateOptions = {}): Date | undefined {
  checkOptions('parseDate()', options, CHECKS);
  const { now = Date.now(), timeZone, dayFirst } = options;
  const zone = timeZone === undefined ? localZone : zoneNamed(timeZone);
  if (zone === undefined) {
    throw usageError(`parseDate(): "${timeZone}" is not a time zone. Write it like Asia/Shanghai or +08:00.`);
  }
  if (typeof text !== 'string') return undefined;
  const plain = plainCharacters(text);
  if (plain.length > MAX_VALUE_LENGTH) return undefined;
  const instant = instantIn(inDigits(plain), Number(now), zone, dayFirst);
  return Number.isNaN(instant) ? undefined : new Date(instant);
}

function instantIn(text: string, now: number, zone: Zone, dayFirst: boolean | undefined): number {
  const found = findDay(text, { today: midnightBefore(now, zone), dayFirst });
  if (found !== undefined)
    return LUNAR_LABEL.test(found.before) ? Number.NaN : instantOn(found.day, findTime(found), zone);
  const ago = findTimeAgo(text, now, zone);
  if (ago === undefined || Number.isNaN(ago.instant)) return Number.NaN;
  // In "3天前 12:30" the amount gives only the day.
  const time = findTime(ago);
  return time === undefined ? ago.instant : instantOn(midnightBefore(ago.instant, zone), time, zone);
}

function instantOn(day: number, time: TimeOfDay | undefined, usualZone: Zone): number {
  const wall = day + (time?.sinceMidnight ?? 0);
  if (Number.isNaN(wall)) return wall;
  if (time === undefined) return firstInstantAt(wall, usualZone);
  const zone = zoneOf(time.zone, usualZone, wall);
  const instants = zone === undefined ? [] : instantsAt(wall, zone);
  return instants.length === 1 ? instants[0]! : Number.NaN;
}

function midnightBefore(instant: number, zone: Zone): number {
  return Math.floor((instant + zone(instant)) / DAY_MS) * DAY_MS;
}

/** Rewrites words for numbers as digits, and the rarer layouts as common ones. */
function inDigits(text: string): string {
  return (
    text
      .replaceAll(/星期|礼拜/g, '周')
      // Brackets keep a weekday apart from the hour after it: 周一十点.
      .replaceAll(
        /周([一二三四五六日天])/g,
        (_, day: string) => `周(${'一二三四五六日'.indexOf(day.replace('天', '日'))})`,
      )
      .replaceAll(COUNTED, (numeral) => String(readNumeral(numeral) ?? numeral))
      .replace(/\b(?:12 )?noon\b/i, '12:00')
      .replace(/(?<=\d{8}T)(\d\d)(\d\d)(\d\d)?/, (_, hour, minute, second = '00') => `${hour}:${minute}:${second}`)
      // ISO 8601 lets an hour stand alone, and XML Schema lets a day have a zone.
      .replace(/(?<=-\d\dT\d\d)(?![\d:])/, ':00')
      .replace(/(?<=^\d{4}-\d\d-\d\d)(?=(?:Z|\+\d\d:\d\d)$)/, 'T00:00')
      // C's asctime and Apache's logs: Fri Jun 1 12:30:00 UTC 2001, 01/Jun/2001:12:30:00.
      .replace(/(?<=[A-Za-z]{3} \d\d?) (\d\d:\d\d:\d\d(?: [A-Z]{3,4}| [+-]\d{4})?) (\d{4})\b/, ' $2 $1')
  );
}
