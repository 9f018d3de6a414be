import { usageError } from '../model/errors.js';
import { checkOptions, is } from '../model/options.js';
import { MAX_VALUE_LENGTH, plainCharacters } from './characters.js';
import { NUMERALS, readNumeral, shift } from './chinese-numerals.js';

/** The options of `parseNumber()`. */
export interface NumberOptions {
  /** A language tag such as `de` or `pt-BR`, which says whether the decimal mark is a comma. Default: a point. */
  locale?: string | undefined;
}

/** Digits with all that may belong between them; whether it is well formed is judged afterwards. */
const DIGITS = /(?:(?<![\p{sc=Latin}\d.,])[.,])?\d+(?:[.,'’]\d+| \d{3}(?!\d))*(?:e[+-]?\d+)?/iu;
/** The 千 of 千克 (kilogram) and its like belongs to the unit of measure. */
const CHINESE_UNITS = /^ ?((?:(?![千百][克米瓦卡焦帕伏赫分])[十百千万亿][零\d]*)+)/;
const WORD_UNITS: readonly (readonly [RegExp, number])[] = [
  [/^ ?(?:k|thousand)(?!\p{sc=Latin})/iu, 3],
  [/^w(?!\p{sc=Latin})/u, 4],
  [/^ ?(?:lakh|lac)s?(?!\p{sc=Latin})/iu, 5],
  [/^M(?!\p{sc=Latin})/u, 6],
  [/^ ?(?:millions?|mn|mln|mio)(?!\p{sc=Latin})/iu, 6],
  [/^ ?crores?(?!\p{sc=Latin})/iu, 7],
  [/^B(?!\p{sc=Latin})/u, 9],
  [/^ ?(?:billions?|bn|bln|mrd)(?!\p{sc=Latin})/iu, 9],
  [/^ ?(?:trillions?|tn)(?!\p{sc=Latin})/iu, 12],
];
/** These are also watts, metres, bytes and tonnes, so they multiply only money and what is counted. */
const LETTER_UNITS: Readonly<Record<string, number>> = { w: 4, m: 6, mm: 6, mil: 6, cr: 7, b: 9, t: 12 };
const MONEY = /(?:\p{Sc}|\b(?:USD|EUR|GBP|CNY|RMB|INR|Rs\.?)) ?$/u;
const COUNTED = String.raw`\b(?:view|like|follower|subscriber|download|play|user)s\b|播放|[阅閱][读讀]|[浏瀏][览覽]|[观觀]看|粉[丝絲]|[评評][论論价價]|[销銷]量|已售|收藏|[点點获獲][赞讚]`;
const COUNTED_BEFORE = new RegExp(`(?:${COUNTED}).{0,4}$`, 'i');
const COUNTED_AFTER = new RegExp(String.raw`^\+|^ ?(?:[赞讚人次元]|(?:[a-z]+ )?(?:${COUNTED}))`, 'i');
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
  const value = units === null ? scaled(digits, before, rest) : readNumeral(digits + units[1]!);
  if (value === undefined || !Number.isFinite(value)) return undefined;
  // Accounts put a debt in brackets, but pages put counts there too: the currency sign tells them apart.
  const isDebt = /(?:\(\p{Sc} ?|\p{Sc} ?\()$/u.test(before) && rest === ')' && /^[(\p{Sc} ]+$/u.test(before);
  return value !== 0 && (isDebt || MINUS.test(before)) ? -value : value;
}

function scaled(digits: number, before: string, after: string): number | undefined {
  const power = WORD_UNITS.find(([unit]) => unit.test(after))?.[1];
  if (power !== undefined) return shift(digits, power);
  const [unit, letters = ''] = /^ ?([a-z]{1,3})(?![\p{sc=Latin}²³/-])/iu.exec(after) ?? [''];
  const possible = LETTER_UNITS[letters.toLowerCase()];
  if (possible === undefined) return digits;
  if (COUNTED_BEFORE.test(before) || COUNTED_AFTER.test(after.slice(unit.length))) return shift(digits, possible);
  if (MONEY.test(before)) {
    // Set apart from a price, a letter may also be a size or start a name: "¥99 M码", "$5 T shirt". CR is a credit.
    return /^ (?:.|CR)$/.test(unit) ? undefined : shift(digits, possible);
  }
  // Alone, 1.2W is as often 12,000 as it is watts. Metres, millimetres and tonnes are in lower case.
  return /^[WM]$/.test(letters) && before === '' && after === unit ? undefined : digits;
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
