import { allMatches } from '../characters.js';
import { type DayContext, dayIn, daysSinceMonday, midnight, MONTHS, recentDay, WEEKDAYS } from './calendar.js';
import { DAY_MS } from './time-zone.js';

/** A date, and the text around it. */
export interface FoundDate {
  /** A `partial` day leaves out its year, or is named from today. A `period` is a month or a year. */
  readonly kind: 'full' | 'partial' | 'period' | 'ago';
  /** The wall time of the day's midnight, or for `ago` an instant. NaN if it is impossible or ambiguous. */
  readonly value: number;
  /** The date as it is written. */
  readonly text?: string;
  readonly before: string;
  readonly after: string;
}

type Parts = Readonly<Record<string, string | undefined>>;
type Form = readonly [pattern: RegExp, read: (parts: Parts, context: DayContext, text: string) => number];

/** How many days, weeks, months or years from the present one each word is. */
// oxfmt-ignore
const STEPS: Readonly<Record<string, number>> = {
  大前: -3, 前: -2, 上上: -2, 昨: -1, 去: -1, 上: -1, 今: 0, 本: 0, 这: 0, 這: 0, 明: 1, 下: 1, 后: 2, 下下: 2, 大后: 3,
  'day before yesterday': -2, yesterday: -1, today: 0, tomorrow: 1, 'day after tomorrow': 2,
};

export const MONTH_NAME = `(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)`;
export const WEEKDAY_NAME = String.raw`\b(?:mon|tue(?:s)?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b`;
export const ORDINAL = '(?:st|nd|rd|th|er|[º°])';
const WEEKDAY = new RegExp(String.raw`(?<name>${WEEKDAY_NAME})|周\((?<number>\d)\)`, 'i');
const LETTER = String.raw`[a-z\xc0-\u024f]`;
const MONTH = String.raw`(?<!${LETTER})(?<month>${MONTH_NAME})(?!${LETTER})\.?`;
const DAY = String.raw`(?<day>\d\d?)${ORDINAL}?`;
const YEAR = String.raw`(?<year>[12]\d{3})`;
const GAP = String.raw`(?:[-/ ]|\.? ?[,.] ?)`;
/** A date is no part of a longer number, a time of day or a range. */
const START = String.raw`(?<!\d|\d[-/.:~]|\d [-~] (?=\d\d? ))`;
const END = String.raw`(?!\d|[-/.:~]\d(?!\d?:)|:\d)`;
const MARK = String.raw`(?<mark>[-/.]) ?`;
const AGAIN = String.raw` ?\k<mark> ?`;
const CHINESE_DAY = String.raw`(?<month>\d\d?) ?[月월] ?(?<day>\d\d?)(?: ?[日号일]|${END})`;

const form = (source: string, read: Form[1] = dayOf): Form => [new RegExp(source, 'gi'), read];

