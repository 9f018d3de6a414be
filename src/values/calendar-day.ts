import { DAY_MS } from './time-zone.js';

export interface DayContext {
  /** The wall time of today's midnight. */
  readonly today: number;
  readonly dayFirst: boolean | undefined;
}

/** A day as the wall time of its midnight (NaN if it is impossible or ambiguous), and the text around it. */
export interface FoundDay {
  readonly day: number;
  readonly before: string;
  readonly after: string;
}

type Parts = Readonly<Record<string, string | undefined>>;
type Form = readonly [pattern: RegExp, read: (parts: Parts, context: DayContext) => number];

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const WEEKDAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
/** How many days, weeks, months or years from the present one each word is. */
// oxfmt-ignore
const STEPS: Readonly<Record<string, number>> = {
  大前: -3, 前: -2, 上上: -2, 昨: -1, 去: -1, 上: -1, 今: 0, 本: 0, 这: 0, 這: 0, 明: 1, 下: 1, 后: 2, 下下: 2, 大后: 3,
  'day before yesterday': -2, yesterday: -1, today: 0, tomorrow: 1, 'day after tomorrow': 2,
};

const MONTH_NAME = `(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)`;
const MONTH = String.raw`(?<![a-z])(?<month>${MONTH_NAME})(?![a-z])\.?`;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th)?`;
const YEAR = String.raw`(?<year>[12]\d{3})`;
/** A date is no part of a longer number, a time of day or a range. */
const START = String.raw`(?<!\d|\d[-/.:~]|\d [-~] (?=\d\d? ))`;
const END = String.raw`(?!\d|[-/.:~]\d(?!\d?:)|:\d)`;
const CHINESE_DAY = String.raw`(?<month>\d\d?) ?[月월] ?(?<day>\d\d?)(?: ?[日号일]|${END})`;

const TO = String.raw`(?: ?[-~—至到] ?| (?:to|until|through) )`;
/** The other end of a range, which leaves out what the two ends share: `June 1 - June 3, 2001`, `6月1日至3日`. */
const RANGE_FROM = new RegExp(String.raw`(?:\d[日号]|${MONTH} ${DAY}|\d(?:st|nd|rd|th)? ${MONTH_NAME}\.?)${TO}$`, 'i');
const RANGE_TO = new RegExp(String.raw`^${TO}(?:\d\d?[月日号]|${MONTH} \d|${DAY} ${MONTH_NAME}\b)`, 'i');
/** What may be the day's year, with no word between them. */
const YEAR_BEFORE = /(?<!\d)(?:19|20)\d\d(?!\d) ?年?\P{L}*$/u;
const YEAR_AFTER = /^(?:\P{L}|[ap]m)*?(?<!\d)(?:19|20)\d\d(?![\d次人条])/iu;

const form = (source: string, read: Form[1] = dayOf): Form => [new RegExp(source, 'giu'), read];

/** Forms in tiers. A tier is tried only if none before it matched, so `2001年6月31日` never passes for `2001年6月`. */
const TIERS: readonly (readonly Form[])[] = [
  [
    form(String.raw`${START}${YEAR} ?(?<mark>[-/.]) ?(?<month>\d\d?) ?\k<mark> ?(?<day>\d\d?)(?:[日号]|${END})`),
    form(String.raw`${START}${YEAR} ?[年년] ?${CHINESE_DAY}`),
    // Date badges, whose parts are elements of their own, and English layouts with the month translated.
    form(String.raw`${START}${YEAR}(?: ?年 ?|(?<=^\d{4}) )(?<month>\d\d?) ?[-/] ?(?<day>\d\d?)${END}`),
    form(String.raw`${START}${CHINESE_DAY}, ?${YEAR}(?!\d)`),
    form(String.raw`${START}(?<day>\d\d?) (?<month>\d\d?) ?月,? ${YEAR}(?!\d)`),
    form(String.raw`${START}(?<first>\d\d?)(?<mark>[-/.])(?<second>\d\d?)\k<mark>${YEAR}(?!\d|[-/.]\d)`, eitherOrder),
    form(String.raw`${START}${DAY}(?: of |[-/ ]|\. ?)?${MONTH}(?:[-/ ]|, ?)?${YEAR}(?!\d)`),
    form(String.raw`${MONTH}[-/ ]?(?:the )?${DAY}(?:[-/ ]| ?[,.] ?)${YEAR}(?!\d)`),
    form(String.raw`${START}${YEAR}(?:[-/ ]|, )${MONTH}[-/ ]${DAY}${END}`),
    form(String.raw`(?<=^|: ?)(?<year>(?:19|20)\d\d)(?<month>\d\d)(?<day>\d\d)(?=$|T\d| \d\d?:)`),
  ],
  [
    form(String.raw`(?<years>[前去今明后])年 ?${CHINESE_DAY}`),
    form(String.raw`(?<months>上上|下下|[上本这這下])个?月 ?(?<day>\d\d?)[日号]`),
  ],
  [
    form(String.raw`${START}${YEAR} ?[年년] ?(?<month>\d\d?) ?[月월](?! ?[\d初])`),
    form(String.raw`${START}${YEAR}(?:[-/]|\.(?=\d\d$))(?<month>\d\d?)(?![-/.:]?\d|[-/])`),
    form(String.raw`${START}(?<month>\d\d?)/${YEAR}${END}`),
    form(String.raw`(?<!\d(?:st|nd|rd|th)?(?:[-/ ]| of )?)${MONTH},?[- ]${YEAR}${END}`),
  ],
  [
    form(String.raw`(?<![年년] ?)${START}${CHINESE_DAY}`),
    form(String.raw`(?<!\b\d\d? )${MONTH} ${DAY}(?![a-z])${END}(?!,? '?\d+(?![\d:]| ?[ap]\.?m)| ?[-~&] ?\d+(?![\d:]))`),
    form(String.raw`${START}${DAY}(?: of | )${MONTH}(?![-, ]*'?\d+(?![\d:]| ?[ap]\.?m))`),
    form(String.raw`${START}(?<first>\d\d?)[-/](?<second>\d\d?)(?= \d\d?:\d\d)`, eitherOrder),
  ],
  [
    form(
      String.raw`(?<days>大?[前后]|[昨今明])(?:[天日](?![^\P{sc=Han}凌早清上中下午傍晚夜周发發更])|(?=[早晨晚夜] ?\d))`,
    ),
    form(String.raw`\b(?<days>(?:day before )?yesterday|today|(?:day after )?tomorrow)\b(?!['’]s| (?!at\b)[a-z])`),
    form(String.raw`(?<weeks>上上|下下|[上本这這下])个?周\((?<weekday>\d)\)`, dayOfWeek),
    form(String.raw`\blast (?<name>mon|tues|wednes|thurs|fri|satur|sun)day\b`, lastWeekday),
  ],
  [form(String.raw`(?<=^|: ?)${YEAR} ?年$`)],
];

