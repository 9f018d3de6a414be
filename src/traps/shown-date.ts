// Dates as pages write them.
import type { Document } from '../document/document.js';
import { typeSet } from '../document/tree/names.js';
import { once } from '../model/lazy.js';
import { wordsIn } from './content.js';
import { dayOf, numericDayIn } from './url-date.js';

const LANGUAGES = ['en', 'de', 'fr', 'es', 'it', 'pt', 'nl', 'pl', 'ru', 'tr'];
const NAME_FORMS = [
  { month: 'long' },
  { month: 'short', weekday: 'short' },
  { month: 'long', day: 'numeric', weekday: 'long' },
] as const;
const isHeading = typeSet('title h1 h2 h3 h4 caption th');
const MOST_HEADINGS = 12;
const YEAR = /(?<!\d)[12]\d{3}(?!\d)/;

/** The first date in a page's title or headings, in days since 1970. */
export function headingDayIn(document: Document): number | undefined {
  for (let node = 1, headings = 0; node < document.size && headings < MOST_HEADINGS; node++) {
    if (!isHeading(document.type(node))) continue;
    headings++;
    const day = dayInText(document.text(node).toLowerCase());
    if (day !== undefined) return day;
  }
  return undefined;
}

function dayInText(text: string): number | undefined {
  const [year] = YEAR.exec(text) ?? [];
  if (year === undefined) return undefined;
  const words = wordsIn(text);
  const month = words.map((word) => monthNames().get(word)).find(Boolean);
  if (month === undefined) return numericDayIn(text.replaceAll(/ ?[年月년월] ?/g, '-'));
  return dayOf({ year, month: String(month), day: words.find((word) => Number(word) <= 31) ?? '1' });
}

/** Months, weekdays and the endings of ordinals. */
export const dateNames = once(() => new Set([...namesByMonth(NAME_FORMS).flat(), 'sept', 'st', 'nd', 'rd', 'th']));

/** The number of the month that each name stands for. */
const monthNames = once(() => {
  const byMonth = namesByMonth([{ month: 'long' }, { month: 'short' }, { month: 'long', day: 'numeric' }]);
  const pairs = byMonth.flatMap((words, month) => words.map((word) => [word, month + 1] as const));
  return new Map(pairs.filter(([word]) => word.length > 2));
});

/** The first days of the months of one year fall on every day of the week. */
function namesByMonth(forms: readonly Intl.DateTimeFormatOptions[]): string[][] {
  const formats = LANGUAGES.flatMap((language) => forms.map((form) => new Intl.DateTimeFormat(language, form)));
  return Array.from({ length: 12 }, (_, month) =>
    formats.flatMap((format) => wordsIn(format.format(new Date(2001, month, 1)).toLowerCase())),
  );
}
