import { once } from '../../model/lazy.js';
import { allMatches, valueText } from '../characters.js';
import { NUMERALS, readNumeral, shift } from '../chinese-numerals.js';
import { only } from '../lexicon.js';
import { checkedLocale } from '../locale.js';
import type { Price } from '../parse-number.js';
import { type Money, moneyAround } from './currency.js';
import { decimalMarkIn, decimalMarkOf, DIGITS, readDigits } from './digits.js';
import { scaleOf } from './scale.js';

/** A number in a text, with what stands between it and the numbers on either side. */
interface Amount {
  /** `undefined` if it cannot be read for sure. */
  readonly value: number | undefined;
  readonly money: () => Money | undefined;
  readonly before: string;
  readonly after: string;
}

/** The 千 of 千克 (kilogram) and its like belongs to the unit of measure. */
const CHINESE_UNITS = /^ ?((?:(?![千百][克米瓦卡焦帕伏赫分])[十百千万亿][零\d]*)+)/;
/** Many words hold a numeral (一起, 十分), so one counts only alone, after a label or before a measure word. */
const SPELLED_OUT = new RegExp(
  `^(.*: ?|[共约第¥]|人民币)?(负?)([${NUMERALS}]+(?:点[${NUMERALS}]+)?)([元圆]整?|[个件条人次页章岁年天本篇名])?$`,
);
const MINUS = /(?:(?<![\p{sc=Latin}\d-])-(?:[A-Z]{0,3}\p{Sc} ?)?|负|零下|\bminus )$/iu;
/** What follows a share, or an amount in a currency's small unit. */
const HUNDREDTHS = /^ ?(?:[%‰¢折角毛]|(?:p|c|ct|cents?|pence)(?!\p{L}))/iu;
/** Most dinars have three decimals, so `9,500 dinars` has two readings until the country is known. */
const DINARS = /(?<!\p{L})(?:d[ií]n[aá]+r|динар|δηνάρ|دينار|دنانير)/iu;
const FRACTION_OR_POWER = /^ ?[¼-¾⅐-⅞⁰¹²³⁴-⁹⁻₀-₉^]/;

export function readNumber(given: unknown, tag: string | undefined): number | undefined {
  const locale = checkedLocale('parseNumber()', tag);
  const text = valueText(given) ?? '';
  const tidy = /[,.]-|\p{Sc}/u.test(text) ? withPlainCents(text) : text;
  return only(amountsIn(tidy, locale, tidy !== text))?.value;
}

export function readPrice(given: unknown, tag: string | undefined): Price | undefined {
  const locale = checkedLocale('parsePrice()', tag);
  const amounts = amountsIn(withPlainCents(valueText(given) ?? ''), locale, true);
  const prices = amounts.length === 1 ? amounts : amounts.filter(hasOwnCurrency);
  const [price] = prices;
  const currencyOf = ({ money }: Amount): string | undefined => only(money()?.codes ?? []);
  // A page may hold one price twice, the second for screen readers.
  if (price?.value === undefined || prices.some((other) => other.value !== price.value)) return undefined;
  // In `9块9`, the two numbers share one sign.
  if (prices.length > 1 && !price.money()!.isFirst && prices.at(-1)!.money()!.after === prices.at(-1)!.after)
    return undefined;
  if (new Set(prices.flatMap((each) => currencyOf(each) ?? [])).size > 1) return undefined;
  if (HUNDREDTHS.test(price.after) || (/[%¢] ?$/.test(price.before) && amounts.length === 1)) return undefined;
  const isPart = (other: Amount | undefined, side: typeof joinsNext): boolean =>
    other !== undefined && !prices.includes(other) && side(price, other);
  const at = amounts.indexOf(price);
  if (isPart(amounts[at - 1], joinsPrevious) || isPart(amounts[at + 1], joinsNext)) return undefined;
  return { amount: price.value, currency: prices.map(currencyOf).find(Boolean) };
}

