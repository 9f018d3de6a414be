import { type Page, parseDate, parseNumber, parsePrice } from '../index.js';

/** The flags that say how a site writes its values. */
export interface ValueOptions {
  locale?: string | undefined;
  timeZone?: string | undefined;
}

/** Gives `undefined` for what it cannot read. */
export type Conversion = (text: string, page: Page) => unknown;

const PREFIX = /^(number|price|currency|date|url)(?:\((.*?)\))?:(?!:)\s*(\S.*)$/s;
/** A number as programs write it, whatever the page's language. Three decimals may be a thousand. */
const PLAIN_NUMBER = /^-?\d{1,15}(?:\.(?:\d\d?|\d{4,}))?$/;

/** Splits `price:.cost` or `date(%d.%m.%y):time` into the conversion and its query. */
export function readConversion(
  text: string,
  options: ValueOptions,
): { kind?: string; convert?: Conversion; query: string } {
  const [, kind, format, query = text] = PREFIX.exec(text) ?? [];
  if (kind === undefined) return { query };
  if (format !== undefined && kind !== 'date') throw new Error(`only date takes a format. Write ${kind}:${query}`);
  const { locale, timeZone } = options;
  // A bad format is an error now, and not on the first page.
  if (format !== undefined) parseDate('', { format });
  const plain = (value: string): number | undefined => (PLAIN_NUMBER.test(value) ? Number(value) : undefined);
  const conversions: Record<string, Conversion> = {
    number: (value) => plain(value) ?? parseNumber(value, { locale }),
    price: (value) => plain(value) ?? parsePrice(value, { locale })?.amount,
    currency: (value) => parsePrice(value, { locale })?.currency,
    date: (value, page) =>
      (format === undefined ? unixTime(value) : undefined) ??
      parseDate(value, { now: page.fetchedAt, locale, timeZone, format }),
    url: (value, page) => page.resolve(value),
  };
  return { kind, convert: conversions[kind]!, query };
}

/** Seconds or milliseconds since 1970. Ten digits that start with 2 may as well be an hour: 2024051418. */
function unixTime(text: string): Date | undefined {
  if (/^1\d{9}(?:\.\d+)?$/.test(text)) return new Date(Number(text) * 1000);
  return /^[1-3]\d{12}$/.test(text) ? new Date(Number(text)) : undefined;
}
