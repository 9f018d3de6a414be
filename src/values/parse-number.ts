import { usageError } from '../model/errors.js';
import { checkOptions, is } from '../model/options.js';
import { MAX_VALUE_LENGTH, plainCharacters } from './characters.js';
import { NUMERALS, readNumeral, shift } from './chinese-numerals.js';

export interface NumberOptions {
  /** A language tag such as `de` or `pt-BR`, which says whether the decimal mark is a comma. Default: a point. */
  locale?: string | undefined;
}

/** Digits with all that may belong between them; whether it is well formed is judged afterwards. */
const DIGITS = /(?:(?<![\p{sc=Latin}\d.,])[.,])?\d+(?:[.,'’]\d+| \d{3}(?!\d))*(?:e[+-]?\d+)?/iu;
/** The 千 of 千克 (kilogram) and its like belongs to the unit of measure. */
const CHINESE_UNITS = /^ ?((?:(?![千百][克米瓦卡焦帕伏赫分])[十百千万亿][零\d]*)+)/;
const WORD_UNITS: readonly (readonly [RegExp, number])[] = [
  [/^(?:[kK]| [kK]| ?[Tt]housand)(?!\p{sc=Latin})/u, 3],
  [/^w(?!\p{sc=Latin})/u, 4],
  [/^(?:M| ?[Mm]illions?| ?mn| ?Mio)(?!\p{sc=Latin})/u, 6],
  [/^(?:B| ?[Bb]illion| ?bn| ?Mrd)(?!\p{sc=Latin})/u, 9],
  [/^ ?[Tt]rillion(?!\p{sc=Latin})/u, 12],
];
/** Many words hold a numeral (一起, 十分), so one counts only alone, after a label or before a measure word. */
const SPELLED_OUT = new RegExp(
  `^(?:.*: ?|[共约第¥￥]|人民币)?(负?)([${NUMERALS}]+(?:点[${NUMERALS}]+)?)(?:[元圆]整?|[个件条人次页章岁年天本篇名])?$`,
);
const MINUS = /(?:(?<![\p{sc=Latin}\d-])-(?:[A-Z]{0,3}\p{Sc} ?)?|负|零下)$/u;

const decimalMarks = new Map<string, string>();

/**
 * Reads the one number in a text such as `1,234.5`, `¥ 99`, `1.2万` or `3.4k views`. It gives `undefined` for a text
 * with no number or several, and for separators that do not fit the locale.
 *
 * @example
 * parseNumber('1.234,50 €', { locale: 'de' }); // 1234.5
 */
export function parseNumber(text: string | null | undefined, options: NumberOptions = {}): number | undefined {
  checkOptions('parseNumber()', options, { locale: is.string });
  const decimalMark = options.locale === undefined ? '.' : decimalMarkOf(options.locale);
  if (typeof text !== 'string') return undefined;
  const plain = plainCharacters(text);
  if (plain.length > MAX_VALUE_LENGTH) return undefined;
  const match = DIGITS.exec(plain);
  if (match === null) return readSpelledOut(plain);

  const [before, after] = [plain.slice(0, match.index), plain.slice(match.index + match[0].length)];
  const units = CHINESE_UNITS.exec(after);
  const rest = after.slice(units?.[0].length);
  const digits = readDigits(match[0], decimalMark);
  if (digits === undefined || /\d|^ ?[¼-¾⅐-⅞⁰¹²³⁴-⁹]|^[多余][十百千万亿]/.test(rest)) return undefined;
  const power = WORD_UNITS.find(([unit]) => unit.test(rest))?.[1] ?? 0;
  const value = units === null ? shift(digits, power) : readNumeral(digits + units[1]!);
  if (value === undefined || !Number.isFinite(value)) return undefined;
  // Accounts put a debt in brackets, but pages put counts there too: the currency sign tells them apart.
  const isDebt = /(?:\(\p{Sc} ?|\p{Sc} ?\()$/u.test(before) && rest === ')' && /^[(\p{Sc} ]+$/u.test(before);
  return value !== 0 && (isDebt || MINUS.test(before)) ? -value : value;
}

function readDigits(text: string, decimalMark: string): number | undefined {
  const [digits = '', exponent = '0'] = text.split(/e/i);
  const [whole = '', fraction = '', ...more] = digits.split(decimalMark);
  // Groups of three, or India's 12,34,567.
  const isGrouped = /^(?:\d*|[1-9]\d{0,2}(\D)\d{3}(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})$/.test(whole);
  const integer = Number(whole.replaceAll(/\D/g, ''));
  if (!isGrouped || more.length > 0 || /\D/.test(fraction) || !Number.isSafeInteger(integer)) return undefined;
  return Number(`${integer}.${fraction}e${exponent}`);
}

function readSpelledOut(text: string): number | undefined {
  const match = SPELLED_OUT.exec(text);
  const value = match === null ? undefined : readNumeral(match[2]!);
  return value && match![1] ? -value : value;
}

function decimalMarkOf(locale: string): string {
  let mark = decimalMarks.get(locale);
  if (mark !== undefined) return mark;
  try {
    const [known] = Intl.NumberFormat.supportedLocalesOf(locale.replace('_', '-'));
    if (known === undefined) throw new RangeError('unknown language');
    mark = new Intl.NumberFormat(known, { numberingSystem: 'latn' }).format(1.5).charAt(1);
  } catch (cause) {
    throw usageError(`parseNumber(): "${locale}" is not a locale. Write it like de or pt-BR.`, { cause });
  }
  decimalMarks.set(locale, mark);
  return mark;
}
