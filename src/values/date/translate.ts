import { type Found, fold, only, replaceFolded } from '../lexicon.js';
import { remembered } from '../locale.js';
import { type Conventions, MONTHS } from './calendar.js';
import { relativeWordsOf } from './relative-words.js';
import { ERA_CALENDARS, hourIn, OWN_MONTH, type Vocabulary, vocabularyOf } from './vocabulary.js';
import { type NamedZone, takeZone } from './zone-names.js';

/** A text with its date in the words that the grammar reads. It is empty if a word has several meanings. */
export interface Translation extends Conventions {
  readonly english: string;
  readonly named: NamedZone | undefined;
}

/** Stands for a word that cannot be told from another. */
const UNCLEAR = '\0';
/** Their months are not twelve with fixed numbers, so even a date in digits would be misread. */
const LUNAR_CALENDARS = new Set(['chinese', 'dangi', 'hebrew']);

const patternsOf = remembered((locale) => {
  const { periods, afterHours, afterMinutes, eras } = vocabularyOf(locale);
  const [period, hours, minutes, era] = [periods.source, afterHours.source, afterMinutes.source, eras.source];
  const time = [
    String.raw`(?:(?<first>${period}) ?)?(?<![\d.:/+-])(?<hour>\d\d?)`,
    String.raw`(?:(?<mark>[:.]|h| ?${hours} ?)(?<minute>\d\d?)(?:(?:[:.]| ?${minutes} ?(?=\d\d? ?${minutes}))(?<second>\d\d?))?)?`,
    String.raw`(?!\d|[.:/-]\d| ?[时点])(?: ?(?<unit>${hours})| ?${minutes})?(?: ?(?<last>${period}))?`,
  ];
  return {
    time: new RegExp(time.join(''), 'gu'),
    era: new RegExp(
      String.raw`(?<first>${era}) ?(?<after>\d{1,4}|元)(?!\d)|(?<!\d)(?<before>\d{1,4}),? ?(?<last>${era})`,
      'gu',
    ),
  };
});

export function translate(given: string, locale: string, timeZone: string | undefined): Translation {
  const vocabulary = vocabularyOf(locale);
  const { calendar, order, writesShortYears } = vocabulary;
  const { rest, named } = takeZone(given, locale, timeZone);
  const patterns = patternsOf(locale);
  let text = replaceFolded(rest, patterns.era, (found) => gregorianYear(found, vocabulary));
  const hasEra = text !== rest;
  let isCertain = locale.includes('-ca-');

  // The grammar knows more of Chinese than `Intl` does, and more of English relative dates.
  const [isChinese, isEnglish] = [/^zh\b/.test(locale), /^en\b/.test(locale)];
  const untranslated = text;
  if (!isChinese && !isEnglish) text = inEnglishSpans(text, locale);
  const isSpan = text !== untranslated;
  // Where clocks have 24 hours, as in German, a small `am` before a day is some other word.
  if (!vocabulary.uses12Hours && !isEnglish) text = text.replace(/\bam (?=\d)/, '');
  if (!isChinese) text = replaceFolded(text, patterns.time, (found) => timeOf(found, vocabulary));
  if (!isChinese && !isEnglish) text = inEnglishDays(text, locale);
  text = vocabulary.words.replaceIn(
    text.replace(/(?<=\d\.? )\p{L}{3,}(?=\.? \d{4})/u, (word) => monthCutTo(word, vocabulary)),
    (found) => {
      // `ago` is also August.
      if (isSpan && found.text === 'ago') return found.text;
      const meaning = meaningOf(found, vocabulary.words.meaningsOf(found.text));
      isCertain ||= meaning.startsWith(OWN_MONTH);
      return meaning === 'GMT' ? meaning : ` ${meaning.replace(OWN_MONTH, '')} `;
    },
  );

  const countsFromEra = ERA_CALENDARS.includes(calendar) && calendar !== 'buddhist';
  const isGregorian = calendar === 'gregory' || calendar === 'iso8601' || countsFromEra || hasEra;
  const isUnclear = text.includes(UNCLEAR) || LUNAR_CALENDARS.has(calendar);
  return {
    english: isUnclear
      ? ''
      : text
          .replaceAll(/ +/g, ' ')
          .replaceAll(/ (?=[,/])|(?<=\/) |(?<=\d-) (?=[A-Z])|(?<=[a-z]) (?=-\d)/g, '')
          .trim(),
    named,
    order,
    hasShortYears: !countsFromEra && (writesShortYears || !order.startsWith('y')),
    calendar: isGregorian ? undefined : { name: calendar, isCertain },
  };
}