/** In `5 € (100 g)` and `5 € -15%` the sign belongs to the first number alone. */
function hasOwnCurrency({ money, before, after }: Amount, index: number): boolean {
  return money() !== undefined && !/^ ?%/.test(after) && !(index > 0 && money()!.isFirst && /\( ?$/.test(before));
}

/** Whether the number before a price may be the start of its range: `10 bis 20 €`. */
function joinsPrevious(price: Amount): boolean {
  return /^(?:[^\p{L}%:|()]*|\W*(?!for\b)\p{L}{1,5}\W*)$/u.test(price.money()!.before) && !price.before.includes(':');
}

/** Whether the number after a price may be the end of its range, or its cents: `$10-20`, `$19 99`, `3块5`. */
function joinsNext(price: Amount, next: Amount): boolean {
  if (/^ ?%/.test(next.after)) return false;
  return /^(?:[-~〜—至到.,' ]*| (?!(?:for|per|pro|x) )\p{L}{1,3} )$/u.test(price.money()!.after);
}

/** Rewrites the ways in which shops set cents apart: `2.499,-`, `$19⁹⁹`, `19€99`, `$119. 95`. */
function withPlainCents(text: string): string {
  const joined = (whole: string, cents: string): string => `${whole}${whole.includes('.') ? ',' : '.'}${cents}`;
  return text
    .replace(/(?<=\d[.,])(?:--?|—)(?!\d)/, '00')
    .replace(/(\d(?:[\d.,]*\d)?)[.,]?([⁰¹²³⁴-⁹]{2})(?![⁰¹²³⁴-⁹])/, (_, whole: string, cents: string) =>
      joined(whole, cents.normalize('NFKC')),
    )
    .replace(
      /^([^\d€]*)(\d[\d. ]*?)(?:€|(?<=^[\d. ]+) ?€ )(\d\d)(?![\d.,]| ?[€%\p{L}])/u,
      (_, label: string, whole: string, cents: string) => `${label}${joined(whole, cents)} €`,
    )
    .replace(/^(\p{Sc}? ?\d[\d.,]*[.,]) (\d\d ?\p{Sc}?)$/u, '$1$2');
}

/** `isPrice` says that the text is money even where it has no currency. */
function amountsIn(text: string, locale: string | undefined, isPrice: boolean): Amount[] {
  const spans: { start: number; end: number; digits: string; units: string | undefined }[] = [];
  for (const { index, 0: digits } of allMatches(DIGITS, text)) {
    if (index < (spans.at(-1)?.end ?? 0)) continue;
    const [written = '', units] = CHINESE_UNITS.exec(text.slice(index + digits.length)) ?? [];
    spans.push({ start: index, end: index + digits.length + written.length, digits, units });
  }
  if (spans.length === 0) return spelledOutIn(text, locale);
  return spans.map(({ start, end, digits, units }, index): Amount => {
    const around = [text.slice(spans[index - 1]?.end ?? 0, start), text.slice(end, spans[index + 1]?.start)] as const;
    const { power, before, after } = scaleOf(...around, locale);
    const money = once(() => (/[\p{L}\p{Sc}]/u.test(before + after) ? moneyAround(before, after, locale) : undefined));
    const isScaled = power !== 0 || units !== undefined;
    const plain = digitsValue(digits, locale, money, { isPrice, isScaled, words: `${before} ${after}` });
    const isCut = /^[.,]\d/.test(text.slice(end));
    const whole = units === undefined || plain === undefined ? plain : readNumeral(plain + units);
    const size = whole === undefined || isCut || FRACTION_OR_POWER.test(after) ? Number.NaN : shift(whole, power);
    if (!Number.isFinite(size)) return { value: undefined, money, before, after };
    const isNegative = size !== 0 && hasMinus(index === 0 ? before : `0${before}`, digits, after, money);
    return { value: isNegative ? -size : size, money, before, after };
  });
}

function digitsValue(
  digits: string,
  locale: string | undefined,
  money: Amount['money'],
  { isPrice, isScaled, words }: { isPrice: boolean; isScaled: boolean; words: string },
): number | undefined {
  const mark = locale === undefined ? '.' : decimalMarkOf(locale);
  const [usual, other] = [readDigits(digits, mark), readDigits(digits, mark === '.' ? ',' : '.')];
  // In a price, the other mark can only be a decimal one. Elsewhere, `1,5` may be a list.
  if (usual === undefined) return other !== undefined && (isPrice || money()) ? other : undefined;
  if (other === undefined || other === usual || locale !== undefined) return usual;
  if (isScaled && digits.includes('.')) return usual;
  if (DINARS.test(words) && money() === undefined) return undefined;
  if (!isPrice && money() === undefined) return usual;
  const settled = decimalMarkIn(digits, money());
  return settled === undefined ? undefined : settled === mark ? usual : other;
}

function hasMinus(before: string, digits: string, after: string, money: Amount['money']): boolean {
  if (MINUS.test(before)) return true;
  const bare = /[-(]/.test(before) || after.endsWith('-') ? money() : undefined;
  if (bare === undefined) return false;
  // Accounts put a debt in brackets, but pages put counts there too: the currency tells them apart.
  const isDebt = bare.before === '(' && bare.after === ')';
  // `€ 5,00-` is Dutch for a debt, but the dash of `¥500-` only ends the number.
  const hasMinusLast = bare.isFirst && after === '-' && /,\d\d$/.test(digits);
  return isDebt || hasMinusLast || MINUS.test(bare.before);
}

function spelledOutIn(text: string, locale: string | undefined): Amount[] {
  const [, before = '', minus, numeral, after = ''] = SPELLED_OUT.exec(text) ?? [];
  const value = numeral === undefined ? undefined : readNumeral(numeral);
  return [{ value: value && minus ? -value : value, money: () => moneyAround(before, after, locale), before, after }];
}
