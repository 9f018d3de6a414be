import { COUNTED } from '../counts.js';
import { fold, UNSPACED } from '../lexicon.js';
import { mayScaleAfter, mayScaleBefore, scaleWordsOf } from './scale-words.js';

/** The power of ten that the words around some digits stand for, and the text without those words. */
export interface Scale {
  /** NaN if a word may be a multiplier, but cannot be read. */
  readonly power: number;
  readonly before: string;
  readonly after: string;
}

const english = (words: string, flags = 'iu'): RegExp =>
  new RegExp(String.raw`^${words}(?![\p{sc=Latin}\p{M}])\.?`, flags);

const WORD_UNITS: readonly (readonly [RegExp, number])[] = [
  [english(' ?hundreds?'), 2],
  [english(' ?(?:k|thousands?|tsd)'), 3],
  [english('w', 'u'), 4],
  [english(' ?(?:lakh|lac)s?'), 5],
  [english('M', 'u'), 6],
  [english(' ?(?:millions?|mn|mln|mio)'), 6],
  [english(' ?crores?'), 7],
  [english('B', 'u'), 9],
  [english(' ?(?:billions?|bn|bln|mrd)'), 9],
  [english(' ?(?:trillions?|tn)'), 12],
];
/** These are also watts, metres, bytes and tonnes, so they multiply only money and what is counted. */
const LETTER_UNITS = new Map(Object.entries({ w: 4, m: 6, mm: 6, cr: 7, b: 9, t: 12 }));
/** Units of measure that some language also has for a multiplier. */
const MEASURE = /^(?:[gmlhtAV]|m[milg]|min|k[gmwt]|[KMGT]B|kB|in|ft|cm|oz|lbs?|ha)$/;
const VAGUE =
  /^ ?(?:dozen|grand|mill?|bill?|mille|and a (?:half|quarter))(?!\p{L})|^[个個]?半(?![年价價])|^[多余][十百千万亿]/iu;
const MONEY_BEFORE = /(?:\p{Sc}|\b(?:USD|EUR|GBP|CNY|RMB|INR|Rs\.?)) ?$/u;
const MONEY_AFTER = /^ ?(?:\p{Sc}|(?:USD|EUR|GBP|CNY|RMB|INR)\b)/u;
const COUNTED_BEFORE = new RegExp(`(?:${COUNTED}).{0,4}$`, 'i');
const COUNTED_AFTER = new RegExp(String.raw`^\+|^ ?(?:[人次元]|(?:[a-z]+ )?(?:${COUNTED}))`, 'i');
/** Words that need no search through every language. */
const PLAIN_WORD = new RegExp(`^(?:${COUNTED}|[元円件条條人次页頁篇]|[千百][克米瓦卡焦帕伏赫分])`, 'i');

export function scaleOf(before: string, after: string, locale: string | undefined): Scale {
  const scale =
    (locale === undefined ? undefined : inLocale(before, after, locale)) ?? inEnglish(before, after, locale);
  if (scale === undefined) return { power: isDoubtful(before, after) ? Number.NaN : 0, before, after };
  // In "2 thousand million" and "5천만" the second word multiplies the first.
  const next = scaleOf('', scale.after, locale);
  const power = next.power === 0 || next.power > scale.power ? scale.power + next.power : Number.NaN;
  return { power, before: scale.before, after: next.after };
}

function inLocale(before: string, after: string, locale: string): Scale | undefined {
  for (const { word, power, isFirst, isApart } of scaleWordsOf(locale)) {
    const text = isFirst ? before.trimEnd() : after.trimStart();
    const [found, rest] = isFirst
      ? [text.slice(-word.length), text.slice(0, -word.length)]
      : [text.slice(0, word.length), text.slice(word.length)];
    // Case tells 5 M from 5 m.
    if (found !== word && (word.length < 3 || fold(found) !== fold(word))) continue;
    if (!UNSPACED.test(word) && (isFirst ? /[\p{L}\p{M}]$/u : /^[\p{L}\p{M}²³]|^-\p{L}/u).test(rest)) continue;
    // Where `5T` is a trillion, the T of `$5 T shirt` is not.
    if (PLAIN_WORD.test(text) || (/^[A-Z]$/i.test(word) && !isApart && !isFirst && after.startsWith(' '))) continue;
    return isFirst ? { power, before: rest, after } : { power, before, after: rest.replace(/^\./, '') };
  }
  return undefined;
}

function inEnglish(before: string, after: string, locale: string | undefined): Scale | undefined {
  if (!/^ ?[a-z]/i.test(after)) return undefined;
  for (const [unit, power] of WORD_UNITS) {
    const [word] = unit.exec(after) ?? [];
    if (word === undefined) continue;
    // In most other languages a billion is a million million.
    const isForeign = power > 7 && /illion/i.test(word) && locale !== undefined && !/^en\b/.test(locale);
    return { power: isForeign ? Number.NaN : power, before, after: after.slice(word.length) };
  }
  const [unit, letters = ''] = /^ ?([a-z]{1,2})(?![\p{sc=Latin}²³/-])/iu.exec(after) ?? [''];
  const power = LETTER_UNITS.get(letters.toLowerCase());
  if (power === undefined) return undefined;
  const rest = after.slice(unit.length);
  if (COUNTED_BEFORE.test(before) || COUNTED_AFTER.test(rest)) return { power, before, after: rest };
  if (!MONEY_BEFORE.test(before) && !MONEY_AFTER.test(rest)) return undefined;
  // Set apart from a price, a letter may also be a size or start a name: "¥99 M码", "$5 T shirt". CR is a credit.
  const isClear = !/^ (?:.|CR)$/.test(unit) || (letters === 'M' && MONEY_AFTER.test(rest));
  return { power: isClear ? power : Number.NaN, before, after: rest };
}

function isDoubtful(before: string, after: string): boolean {
  if (VAGUE.test(after)) return true;
  const [, label] = /((?:\p{L}\p{M}*){4,}) ?-?$/u.exec(before.slice(-20)) ?? [];
  if (label !== undefined && after === '' && !UNSPACED.test(label) && mayScaleBefore(label)) return true;
  const [unit, word] = /^ ?([\p{L}\p{M}]+)(?![\p{L}\p{M}²³]|[/-]\p{L})\.?/u.exec(after) ?? [];
  if (word === undefined || PLAIN_WORD.test(word)) return false;
  const isMoney = MONEY_BEFORE.test(before) || MONEY_AFTER.test(after.slice(unit!.length));
  if (MEASURE.test(word)) return isMoney && mayScaleAfter(word);
  // Alone, 1.2W is as often 12,000 as it is watts. Under a label, a letter is a unit.
  if (/^[a-z]$/i.test(word) && !isMoney)
    return !/\p{L}/u.test(before) && after === unit && (word === 'W' || mayScaleAfter(word));
  return mayScaleAfter(word);
}