function gregorianYear({ groups }: Found, { eras }: Vocabulary): string {
  const start = only(eras.meaningsOf(groups.first ?? groups.last!));
  const year = Number(start) + Number((groups.after ?? groups.before!).replace('元', '1'));
  return Number.isNaN(year) ? UNCLEAR : ` ${year}`;
}

function inEnglishSpans(text: string, locale: string): string {
  const { spans, amounts } = relativeWordsOf(locale);
  let left = text;
  const english = spans.replaceIn(text, ({ text: phrase, before, after }) => {
    // Some narrow forms are only a sign and a unit, as in `-3 h`.
    if (/^[+-]/.test(phrase) && before + after !== '') return phrase;
    left = `${before} ${after}`;
    const meanings = spans.meaningsOf(phrase);
    return ` ${only(meanings)?.replace('#', /\d+/.exec(phrase)?.[0] ?? '') ?? UNCLEAR} `;
  });
  // `Intl` has no phrases with two units, so one that is left over belongs to the other in a way that is not known.
  return english !== text && amounts.replaceIn(left, () => '') !== left ? UNCLEAR : english;
}

function inEnglishDays(text: string, locale: string): string {
  const { days } = relativeWordsOf(locale);
  return days.replaceIn(text, ({ text: word, before }) => {
    const meaning = only(days.meaningsOf(word)) ?? UNCLEAR;
    // It may be the end of a longer phrase (`antes de ayer`), and the word for tomorrow is often that for morning.
    const isBound = (meaning === 'tomorrow' ? /\p{L} $/u : /(?<![\p{L}\p{M}])\p{L}{1,3} $/u).test(before);
    return meaning === 'now' ? meaning : isBound && !/^(?:last|next)/.test(meaning) ? word : ` ${meaning}, `;
  });
}

function timeOf({ text, before, after, groups }: Found, vocabulary: Vocabulary): string {
  const { writesDottedTimes } = vocabulary;
  const { hour, mark, minute = '00', second, unit, first, last } = groups;
  const period = last ?? first;
  // A number before `pm 6:30` is the day of the month.
  if (mark === undefined && unit === undefined && (last === undefined || /^ ?\d\d?[:.]\d/.test(after))) return text;
  if (mark === '.' && (unit ?? period) === undefined) {
    // `14.05.24` and `14.05.` are days. A time comes after its day, and not after the dash of a range.
    const isAfterDay = /\d/.test(before) ? !/[-€$£] ?$/.test(before) : second === undefined && !/\d/.test(after);
    const isTime = second === undefined ? writesDottedTimes || !/^\.|^ ?\p{Sc}/u.test(after) : writesDottedTimes;
    if (!isAfterDay || !isTime || minute.length < 2) return text;
  }
  const rest = `:${minute}${second === undefined ? '' : `:${second}`}`;
  const space = /^[+-]/.test(after) ? '' : ' ';
  if (period === undefined) return `${before.endsWith('T') ? '' : ' '}${hour}${rest}${space}`;
  const hours = hourIn(Number(hour), period, vocabulary);
  return hours === undefined ? UNCLEAR : ` ${hours % 12 || 12}${rest} ${hours < 12 ? 'am' : 'pm'}${space}`;
}

/** Pages cut a month's name where they like, or leave out its vowels: `Sept`, `Mrz`. */
function monthCutTo(word: string, { words, monthNames }: Vocabulary): string {
  if (words.meaningsOf(word).length > 0) return word;
  const short = fold(word);
  const isCut = (name: string): boolean => name.startsWith(short) || name.replaceAll(/(?!^)[aeiou]/g, '') === short;
  return only(monthNames.filter((name) => isCut(fold(name)))) ?? word;
}

/** Where it stands tells a month from a weekday of the same spelling, such as `mar`. */
function meaningOf({ before, after }: Found, meanings: readonly string[]): string {
  if (meanings.length === 1) return meanings[0]!;
  const isMonth = (meaning: string): boolean => MONTHS.includes(meaning.replace(OWN_MONTH, ''));
  const isInDate =
    /(?<![\d:])\d\d?\W{0,2}(?:\p{L}{1,3} )?$/u.test(before) || /^[ ,]*(?:\p{L}{1,3} |\d\d?,? )?\d{4}/u.test(after);
  const fitting = meanings.filter((meaning) => isMonth(meaning) === isInDate);
  const left = fitting.length > 0 ? fitting : meanings;
  // Which weekday it is matters little, and a word that may only join the parts can go.
  return left.some(isMonth) ? (only(left) ?? UNCLEAR) : left.includes('GMT') ? 'GMT' : '';
}
