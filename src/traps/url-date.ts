import { unescape } from 'node:querystring';
import { hostOf, targetOf } from '../url/parts.js';

export const DAY_MS = 86_400_000;

/** The date in a URL. */
export interface UrlDate {
  /** The URL without it, which all the pages of one calendar share. */
  readonly series: string;
  /** Days since 1970. A month or a year stands for its first day. */
  readonly day: number;
}

type Parts = Partial<Record<'year' | 'month' | 'day' | 'week', string>>;

const YEAR = String.raw`(?<year>[12]\d{3})`;
const MONTH = String.raw`(?<month>1[0-2]|0?[1-9])`;
const DAY = String.raw`(?<day>3[01]|[12]\d|0?[1-9])`;
const whole = (pattern: string): RegExp => new RegExp(String.raw`(?<![\d])${pattern}(?!\d)`);

const DATES = [
  whole(`${YEAR}[-/._]${MONTH}(?:[-/._]${DAY})?`),
  whole(String.raw`${YEAR}[-/]?w(?<week>\d\d?)`),
  whole(`${DAY}[-/._]${MONTH}[-/._]${YEAR}`),
  whole(`${MONTH}[-/._](?:${DAY}[-/._])?${YEAR}`),
];
/** Any id may look like these, so they count only where the URL speaks of dates. */
const BARE_DATES = [
  whole(String.raw`${YEAR}(?<month>1[0-2]|0[1-9])(?<day>[0-3]\d)?`),
  whole(`(?<!(?:page|[?&]p|id|offset|start)[=/-])${YEAR}`),
];
const OF_DATES =
  /[ck]alend|\bcal\b|agenda|diary|event|archi[fv]|schedul|program|termin|dat[eu]|day|week|month|year|rili|日历/;
const TIMESTAMP = /(?<=(?:time|date|day|stamp|\bts?|\bd|start|from)[=/])(?:-?\d{8,10}|\d{12,13})(?!\d)/;
const NAMED_PARTS = {
  year: /(?<=(?:year|jahr|anno|annee|nian|[?&;_](?:y|yr|yy))[=/-])\d{1,6}(?!\d)/,
  month: /(?<=(?:month|monat|mois|yue|[?&;_](?:m|mo|mm|mon|mes))[=/-])[-+ ]?\d{1,4}(?!\d)/,
  week: /(?<=(?:week|woche|[?&;_](?:w|wk|kw))[=/-])[-+ ]?\d{1,4}(?!\d)/,
  day: /(?<=(?:day|[?&;_](?:d|dd))[=/-])[-+ ]?\d{1,4}(?!\d)/,
};
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ');
const MONTH_NAME = /\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?\b/g;
/** Three digits are part of any year, and a lone offset has its unit's name. */
const MAY_HAVE_DATE = /\d{4}|(?:month|week|day)[=/]/i;

export function dateIn(url: string): UrlDate | undefined {
  const target = targetOf(url);
  if (!MAY_HAVE_DATE.test(target)) return undefined;
  const text = unescape(target)
    .toLowerCase()
    .replaceAll(/\b(?=[a-z]*\d)[a-z\d]{16,}\b/g, '')
    .replaceAll(MONTH_NAME, (_, name: string) => String(MONTHS.indexOf(name) + 1));
  const [rest, day] = byPattern(text, DATES) ?? byNames(text) ?? byTimestamp(text) ?? byBareNumber(text) ?? [];
  return day === undefined || Number.isNaN(day) ? undefined : { series: hostOf(url) + rest, day };
}

/** The day of the first date in `text` that is all digits, such as 2026-03. */
export function numericDayIn(text: string): number | undefined {
  return byPattern(text, DATES)?.[1];
}

type Found = [rest: string, day: number] | undefined;

function byPattern(text: string, patterns: readonly RegExp[]): Found {
  for (const pattern of patterns) {
    const parts = pattern.exec(text)?.groups;
    if (parts !== undefined) return [text.replace(pattern, parts.day === undefined ? '*' : '**'), dayOf(parts)];
  }
  return undefined;
}

function byBareNumber(text: string): Found {
  return OF_DATES.test(text) ? byPattern(text, BARE_DATES) : undefined;
}

/** As in `?y=2026&m=3`, or `?month=-14` for an offset from now. */
function byNames(text: string): Found {
  const parts: Parts = {};
  let rest = text;
  for (const [name, pattern] of Object.entries(NAMED_PARTS)) {
    rest = rest.replace(pattern, (value) => ((parts[name as keyof Parts] = value), '*'));
  }
  const hasYear = /^[12]\d{3}$/.test(parts.year ?? '');
  return hasYear || (parts.year === undefined && /(?:month|week|day)[=/-]\*/.test(rest))
    ? [rest, dayOf(parts)]
    : undefined;
}

function byTimestamp(text: string): Found {
  const [stamp] = TIMESTAMP.exec(text) ?? [];
  if (stamp === undefined || /^[12]\d{7}$/.test(stamp)) return undefined;
  return [text.replace(TIMESTAMP, '*'), Math.round((Number(stamp) * (stamp.length > 11 ? 1 : 1000)) / DAY_MS)];
}

export function dayOf({ year, month = '1', day = '1', week = '1' }: Parts): number {
  const start = Date.UTC(Number(year ?? new Date().getUTCFullYear()), Number(month) - 1, Number(day));
  return start / DAY_MS + 7 * (Number(week) - 1);
}
