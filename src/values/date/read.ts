import { usageError } from '../../model/errors.js';
import { valueText } from '../characters.js';
import { NUMERALS, readNumeral } from '../chinese-numerals.js';
import { checkedLocale } from '../locale.js';
import type { DateOptions } from '../parse-date.js';
import { type DayContext, midnight } from './calendar.js';
import { findDay } from './calendar-day.js';
import { readFormatted } from './format.js';
import { isClear } from './surroundings.js';
import { findTimeAgo } from './time-ago.js';
import { findTime, type TimeOfDay, zoneOf } from './time-of-day.js';
import { DAY_MS, firstInstantAt, localZone, onlyInstantAt, type Zone, zoneNamed } from './time-zone.js';
import { translate } from './translate.js';
import type { NamedZone } from './zone-names.js';

// NaN stands for "no date" throughout this folder, since it carries through the arithmetic.

const TIMESTAMP = /^([12]\d{3})-(\d\d)-(\d\d)T(?:[01]\d|2[0-3]):\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-](?:0\d|1[0-4]):\d\d)$/;
const COUNTED = new RegExp(`[${NUMERALS}]+(?=[年月日号点时分秒天周个刻]|小时|钟)|(?<=[月点])[${NUMERALS}]+`, 'g');

/** The instant that a text names. A locale's words are first put into English, so one grammar reads every language. */
export function readDate(given: unknown, options: DateOptions): number {
  const { timeZone, format, dayFirst } = options;
  const now = Number(options.now ?? Date.now());
  const locale = checkedLocale('parseDate()', options.locale);
  const zone = timeZone === undefined ? localZone : zoneNamed(timeZone);
  if (zone === undefined) {
    throw usageError(`parseDate(): "${timeZone}" is not a time zone. Write it like Asia/Shanghai or +08:00.`);
  }
  const text = valueText(given) ?? '';
  let today: number | undefined;
  const context: DayContext = { today: () => (today ??= midnightBefore(now, zone)), dayFirst };
  if (format !== undefined) return readFormatted(text, [format].flat(), locale ?? 'en', context, zone);

  const [, year, month, day] = TIMESTAMP.exec(text) ?? [];
  // `Date.parse` alone would take 30 February for a day in March.
  if (!Number.isNaN(midnight(Number(year), Number(month), Number(day)))) return Date.parse(text);
  if (locale === undefined) return instantIn(inDigits(text), now, zone, context);
  const { english, named, ...conventions } = translate(text, locale, timeZone);
  return instantIn(inDigits(english), now, zone, { ...context, ...conventions }, named);
}

function instantIn(text: string, now: number, zone: Zone, context: DayContext, named?: NamedZone): number {
  const found = findDay(text, context) ?? findTimeAgo(text, now, zone);
  if (found === undefined || Number.isNaN(found.value)) return Number.NaN;
  const time = findTime(found);
  if (!isClear(found, time, named !== undefined)) return Number.NaN;
  if (found.kind !== 'ago') return instantOn(found.value, time, zone, named);
  // In "3天前 12:30" the amount gives only the day.
  return time === undefined ? found.value : instantOn(midnightBefore(found.value, zone), time, zone, named);
}

function instantOn(day: number, time: TimeOfDay | undefined, usual: Zone, named: NamedZone | undefined): number {
  if (time === undefined) return firstInstantAt(day, usual);
  const wall = day + time.sinceMidnight;
  if (Number.isNaN(wall)) return wall;
  const inNamed = time.zone === undefined ? named?.instantAt(wall) : undefined;
  return inNamed ?? onlyInstantAt(wall, zoneOf(time.zone ?? named?.name, usual, wall));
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
      // These two are "two or three" elsewhere, but digit by digit in a date: 一二月三一日.
      .replaceAll(
        /([一二三])([一二三四五六七八九])(?=月\d|月[一二三]|(?<=月..)日)/g,
        (_, tens, ones) => `${readNumeral(tens)}${readNumeral(ones)}`,
      )
      .replace(/\b(?:12(?::00)? )?noon\b/i, '12:00 pm')
      .replace(/(?<=\d{8}T)(\d\d)(\d\d)(\d\d)?/, (_, hour, minute, second = '00') => `${hour}:${minute}:${second}`)
      // ISO 8601 lets an hour stand alone, and XML Schema lets a day have a zone.
      .replace(/(?<=-\d\dT\d\d)(?![\d:])/, ':00')
      .replace(/(?<=^\d{4}-\d\d-\d\d)(?=(?:Z|\+\d\d:\d\d)$)/, 'T00:00')
      // C's asctime and Apache's logs: Fri Jun 1 12:30:00 UTC 2001, 01/Jun/2001:12:30:00.
      .replace(/(?<=[A-Za-z]{3} \d\d?) (\d\d:\d\d:\d\d(?: [A-Z]{3,4}| [+-]\d{4})?) (\d{4})\b/, ' $2 $1')
      // A day and a time from two elements, with no space between them.
      .replace(/([ /.](?:19|20)\d\d(?=\d\d?:\d\d)|\d{4}-\d\d-\d\d(?=\d\d:\d\d))/, '$1 ')
  );
}
