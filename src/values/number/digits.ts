import { plainCharacters } from '../characters.js';
import { remembered } from '../locale.js';
import type { Money } from './currency.js';
import { homeOf } from './currency-signs.js';

/** Digits with all that may belong between them; whether they are well formed is judged afterwards. */
export const DIGITS = /(?:(?<![\p{L}\p{M}\d.,/])[.,]|(?<=\p{sc=Han})\.)?\d+(?:[.,']\d+| \d{3}(?!\d))*(?:e[+-]?\d+)?/giu;

export const decimalMarkOf = remembered((locale) => plainCharacters(new Intl.NumberFormat(locale).format(1.5))[1]!);

const fractionDigitsOf = remembered(
  (currency) => new Intl.NumberFormat('en', { style: 'currency', currency }).resolvedOptions().maximumFractionDigits,
);

/** The value of digits with this decimal mark, if they are well formed with it. */
export function readDigits(text: string, decimalMark: string): number | undefined {
  const [digits = '', exponent = '0'] = text.split(/e/i);
  const [whole = '', fraction = '', ...more] = digits.split(decimalMark);
  // Groups of three, or India's 12,34,567.
  const isGrouped = /^(?:\d*|[1-9]\d{0,2}(\D)\d{3}(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})$/.test(whole);
  const integer = Number(whole.replaceAll(/\D/g, ''));
  if (!isGrouped || more.length > 0 || /\D/.test(fraction) || !Number.isSafeInteger(integer)) return undefined;
  return Number(`${integer}.${fraction}e${exponent}`);
}

/**
 * The decimal mark of an amount with two readings, such as `48.500` or `1,299`, by the ways of its currency.
 * `undefined` if those do not settle it.
 */
export function decimalMarkIn(digits: string, money: Money | undefined): string | undefined {
  const isComma = digits.includes(',');
  if (money === undefined || money.codes.length === 0) return isComma ? '.' : undefined;
  const isPerUnit = /^ ?\//.test(money.after);
  const marks = new Set(
    money.codes.map((code) => {
      const fractionDigits = fractionDigitsOf(code);
      if (fractionDigits === 0) return isComma ? '.' : ',';
      // The euro has many homes. Those that put it after the number have a decimal comma.
      const home = code === 'EUR' ? (money.isFirst ? undefined : ',') : decimalMarkOf(homeOf(code));
      if (fractionDigits === 3) return !isComma ? '.' : home === ',' ? home : undefined;
      // Only a small price, such as that of a litre of fuel, has three decimals.
      const isSmall = /^\d\D/.test(digits);
      if (isComma) return isSmall && (home === ',' || (home === undefined && isPerUnit)) ? undefined : '.';
      if (isSmall && home === ',' && isPerUnit) return undefined;
      return home ?? (isSmall ? undefined : ',');
    }),
  );
  // Of the many dollars, most have thousands after a comma, and few shops show three decimals.
  if (isComma && marks.has('.')) return '.';
  return marks.size === 1 ? [...marks][0] : undefined;
}