/** Finds the day that a text names. Two different days make it ambiguous. */
export function findDay(text: string, context: DayContext): FoundDay | undefined {
  for (const tier of TIERS) {
    const found = tier.flatMap(([pattern, read]) =>
      Array.from(text.matchAll(pattern), (match) => {
        const [before, after] = [text.slice(0, match.index), text.slice(match.index + match[0].length)];
        return {
          day: isWhole(match.groups!, before, after) ? read(match.groups!, context) : Number.NaN,
          before,
          after,
        };
      }),
    );
    const [first] = found;
    if (first !== undefined) return found.every(({ day }) => day === first.day) ? first : { ...first, day: Number.NaN };
  }
  return undefined;
}

/** Whether a match is all of its date: not one end of a range, nor a day whose year stands beside it unread. */
function isWhole({ year, month, first }: Parts, before: string, after: string): boolean {
  if (RANGE_FROM.test(before) || RANGE_TO.test(after)) return false;
  const lacksYear = year === undefined && (month ?? first) !== undefined;
  return !lacksYear || !(YEAR_BEFORE.test(before) || YEAR_AFTER.test(after));
}

function dayOf(parts: Parts, { today }: DayContext): number {
  if (parts.days !== undefined) return today + STEPS[parts.days.toLowerCase()]! * DAY_MS;
  const day = Number(parts.day ?? 1);
  const present = new Date(today);
  const thisYear = present.getUTCFullYear();
  if (parts.months !== undefined) {
    const first = new Date(Date.UTC(thisYear, present.getUTCMonth() + STEPS[parts.months]!));
    return midnight(first.getUTCFullYear(), first.getUTCMonth() + 1, day);
  }
  const { month: name = '1' } = parts;
  const month = MONTHS.indexOf(name.slice(0, 3).toLowerCase()) + 1 || Number(name);
  if (parts.year !== undefined) return midnight(Number(parts.year), month, day);
  if (parts.years !== undefined) return midnight(thisYear + STEPS[parts.years]!, month, day);
  // Pages leave out the year of what is recent. The day of grace is for a site in a zone that is further east.
  const recent = [1, 0, -1].map((years) => midnight(thisYear + years, month, day));
  return recent.find((candidate) => candidate <= today + DAY_MS) ?? Number.NaN;
}

function eitherOrder({ first, second, year }: Parts, context: DayContext): number {
  const dayFirst = dayOf({ year, month: second, day: first }, context);
  const monthFirst = dayOf({ year, month: first, day: second }, context);
  if (context.dayFirst !== undefined) return context.dayFirst ? dayFirst : monthFirst;
  const possible = new Set([dayFirst, monthFirst].filter((day) => !Number.isNaN(day)));
  return possible.size === 1 ? [...possible][0]! : Number.NaN;
}

function dayOfWeek({ weeks, weekday }: Parts, { today }: DayContext): number {
  return today + (STEPS[weeks!]! * 7 + Number(weekday) - daysSinceMonday(today)) * DAY_MS;
}

function lastWeekday({ name }: Parts, { today }: DayContext): number {
  const weekday = WEEKDAYS.indexOf(name!.slice(0, 3).toLowerCase());
  return today - ((daysSinceMonday(today) - weekday + 7) % 7 || 7) * DAY_MS;
}

function daysSinceMonday(day: number): number {
  return (new Date(day).getUTCDay() + 6) % 7;
}

function midnight(year: number, month: number, day: number): number {
  const date = new Date(Date.UTC(year, month - 1, day));
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() : Number.NaN;
}