/** Forms in tiers. A tier is tried only if none before it matched, so `2001年6月31日` never passes for `2001年6月`. */
const TIERS: readonly (readonly [FoundDate['kind'], ...Form[]])[] = [
  [
    'full',
    form(String.raw`${START}${YEAR} ?${MARK}(?<month>\d\d?)${AGAIN}(?<day>\d\d?)(?:[日号]|${END})`, yearFirst),
    form(String.raw`${START}${YEAR} ?[年년] ?${CHINESE_DAY}`),
    // Date badges, whose parts are elements of their own, and English layouts with the month translated.
    form(String.raw`${START}${YEAR}(?: ?年 ?|(?<=^\d{4}) )(?<month>\d\d?) ?[-/] ?(?<day>\d\d?)${END}`),
    form(String.raw`${START}${CHINESE_DAY}, ?${YEAR}(?!\d)`),
    form(String.raw`${START}(?<day>\d\d?) (?<month>\d\d?) ?月,? ${YEAR}(?!\d)`),
    form(String.raw`${START}(?<first>\d\d?) ?${MARK}(?<second>\d\d?)${AGAIN}${YEAR}(?!\d|[-/.]\d)`, eitherOrder),
    form(String.raw`(?<!\b[a-z])${START}${DAY}(?: of |${GAP})?${MONTH}${GAP}?${YEAR}(?!\d)`),
    form(String.raw`${MONTH}[-/ ]?(?:the )?${DAY}${GAP}${YEAR}(?!\d)`),
    form(String.raw`${START}${YEAR}${GAP}${MONTH}[-/ ]${DAY}${END}`),
    form(String.raw`${START}${YEAR}${GAP}${DAY}${GAP}${MONTH}(?!${GAP}\d{4})`),
    form(String.raw`(?<=^|: ?)(?<year>(?:19|20)\d\d)(?<month>\d\d)(?<day>\d\d)(?=$|T\d| \d\d?:)`),
  ],
  [
    'partial',
    form(String.raw`(?<years>[前去今明后])年 ?${CHINESE_DAY}`),
    form(String.raw`(?<months>上上|下下|[上本这這下])个?月 ?(?<day>\d\d?)[日号]`),
  ],
  [
    'full',
    form(String.raw`(?<![a-z])${START}(?<a>\d\d?)${MARK}(?<b>\d\d?)${AGAIN}(?<c>\d\d?)${END}`, shortYear),
    form(String.raw`${START}${DAY}${GAP}${MONTH}${GAP}(?<year>\d\d)(?=$|,? \d\d?:)`, (parts, context, text) =>
      context.hasShortYears && context.order === 'dmy' ? dayOf(parts, context, text) : Number.NaN,
    ),
  ],
  [
    'period',
    form(String.raw`${START}${YEAR} ?[年년] ?(?<month>\d\d?) ?[月월](?! ?[\d初])`),
    form(String.raw`${START}${YEAR}(?:[-/]|\.(?=\d\d$))(?<month>\d\d?)(?![-/.:]?\d|[-/])`),
    form(String.raw`${START}(?<month>\d\d?)/${YEAR}${END}`),
    form(String.raw`${MONTH},?[- ]${YEAR}${END}`),
  ],
  [
    'partial',
    form(String.raw`(?<![年년] ?)${START}${CHINESE_DAY}`),
    form(String.raw`${MONTH} ${DAY}(?![a-z])${END}`),
    form(String.raw`${START}${DAY}(?: of |\.? )${MONTH}`),
    form(String.raw`${START}(?<first>\d\d?)[-/](?<second>\d\d?)(?= \d\d?:\d\d)`, eitherOrder),
    form(String.raw`${START}(?<first>\d\d?)\.(?<second>\d\d?)\.(?=,? \d\d?:\d\d)`, eitherOrder),
  ],
  [
    'partial',
    form(
      String.raw`(?<![一再])(?<days>大?[前后]|[昨今明])(?:[天日](?=$|[^\u3400-\u9fff]|[凌早清上中下午傍晚夜周发發更])|(?=[早晨晚夜] ?\d))`,
    ),
    form(String.raw`\b(?<days>(?:day before )?yesterday|today|(?:day after )?tomorrow)\b(?!'s| (?!at\b)[a-z])`),
    form(String.raw`(?<weeks>上上|下下|[上本这這下])个?周\((?<weekday>\d)\)`, dayOfWeek),
    form(String.raw`\blast (?<name>mon|tues|wednes|thurs|fri|satur|sun)day\b`, lastWeekday),
  ],
  ['period', form(String.raw`(?<=^|: ?)${YEAR} ?年$`)],
];

/** Finds the day that a text names. Two different days make it ambiguous. */
export function findDay(text: string, context: DayContext): FoundDate | undefined {
  for (const [kind, ...forms] of TIERS) {
    let found: FoundDate | undefined;
    for (const [pattern, read] of forms) {
      for (const { groups, index, 0: written } of allMatches(pattern, text)) {
        const value = read(groups!, context, text);
        if (found !== undefined && value !== found.value) return { ...found, value: Number.NaN };
        // A page may hold one date twice, for screens of two sizes.
        const after = text.slice(index + written.length).replace(written, ' ');
        found ??= { kind, value, text: written, before: text.slice(0, index), after };
      }
    }
    if (found !== undefined) return found;
  }
  return undefined;
}

