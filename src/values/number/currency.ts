import { only, UNSPACED } from '../lexicon.js';
import { remembered } from '../locale.js';
import { everySign, signsOf } from './currency-signs.js';

/** The currency that stands next to a number, and the text without it. */
export interface Money {
  /** The ISO 4217 codes that it may be. */
  readonly codes: readonly string[];
  /** Whether its sign comes before the number. */
  readonly isFirst: boolean;
  readonly before: string;
  readonly after: string;
}

const MAX_SIGN_LENGTH = 40;
/** Others use these signs too, but add a letter wherever that could be in doubt. */
const USUAL: Readonly<Record<string, string>> = {
  '£': 'GBP',
  '₩': 'KRW',
  '₽': 'RUB',
  руб: 'RUB',
  рублей: 'RUB',
  рубля: 'RUB',
};

const regionOf = remembered((locale) => new Intl.Locale(locale).maximize().region ?? '');

/** Finds a currency on either side of a number, or on both, as in `$100 CAD`. */
export function moneyAround(before: string, after: string, locale: string | undefined): Money | undefined {
  const signs: string[] = [];
  let [left, right] = [before, after];
  const isSign = (sign: string): boolean =>
    everySign().has(sign) || /^\p{Sc}$/u.test(sign) || (locale !== undefined && signsOf(locale).has(sign));

  for (let count = 0; count < 2; count++) {
    const [gap] = /[-.:( ]{0,3}$/.exec(left)!;
    const text = left.slice(0, left.length - gap.length);
    const sign = longest(
      text.length,
      (length) => text.slice(-length),
      (each) => isSign(each) && startsWord(text, each),
    );
    if (sign === undefined || (count > 0 && sign.length < 2)) break;
    signs.push(sign);
    // The minus of `$-5` stays, and the dash of `USD - 5` does not.
    left = text.slice(0, -sign.length) + gap.replaceAll(/- |[.: ]/g, '');
  }
  const isFirst = signs.length > 0;
  for (let count = 0; count < 2; count++) {
    const text = right.replace(/^\)? ?(?:de )?/, '');
    const sign = longest(
      text.length,
      (length) => text.slice(0, length),
      (each) => isSign(each) && endsWord(text, each),
    );
    if (sign === undefined) break;
    signs.push(sign);
    right = (right.startsWith(')') ? ')' : '') + text.slice(sign.length).replace(/^\./, '');
  }
  if (signs.length === 0) return undefined;
  // Letters that are not known make a dollar some other dollar.
  const isQualified = isFirst
    ? /(?<![A-Za-z])[A-Z]{1,3}[-(]*$/.test(left) && signs[0] === '$' && !/ \$/.test(before)
    : false;
  return { codes: isQualified ? [] : codesOf(signs, locale), isFirst, before: left, after: right };
}

function longest(most: number, cut: (length: number) => string, fits: (sign: string) => boolean): string | undefined {
  for (let length = Math.min(most, MAX_SIGN_LENGTH); length > 0; length--) if (fits(cut(length))) return cut(length);
  return undefined;
}

function startsWord(text: string, sign: string): boolean {
  const lead = text.slice(0, -sign.length);
  // One letter is a currency only where it cannot be a size or a grade.
  if (/^\p{L}$/u.test(sign)) return !/[\p{L}\p{M}] ?$/u.test(lead);
  return !/^\p{L}/u.test(sign) || UNSPACED.test(sign + lead.slice(-1)) || !/[\p{L}\p{M}]$/u.test(lead);
}

function endsWord(text: string, sign: string): boolean {
  if (/^[A-Za-z]$/.test(sign)) return false;
  return (
    !/[\p{L}\p{M}]$/u.test(sign) ||
    UNSPACED.test(sign) ||
    !/^(?:[\p{L}\p{M}](?<!\p{sc=Han}))/u.test(text.slice(sign.length))
  );
}

/** What all the signs may mean, narrowed by the locale's own use of them and then by its country. */
function codesOf(signs: readonly string[], locale: string | undefined): string[] {
  const own = (sign: string): string[] => (locale === undefined ? [] : [...(signsOf(locale).get(sign) ?? [])]);
  const meanings = signs.map((sign) => new Set([...own(sign), ...(everySign().get(sign) ?? [])]));
  const codes = [...meanings[0]!].filter((code) => meanings.every((each) => each.has(code)));
  const pick = (fits: (code: string) => boolean): string | undefined => only(codes.filter(fits));
  const [sign] = signs as [string];
  const code =
    pick((each) => own(sign).includes(each)) ??
    pick((each) => locale !== undefined && each.startsWith(regionOf(locale))) ??
    pick((each) => each === USUAL[sign.toLowerCase()]);
  return code === undefined ? codes : [code];
}
