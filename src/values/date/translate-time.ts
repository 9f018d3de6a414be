import { type Found, fold, replaceFolded } from '../lexicon.js';
import { remembered } from '../locale.js';
import { relativeWordsOf } from './relative-words.js';
import { hourIn, UNCLEAR, type Vocabulary, vocabularyOf } from './vocabulary.js';

const patternOf = remembered((locale) => {
  const { periods, afterHours, afterMinutes } = vocabularyOf(locale);
  const [period, hours, minutes] = [periods.source, afterHours.source, afterMinutes.source];
  const pieces = [
    String.raw`(?:(?<first>${period}) ?)?(?<![\d.:/+-])(?<hour>\d\d?)`,
    String.raw`(?:(?<mark>[:.]|h| ?${hours} ?)(?<minute>\d\d?)(?:(?:[:.]| ?${minutes} ?(?=\d\d? ?${minutes}))(?<second>\d\d?))?)?`,
    String.raw`(?!\d|[.:/-]\d| ?[时点])(?: ?(?<unit>${hours})| ?${minutes})?(?: ?(?<last>${period}))?`,
  ];
  return new RegExp(pieces.join(''), 'gu');
});

/** Rewrites a locale's times of day as `18:30` or `6:30 pm`. */
export function withPlainTimes(given: string, locale: string): string {
  const vocabulary = vocabularyOf(locale);
  const isEnglish = /^en\b/.test(locale);
  // Where clocks have 24 hours, as in German, a small `am` before a number is some other word.
  const text = vocabulary.uses12Hours || isEnglish ? given : given.replace(/(?<![\p{L}\p{M}])am (?=\d)/u, '');
  const plain = replaceFolded(text, patternOf(locale), (found) => timeOf(found, vocabulary));
  // A word for noon is a time, though it has no digits.
  const isNoon = (word: string): boolean => vocabulary.periods.meaningsOf(word).join() === '12';
  return isEnglish
    ? plain
    : vocabulary.periods.replaceIn(plain, (found) => (isNoon(found.text) ? UNCLEAR : found.text));
}

/**
 * Takes out the words around a time that pages write and `Intl` does not: `a las 18:30 h`. Those in front are not
 * known, so none may be a capital, as a zone's are, or resemble a word for a part of the day.
 */
export function withoutTimeWords(english: string, locale: string): string {
  if (/^(?:en|zh)\b/.test(locale) || !english.includes(':')) return english;
  const { periods } = vocabularyOf(locale);
  const mayBePeriod = (word: string): boolean =>
    word.length > 3 ? periods.hasPart(word.slice(0, 4)) : periods.meaningsOf(word).length > 0;
  return english
    .replace(/(?<=(?:\d|[A-Z][a-z]{2}|day|tomorrow),? )(?!ago|from)(?:\p{Ll}+[.,:]* ){1,3}(?=\d\d?:\d\d)/u, (words) =>
      fold(words)
        .match(/\p{L}+/gu)!
        .some(mayBePeriod)
        ? words
        : '',
    )
    .replace(/(?<=\d:\d\d )\p{L}+\.?/u, (word) =>
      relativeWordsOf(locale).amounts.meaningsOf(`# ${word}`).includes('hour') ? '' : word,
    );
}

function timeOf({ text, before, after, groups }: Found, vocabulary: Vocabulary): string {
  const { writesDottedTimes } = vocabulary;
  const { hour, mark, minute = '00', second, unit, first, last } = groups;
  const period = last ?? first;
  // A number before `pm 6:30` is the day of the month.
  if (mark === undefined && unit === undefined && (last === undefined || /^ ?\d\d?[:.]\d/.test(after))) return text;
  if (mark === '.' && (unit ?? period) === undefined) {
    // `14.05.24` and `14.05.` are days. A time comes after its day, and not after the dash or word of a range.
    const isAfterDay = /\d/.test(before) ? !/[-€$£] ?$/.test(before) : second === undefined && !/\d/.test(after);
    const isTime = second === undefined ? writesDottedTimes || !/^\.|^ ?\p{Sc}/u.test(after) : writesDottedTimes;
    const [word] = /[\p{L}\p{M}]+(?=\.? $)/u.exec(before) ?? [];
    const isRangeEnd = /\d/.test(before) && word !== undefined && vocabulary.words.meaningsOf(word).length === 0;
    if (!isAfterDay || !isTime || isRangeEnd || minute.length < 2) return text;
  }
  const rest = `:${minute}${second === undefined ? '' : `:${second}`}`;
  const space = /^[+-]/.test(after) ? '' : ' ';
  if (period === undefined) return `${before.endsWith('T') ? '' : ' '}${hour}${rest}${space}`;
  const hours = hourIn(Number(hour), period, vocabulary);
  return hours === undefined ? UNCLEAR : ` ${hours % 12 || 12}${rest} ${hours < 12 ? 'am' : 'pm'}${space}`;
}
