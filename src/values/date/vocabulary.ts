import { plainCharacters } from '../characters.js';
import { Lexicon, only } from '../lexicon.js';
import { remembered } from '../locale.js';
import { dateIn, MONTHS, WEEKDAYS } from './calendar.js';
import { DAY_MS, HOUR_MS } from './time-zone.js';

// Everything here is learnt by having `Intl` write dates whose parts are known.

/** A month of the locale's own calendar is its Gregorian namesake with this in front. */
export const OWN_MONTH = '\x01';
/** Stands in a translation for a word that cannot be told from another. */
export const UNCLEAR = '\0';
/** Calendars with the Gregorian months, whose years count from an era. */
export const ERA_CALENDARS = ['buddhist', 'roc', 'japanese'];

export interface Vocabulary {
  /** Months and weekdays, as `Jan` and `Mon`; and as `''` the words that only join the parts of a date. */
  readonly words: Lexicon<string>;
  /** The months' full names, from January on. */
  readonly monthNames: readonly string[];
  /** The hours of the day that a word such as `pm` or `abends` is used for. */
  readonly periods: Lexicon<number>;
  /** The words that follow the hours, or the minutes or seconds, of a time. */
  readonly afterHours: Lexicon<true>;
  readonly afterMinutes: Lexicon<true>;
  /** The Gregorian year before each era's first. NaN for an era that counts backwards. */
  readonly eras: Lexicon<number>;
  readonly calendar: string;
  readonly order: string;
  readonly writesShortYears: boolean;
  readonly writesDottedTimes: boolean;
  readonly uses12Hours: boolean;
}

type Options = Intl.DateTimeFormatOptions;
type Part = Intl.DateTimeFormatPart;
type Learn = (word: string | undefined, meaning: string) => void;

const PLAIN = { timeZone: 'UTC', numberingSystem: 'latn' };
const MONDAY = Date.UTC(2024, 0, 1, 18, 30, 5);
/** Steps of 29 days pass through each month and each weekday. */
const SAMPLES = Array.from({ length: 14 }, (_, index) => MONDAY + index * 29 * DAY_MS);
const WIDTHS = ['long', 'short'] as const;
/** What the grammar reads by itself: numbers, and the marks of Chinese, Japanese and Korean dates. */
const NO_WORD = /^(?:\d*[月월]?|[\p{sc=Han}년일])$/u;

export const vocabularyOf = remembered((locale): Vocabulary => {
  const { calendar, hour12 } = new Intl.DateTimeFormat(locale, { hour: 'numeric' }).resolvedOptions();
  const words = new Lexicon<string>();
  const learn: Learn = (word, meaning) => {
    if (word !== undefined && !NO_WORD.test(word)) words.add(word, meaning);
  };
  learnDays(locale, learn);
  if (calendar !== 'gregory' && !ERA_CALENDARS.includes(calendar)) learnOwnMonths(locale, calendar, learn);
  for (const month of MONTHS) {
    if (!words.meaningsOf(month).some((meaning) => MONTHS.includes(meaning))) words.add(month, month);
  }
  if (words.meaningsOf('Sept').length === 0) words.add('Sept', 'Sep');
  const offset = writer(locale, { hour: 'numeric', timeZone: 'Asia/Tokyo', timeZoneName: 'shortOffset' })(MONDAY);
  learn(valueOf(offset, 'timeZoneName')?.replace(/ ?\+.*?9(?::00)? ?/, ''), 'GMT');

  const inFull = writer(locale, { month: 'long' });
  return {
    words,
    monthNames: MONTHS.map((_, month) => valueOf(inFull(Date.UTC(2024, month)), 'month') ?? ''),
    ...clockWordsOf(locale),
    eras: erasOf(locale, learn),
    calendar,
    ...digitsOf(locale, calendar),
    uses12Hours: hour12 === true,
  };
});

function writer(locale: string, options: Options): (instant: number) => Part[] {
  const format = new Intl.DateTimeFormat(locale, { ...PLAIN, calendar: 'gregory', ...options });
  // V8 aborts the process if it is asked for the parts of a layout with a week's year, which a few locales have by mistake.
  if (/(?<!\d)(?:20)?25(?!\d)/.test(format.format(Date.UTC(2024, 11, 31)))) return () => [];
  return (instant) => format.formatToParts(instant).map((part) => ({ ...part, value: plainValue(part) }));
}

function learnDays(locale: string, learn: Learn): void {
  const layouts: Options[] = [
    ...(['full', 'long', 'medium', 'short'] as const).map((dateStyle) => ({ dateStyle, timeStyle: 'long' as const })),
    ...WIDTHS.flatMap((width): Options[] => [
      { month: width },
      { weekday: width },
      { month: width, year: 'numeric' },
      { weekday: width, day: 'numeric', month: width, year: 'numeric', hour: 'numeric', minute: 'numeric' },
    ]),
  ];
  for (const write of layouts.map((layout) => writer(locale, layout))) {
    for (const [index, instant] of SAMPLES.entries()) {
      const parts = write(instant);
      for (const name of spellingsOf(parts, 'month')) learn(name, MONTHS[new Date(instant).getUTCMonth()]!);
      for (const name of spellingsOf(parts, 'weekday')) learn(name, WEEKDAYS[index % 7]!);
      for (const { type, value } of index < 2 ? parts : []) {
        if (type === 'literal') for (const word of value.split(/[ ,]/)) learn(trimmed(word), '');
      }
    }
  }
}

