import { lazyLoader } from '../model/lazy.js';
import { checkOptions, is } from '../model/options.js';

/** The options of `parseNumber()` and `parsePrice()`. */
export interface NumberOptions {
  /** A language tag such as `de` or `pt-BR`. It gives the decimal mark, and the words for thousands and millions. */
  locale?: string | undefined;
}

/** What `parsePrice()` gives. */
export interface Price {
  amount: number;
  /** An ISO 4217 code. `undefined` if the text has no sign, or one with several meanings that no locale decides. */
  currency: string | undefined;
}

const CHECKS = { locale: is.string };

const onFirstUse = lazyLoader(import.meta.url);
const numbers = onFirstUse<typeof import('./number/read.js')>('./number/read.js');

/**
 * Reads the one number in a text such as `1,234.5`, `¥ 99`, `1.2万` or `3.4k views`. It gives `undefined` for a text
 * with no number or several, and for separators or words that it cannot be sure of.
 *
 * @example
 * parseNumber('2,3 млн', { locale: 'ru' }); // 2300000
 */
export function parseNumber(text: string | null | undefined, options: NumberOptions = {}): number | undefined {
  checkOptions('parseNumber()', options, CHECKS);
  return numbers().readNumber(text, options.locale);
}

/**
 * Reads the one price in a text, with either decimal mark. It gives `undefined` for a range, two prices, or an amount
 * with two readings.
 *
 * @example
 * parsePrice('ab 1.249,00 zł (-15%)'); // { amount: 1249, currency: 'PLN' }
 */
export function parsePrice(text: string | null | undefined, options: NumberOptions = {}): Price | undefined {
  checkOptions('parsePrice()', options, CHECKS);
  return numbers().readPrice(text, options.locale);
}
