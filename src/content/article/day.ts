import { midnight } from '../../values/date/calendar.js';
import { fold } from '../../values/lexicon.js';
import { remembered } from '../../values/locale.js';

// `parseDate()` takes a twentieth of a second to learn a language. A day whose parts are already found needs only the
// names of the months.

/** Templates often declare no language, or English whatever the text. */
const COMMON_LANGUAGES = ['en', 'de', 'fr', 'es', 'pt', 'it', 'nl', 'pl', 'ru', 'tr', 'id'];
const PARTS = /\d+|(?!(?:de|of|st|nd|rd|th|er)\b)[^\s\d.,/º年月日년월일-]{3,}/g;

/** A day that is written in digits, or with its month's name, as `2024-05-01`. One that has two readings has none. */
export function dayOf(text: string, language: string | undefined): string | undefined {
  const [a = '', b = '', c = ''] = /^(\d{4})(\d\d)(\d\d)$/.exec(text)?.slice(1) ?? text.match(PARTS) ?? [];
  if (Number.isNaN(Number(a))) return isoOf(c, monthOf(a, language), b);
  if (Number.isNaN(Number(b))) return isoOf(c, monthOf(b, language), a);
  if (a.length === 4) return isoOf(a, b, c);
  if (text.includes('.')) return isoOf(c, b, a);
  const [dayFirst, monthFirst] = [isoOf(c, b, a), isoOf(c, a, b)];
  const isClear = dayFirst === undefined || monthFirst === undefined || dayFirst === monthFirst;
  const order = language === undefined || language === 'en' ? undefined : orderOf(language);
  // In `12/05/24` the year may come first too.
  if (c.length === 2 && (order === 'year' || (order === undefined && dayFirst !== undefined))) return undefined;
  return isClear ? (dayFirst ?? monthFirst) : order === 'day' ? dayFirst : order === 'month' ? monthFirst : undefined;
}

function isoOf(year: string, month: string | number | undefined, day: string): string | undefined {
  const instant = midnight(Number(year) + (year.length === 2 ? 2000 : 0), Number(month), Number(day));
  return Number.isNaN(instant) ? undefined : new Date(instant).toISOString().slice(0, 10);
}

/** From 1. Pages cut a name where they like, or leave out its vowels: `Sept`, `Mrz`. */
function monthOf(word: string, language: string | undefined): number | undefined {
  const short = fold(word);
  for (const locale of language === undefined ? COMMON_LANGUAGES : [language, ...COMMON_LANGUAGES]) {
    const months = monthsOf(locale).flatMap((names, index) =>
      names.some((name) => name.startsWith(short) || name.replaceAll(/(?!^)[aeiou]/g, '') === short) ? index + 1 : [],
    );
    if (months.length > 0) return months.length === 1 ? months[0] : undefined;
  }
  return undefined;
}

/** `Intl` would take an unknown language for this machine's. */
function formatIn(locale: string, options: Intl.DateTimeFormatOptions): Intl.DateTimeFormat {
  return new Intl.DateTimeFormat([locale, 'en'], { calendar: 'gregory', timeZone: 'UTC', ...options });
}

/** Each month's names: alone, and in the case that follows a day. */
const monthsOf = remembered((locale) => {
  const formats = [formatIn(locale, { month: 'long' }), formatIn(locale, { month: 'long', day: 'numeric' })];
  return Array.from({ length: 12 }, (_, month) =>
    formats.flatMap(
      (format) =>
        fold(format.format(Date.UTC(2024, month)))
          .match(PARTS)
          ?.filter((part) => !Number(part)) ?? [],
    ),
  );
});

/** Which part a locale writes first. */
const orderOf = remembered((locale): 'day' | 'month' | 'year' | undefined => {
  if (Intl.DateTimeFormat.supportedLocalesOf(locale).length === 0) return undefined;
  const written = formatIn(locale, { numberingSystem: 'latn' }).format(Date.UTC(2024, 10, 25));
  return /^\D*25/.test(written) ? 'day' : /^\D*11/.test(written) ? 'month' : 'year';
});