function learnOwnMonths(locale: string, calendar: string, learn: Learn): void {
  for (const width of WIDTHS) {
    const format = new Intl.DateTimeFormat(locale, { ...PLAIN, month: width });
    for (const instant of SAMPLES) {
      const month = MONTHS[dateIn(calendar, instant).month - 1];
      if (month !== undefined) learn(plainCharacters(format.format(instant)), OWN_MONTH + month);
    }
  }
}

function digitsOf(
  locale: string,
  calendar: string,
): Pick<Vocabulary, 'order' | 'writesShortYears' | 'writesDottedTimes'> {
  // No calendar has one number twice in this day.
  const instant = Date.UTC(2024, 10, 25, 10, 30);
  const write = (options: Options): string =>
    plainCharacters(new Intl.DateTimeFormat(locale, { ...PLAIN, ...options }).format(instant));
  const { month, day } = dateIn(calendar, instant);
  const numbers = write({ dateStyle: 'short' }).match(/\d+/g) ?? [];
  const order = numbers.map((number) => (Number(number) === day ? 'd' : Number(number) === month ? 'm' : 'y')).join('');
  return {
    order,
    writesShortYears: numbers[order.indexOf('y')]?.length === 2,
    writesDottedTimes: write({ timeStyle: 'short' }).includes('10.30'),
  };
}

/** The hour of the day that an hour and a word such as `pm` stand for together. */
export function hourIn(written: number, period: string, { periods }: Vocabulary): number | undefined {
  const candidates = written > 12 ? [written] : [written % 12, (written % 12) + 12];
  return only(candidates.filter((hour) => periods.meaningsOf(period).includes(hour)));
}

function clockWordsOf(locale: string): Pick<Vocabulary, 'periods' | 'afterHours' | 'afterMinutes'> {
  const words = { periods: new Lexicon<number>(), afterHours: new Lexicon<true>(), afterMinutes: new Lexicon<true>() };
  const layouts: Options[] = [
    { hour: 'numeric' },
    { timeStyle: 'full' },
    { timeStyle: 'long' },
    { timeStyle: 'short' },
  ];
  for (const parts of layouts.map((layout) => writer(locale, { ...layout, hour12: false })(MONDAY))) {
    for (const [index, { type }] of parts.entries()) {
      const word = parts[index + 1]?.type === 'literal' ? trimmed(parts[index + 1]!.value) : '';
      if (/\p{sc=Han}/u.test(word)) continue;
      if (type === 'hour') words.afterHours.add(word, true);
      if (type === 'minute' || type === 'second') words.afterMinutes.add(word, true);
    }
  }
  const withPeriods: Options[] = [
    { timeStyle: 'short' },
    ...WIDTHS.map((dayPeriod): Options => ({ hour: 'numeric', dayPeriod })),
  ];
  for (const write of withPeriods.map((layout) => writer(locale, { ...layout, hour12: true }))) {
    for (let hour = 0; hour < 24; hour++) {
      for (const instant of [hour * HOUR_MS, (hour + 0.5) * HOUR_MS])
        words.periods.add(valueOf(write(instant), 'dayPeriod') ?? '', hour);
      words.periods.add(hour < 12 ? 'a.m.' : 'p.m.', hour);
    }
  }
  return words;
}

function erasOf(locale: string, learn: Learn): Lexicon<number> {
  const eras = new Lexicon<number>();
  for (const era of WIDTHS) {
    for (const calendar of ['gregory', ...ERA_CALENDARS]) {
      const write = writer(locale, { calendar, era, year: 'numeric' });
      for (const year of calendar === 'gregory' ? [-1000, 2024] : [1900, 1920, 1960, 2000, 2024]) {
        const parts = write(Date.UTC(year, 6));
        const start = year - Number(valueOf(parts, 'year'));
        const isForward = Number(valueOf(write(Date.UTC(year + 1, 6)), 'year')) === year + 1 - start;
        if (start === 0) learn(valueOf(parts, 'era'), '');
        else eras.add(valueOf(parts, 'era') ?? '', isForward ? start : Number.NaN);
      }
    }
  }
  return eras;
}

/** A literal keeps the spaces at its ends, which say whether it touches its neighbours. */
function plainValue({ value }: Part): string {
  return plainCharacters(`|${value}|`).slice(1, -1);
}

function valueOf(parts: readonly Part[], type: Part['type']): string | undefined {
  return parts.find((part) => part.type === type)?.value;
}

/** A name by itself, and with the letters that the layout joins to it. */
function spellingsOf(parts: readonly Part[], type: Part['type']): string[] {
  const at = parts.findIndex((part) => part.type === type);
  const name = parts[at]?.value;
  if (name === undefined || NO_WORD.test(name)) return [];
  const joined = (part: Part | undefined, letters: RegExp): string =>
    part?.type === 'literal' ? letters.exec(part.value)![0] : '';
  return [name, joined(parts[at - 1], /[\p{L}\p{M}]*$/u) + name + joined(parts[at + 1], /^[\p{L}\p{M}]*/u)];
}

function trimmed(word: string): string {
  return word.replaceAll(/^[ ,.]+|[ ,([]+$/g, '');
}
