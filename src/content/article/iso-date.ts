import { allMatches } from '../../values/characters.js';
import { findTime, zoneOf } from '../../values/date/time-of-day.js';
import { MINUTE_MS, onlyInstantAt } from '../../values/date/time-zone.js';
import { dayOf } from './day.js';

/** A date in a text, as ISO 8601, and the text that leads up to it. */
export interface FoundDate {
  readonly iso: string;
  readonly label: string;
}

const YEAR = String.raw`(?:199\d|20\d\d)`;
/** Letters of the alphabets up to Thai. `\p{L}` would take many times as long to compile and to match. */
const LETTER = '[A-Za-z\\u00C0-\\u0E7F]';
const MONTH = String.raw`(?<!${LETTER})${LETTER}{3,12}\.?`;
const DAYS = [
  String.raw`${YEAR} ?[-/.年년] ?\d\d? ?[-/.月월] ?\d\d?(?: ?[日일])?`,
  String.raw`\d\d?[-/.] ?\d\d?[-/.] ?${YEAR}`,
  String.raw`\d\d\.\d\d\.\d\d(?![.\d])|(?<!/)\d\d?/\d\d?/[0-3]\d(?![/\d])`,
  String.raw`\d\d?(?:st|nd|rd|th|er|[.º])?[- ]?(?:de |of )?${MONTH},?[- ](?:de )?${YEAR}`,
  String.raw`${MONTH} \d\d?(?:st|nd|rd|th)?,? ${YEAR}`,
  String.raw`^${YEAR}[01]\d[0-3]\d`,
];
const TIME = String.raw`(?:[T\s,|·@-]|at|um|à|às){0,6}(?<time>(?:[上下]午 ?)?\d\d?:\d\d(?<seconds>:\d\d)?)(?:[.,]\d+)?(?<half> ?[aApP]\.?[mM]\b\.?)?`;
const ZONE = String.raw` ?(?<zone>(?:UTC|GMT)?[+-]\d\d:?\d\d|Z\b|UTC|[A-Z]{1,3}T\b)`;
const HAS_YEAR = new RegExp(String.raw`${YEAR}|\d[./]\d\d?[./]\d\d`);
const ISO = new RegExp(
  String.raw`^${YEAR}-\d\d-(\d\d)(?:T(?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)?$`,
);
const DATE = new RegExp(String.raw`(?<!\d)(?<day>${DAYS.join('|')})(?:${TIME}(?:${ZONE})?|(?!\d))`, 'g');

/**
 * The whole dates in a text, each as exact as it is written: a day, a time, or a time with an offset. "Yesterday" and
 * a day without its year would be guesses, and so would `03/04/2024` on a page that is only said to be in English.
 */
export function datesIn(text: string, language: string | undefined): FoundDate[] {
  if (!HAS_YEAR.test(text)) return [];
  if (isIso(text)) return [{ iso: text.replace(/\.\d+/, '').replace(/[+-]00:00$/, 'Z'), label: '' }];
  const found: FoundDate[] = [];
  let end = 0;
  for (const { 0: whole, index, groups } of allMatches(DATE, text)) {
    const day = dayOf(groups!.day!, language);
    if (day === undefined) continue;
    found.push({ iso: withTime(day, groups!), label: text.slice(end, index) });
    end = index + whole.length;
  }
  return found;
}

function withTime(day: string, { time, seconds, half = '', zone }: Partial<Record<string, string>>): string {
  if (time === undefined) return day;
  const value = Date.parse(day);
  const wall = value + (findTime({ kind: 'full', value, before: '', after: time + half })?.sinceMidnight ?? Number.NaN);
  if (Number.isNaN(wall)) return day;
  const instant =
    zone === undefined
      ? Number.NaN
      : onlyInstantAt(
          wall,
          zoneOf(zone, () => 0, wall),
        );
  const offset = Number.isNaN(instant) ? '' : offsetOf((wall - instant) / MINUTE_MS);
  return new Date(wall).toISOString().slice(0, seconds === undefined ? 16 : 19) + offset;
}

/** Most declared dates are already what is wanted. `Date` takes 30 February for a day in March. */
function isIso(text: string): boolean {
  const day = ISO.exec(text)?.[1];
  return (
    day !== undefined && !Number.isNaN(Date.parse(text)) && new Date(text.slice(0, 10)).getUTCDate() === Number(day)
  );
}

function offsetOf(minutes: number): string {
  if (minutes === 0) return 'Z';
  return (minutes < 0 ? '-' : '+') + new Date(Math.abs(minutes) * MINUTE_MS).toISOString().slice(11, 16);
}