function dayOf(parts: Parts, context: DayContext, text: string): number {
  if (parts.days !== undefined) return context.today() + STEPS[parts.days.toLowerCase()]! * DAY_MS;
  const day = Number(parts.day ?? 1);
  const { month: name = '1' } = parts;
  const month = Number(name) || indexIn(MONTHS, name) + 1;
  if (parts.year !== undefined) {
    // The Persian and Islamic years are near 1400, and the Buddhist near 2550. Only a locale can say that they are meant.
    const value = dayIn(parts.year, month, day, context);
    const isEarly = value < Date.UTC(1500, 0) && /^\d/.test(name) && !/[年년]/.test(text);
    return isEarly || value >= Date.UTC(2400, 0) ? Number.NaN : value;
  }
  if (context.calendar?.isCertain) return Number.NaN;
  const present = new Date(context.today());
  if (parts.years !== undefined) return midnight(present.getUTCFullYear() + STEPS[parts.years]!, month, day);
  if (parts.months !== undefined) {
    const first = new Date(Date.UTC(present.getUTCFullYear(), present.getUTCMonth() + STEPS[parts.months]!));
    return midnight(first.getUTCFullYear(), first.getUTCMonth() + 1, day);
  }
  const { name: weekday, number } = WEEKDAY.exec(text)?.groups ?? {};
  const sinceMonday = weekday === undefined ? Number(number) : indexIn(WEEKDAYS, weekday);
  return recentDay(month, day, context.today(), sinceMonday >= 0 ? sinceMonday : undefined);
}

function eitherOrder({ first, second, year }: Parts, context: DayContext, text: string): number {
  const dayFirst = dayOf({ year, month: second, day: first }, context, text);
  const monthFirst = dayOf({ year, month: first, day: second }, context, text);
  const { order } = context;
  // A locale that starts with the year says nothing of a date that ends with it.
  const isKnown = order !== undefined && (year === undefined || !order.startsWith('y'));
  const isDayFirst = context.dayFirst ?? (isKnown ? order.includes('dm') : undefined);
  return isDayFirst === undefined ? onlyPossible(dayFirst, monthFirst) : isDayFirst ? dayFirst : monthFirst;
}

function yearFirst(parts: Parts, context: DayContext, text: string): number {
  const usual = dayOf(parts, context, text);
  if (context.order !== 'ydm') return usual;
  return onlyPossible(usual, dayOf({ year: parts.year, month: parts.day, day: parts.month }, context, text));
}

/** Only a locale can say which of three short numbers is the year. */
function shortYear({ a, b, c }: Parts, context: DayContext, text: string): number {
  const isYearFirst = context.order?.startsWith('y');
  const year = isYearFirst ? a : c;
  if (!context.hasShortYears || year!.length !== 2) return Number.NaN;
  if (isYearFirst) return yearFirst({ year, month: b, day: c }, context, text);
  return eitherOrder({ year, first: a, second: b }, context, text);
}

function onlyPossible(one: number, other: number): number {
  return Number.isNaN(one) ? other : Number.isNaN(other) || one === other ? one : Number.NaN;
}

function dayOfWeek({ weeks, weekday }: Parts, { today }: DayContext): number {
  return today() + (STEPS[weeks!]! * 7 + Number(weekday) - daysSinceMonday(today())) * DAY_MS;
}

function lastWeekday({ name }: Parts, { today }: DayContext): number {
  return today() - ((daysSinceMonday(today()) - indexIn(WEEKDAYS, name!) + 7) % 7 || 7) * DAY_MS;
}

function indexIn(names: readonly string[], name: string): number {
  const start = name.slice(0, 3).toLowerCase();
  return names.findIndex((each) => each.toLowerCase() === start);
}
