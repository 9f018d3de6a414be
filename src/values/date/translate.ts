import { type Found, fold, only, replaceFolded } from '../lexicon.js';
import { remembered } from '../locale.js';
import { type Conventions, MONTHS } from './calendar.js';
import { relativeWordsOf } from './relative-words.js';
import { withoutTimeWords, withPlainTimes } from './translate-time.js';
import { ERA_CALENDARS, OWN_MONTH, UNCLEAR, type Vocabulary, vocabularyOf } from './vocabulary.js';
import { type NamedZone, takeZone } from './zone-names.js';

/** A text with its date in the words that the grammar reads. It is empty if a word has several meanings. */
export interface Translation extends Conventions {
  readonly english: string;
  readonly named: NamedZone | undefined;
}

/** Their months are not twelve with fixed numbers, so even a date in digits would be misread. */
const LUNAR_CALENDARS = new Set(['chinese', 'dangi', 'hebrew']);

const eraPatternOf = remembered((locale) => {
  const era = vocabularyOf(locale).eras.source;
  return new RegExp(
    String.raw`(?<first>${era}) ?(?<after>\d{1,4}|元)(?!\d)|(?<!\d)(?<before>\d{1,4}),? ?(?<last>${era})`,
    'gu',
  );
});

export function translate(given: string, locale: string, timeZone: string | undefined): Translation {
  const vocabulary = vocabularyOf(locale);
  const { calendar, order, writesShortYears } = vocabulary;
  const { rest, named } = takeZone(given, locale, timeZone);
  const dated = replaceFolded(rest, eraPatternOf(locale), (found) => gregorianYear(found, vocabulary));

  // The grammar knows more of Chinese than `Intl` does, and more of English relative dates.
  let text = dated;
  if (/^en\b/.test(locale)) text = withPlainTimes(text, locale);
  else if (!/^zh\b/.test(locale)) text = inEnglishDays(withPlainTimes(inEnglishSpans(text, locale), locale), locale);
  text = inEnglishNames(text, vocabulary);

  const countsFromEra = ERA_CALENDARS.includes(calendar) && calendar !== 'buddhist';
  const isGregorian = calendar === 'gregory' || calendar === 'iso8601' || countsFromEra || dated !== rest;
  const isUnclear = text.includes(UNCLEAR) || LUNAR_CALENDARS.has(calendar);
  return {
    english: isUnclear ? '' : withoutTimeWords(tidySpaces(text.replaceAll(OWN_MONTH, '')), locale),
    named,
    order,
    hasShortYears: !countsFromEra && (writesShortYears || !order.startsWith('y')),
    calendar: isGregorian
      ? undefined
      : { name: calendar, isCertain: locale.includes('-ca-') || text.includes(OWN_MONTH) },
  };
}

/** Each word that was replaced has spaces around it, even where marks joined it to its neighbours. */
function tidySpaces(text: string): string {
  return text
    .replaceAll(/ +/g, ' ')
    .replaceAll(/ (?=[,/])|(?<=\/) |(?<=\d-) (?=[A-Z])|(?<=[a-z]) (?=-\d)/g, '')
    .trim();
}

function inEnglishNames(text: string, vocabulary: Vocabulary): string {
  const uncut = text.replace(/(?<=\d\.? )\p{L}{3,}(?=\.? \d{4})/u, (word) => monthCutTo(word, vocabulary));
  return vocabulary.words.replaceIn(uncut, (found) => {
    // What is English by now stays so: `ago` is also August.
    if (/(?:(?:second|minute|hour|day|week|month|year)s? ago|:\d\d [ap]m)$/.test(found.before + found.text))
      return found.text;
    const meaning = meaningOf(found, vocabulary.words.meaningsOf(found.text));
    return meaning === 'GMT' ? meaning : ` ${meaning} `;
  });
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
