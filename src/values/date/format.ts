import { usageError } from '../../model/errors.js';
import { plainCharacters } from '../characters.js';
import { fold } from '../lexicon.js';
import { remembered } from '../locale.js';
import { type DayContext, midnight, MONTHS, recentDay, WEEKDAYS } from './calendar.js';
import { zoneOf } from './time-of-day.js';
import { DAY_MS, firstInstantAt, HOUR_MS, MINUTE_MS, onlyInstantAt, type Zone } from './time-zone.js';
import { hourIn, vocabularyOf } from './vocabulary.js';

/** What each directive matches. As in `strptime`, a leading zero may be left out. */
// oxfmt-ignore
const DIRECTIVES: Readonly<Record<string, string>> = {
  Y: '\\d{4}', y: '\\d\\d', m: '1[0-2]|0?[1-9]', d: '3[01]|[12]\\d|0?[1-9]', j: '\\d{1,3}',
  H: '2[0-3]|[01]?\\d', I: '1[0-2]|0?[1-9]', M: '[0-5]?\\d', S: '[0-5]?\\d', f: '\\d{1,9}', s: '-?\\d{1,11}',
  z: 'z|(?:utc|gmt)?[+-]\\d\\d?:?(?:\\d\\d)?', Z: '[a-z]+(?:[/_-][a-z]+)*',
};
// oxfmt-ignore
const SYNONYMS: Readonly<Record<string, string>> = {
  F: '%Y-%m-%d', D: '%m/%d/%y', T: '%H:%M:%S', R: '%H:%M', e: '%d', k: '%H', l: '%I', B: '%b', h: '%b', A: '%a', P: '%p',
};

const patternOf = remembered((key): RegExp => {
  const [, locale = '', format = ''] = /^(\S+) (.*)$/s.exec(key)!;
  const wordsOf = (kind: 'words' | 'periods'): string =>
    [...new Set([locale, 'en'])].map((each) => vocabularyOf(each)[kind].source).join('|');
  const names: Record<string, (() => string) | undefined> = {
    b: () => wordsOf('words'),
    a: () => wordsOf('words'),
    p: () => wordsOf('periods'),
  };
  const used = new Set<string>();
  const wrong = (fault: string): Error => usageError(`parseDate(): the format "${format}" ${fault}.`);
  const source = plainCharacters(format)
    .replaceAll(/%[-_]?(.)/g, (_, letter: string) => SYNONYMS[letter] ?? `%${letter}`)
    .replaceAll(/%(.?)|\s+|[^%\s]+/g, (piece, letter: string | undefined) => {
      if (letter === '%') return letter;
      // A space may be missing, except between two numbers.
      if (letter === undefined)
        return /\s/.test(piece)
          ? String.raw`(?: |(?<!\d)|(?!\d))`
          : fold(piece).replaceAll(/[\\^$.*+?()[\]{}|/]/g, String.raw`\$&`);
      const matches = DIRECTIVES[letter] ?? names[letter]?.();
      if (matches === undefined) throw wrong(`has %${letter}, which is no directive that it knows`);
      if (used.has(letter)) throw wrong(`has %${letter} twice`);
      used.add(letter);
      return `(?<${letter}>${matches})`;
    });
  if (!['Y', 'y', 'm', 'b', 's'].some((letter) => used.has(letter)))
    throw wrong('names no date. Write it like %m/%d/%Y');
  if (used.has('I') && !used.has('p')) throw wrong('has %I without %p. For a clock of 24 hours, write %H');
  return new RegExp(`^${source}$`, 'u');
});

/** The instant of a text that fits one of the `strptime` patterns. The first that fits decides. */
export function readFormatted(
  text: string,
  formats: readonly string[],
  locale: string,
  context: DayContext,
  zone: Zone,
): number {
  const folded = fold(text);
  for (const pattern of formats.map((format) => patternOf(`${locale} ${format}`))) {
    const parts = pattern.exec(folded)?.groups;
    const instant = parts === undefined ? Number.NaN : instantOf(parts, locale, context, zone);
    if (!Number.isNaN(instant)) return instant;
  }
  return Number.NaN;
}

type Parts = Readonly<Record<string, string | undefined>>;

function instantOf(parts: Parts, locale: string, context: DayContext, usual: Zone): number {
  const milliseconds = Number((parts.f ?? '').padEnd(3, '0').slice(0, 3));
  if (parts.s !== undefined) return Number(parts.s) * 1000 + milliseconds;
  const day = dayOf(parts, locale, context);
  const wall =
    day +
    hourOf(parts, locale) * HOUR_MS +
    Number(parts.M ?? 0) * MINUTE_MS +
    Number(parts.S ?? 0) * 1000 +
    milliseconds;
  if (Number.isNaN(wall)) return wall;
  const zone = zoneOf((parts.z ?? parts.Z)?.toUpperCase(), usual, wall);
  return (parts.H ?? parts.I) === undefined && zone !== undefined
    ? firstInstantAt(wall, zone)
    : onlyInstantAt(wall, zone);
}

function dayOf(parts: Parts, locale: string, context: DayContext): number {
  const indexOf = (word: string, names: readonly string[]): number => {
    const indexes = (each: string): number[] =>
      vocabularyOf(each)
        .words.meaningsOf(word)
        .map((meaning) => names.indexOf(meaning))
        .filter((index) => index >= 0);
    const found = indexes(locale).length > 0 ? indexes(locale) : indexes('en');
    return found.length === 1 ? found[0]! : Number.NaN;
  };
  const month = parts.b === undefined ? Number(parts.m ?? 1) : indexOf(parts.b, MONTHS) + 1;
  const weekday = parts.a === undefined ? undefined : indexOf(parts.a, WEEKDAYS);
  if (Number.isNaN(weekday)) return Number.NaN;
  const day = Number(parts.d ?? 1);
  // POSIX puts the years 69 to 99 in the last century.
  const year = parts.y === undefined ? Number(parts.Y) : Number(parts.y) + (Number(parts.y) < 69 ? 2000 : 1900);
  if (Number.isNaN(year)) return recentDay(month, day, context.today(), weekday);
  if (year < 100) return Number.NaN;
  if (parts.j === undefined) return midnight(year, month, day);
  const inYear = midnight(year, 1, 1) + (Number(parts.j) - 1) * DAY_MS;
  return new Date(inYear).getUTCFullYear() === year ? inYear : Number.NaN;
}

function hourOf({ H, I, p }: Parts, locale: string): number {
  const written = Number(I ?? H ?? 0);
  if (p === undefined) return written;
  return hourIn(written, p, vocabularyOf(locale)) ?? hourIn(written, p, vocabularyOf('en')) ?? Number.NaN;
}
