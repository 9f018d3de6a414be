import { once } from '../../model/lazy.js';
import { plainCharacters } from '../characters.js';
import { fold, UNSPACED } from '../lexicon.js';
import { remembered } from '../locale.js';

/** A word for thousands, millions and so on. */
export interface ScaleWord {
  readonly word: string;
  readonly power: number;
  /** Swahili puts it before its number. */
  readonly isFirst: boolean;
  /** Whether a space parts it from the digits. */
  readonly isApart: boolean;
}

/** Between them, these take every plural form of every language. */
const MULTIPLES = [1, 1.5, 2, 3, 5];

/** A locale's words, as `Intl` writes them in compact numbers. The longest comes first. */
export const scaleWordsOf = remembered((locale): ScaleWord[] => learn(locale, MULTIPLES));

function learn(locale: string, multiples: readonly number[]): ScaleWord[] {
  const words = new Map<string, ScaleWord>();
  for (const compactDisplay of ['short', 'long'] as const) {
    const format = new Intl.NumberFormat(locale, { notation: 'compact', compactDisplay, numberingSystem: 'latn' });
    for (let exponent = 3; exponent <= 14; exponent++) {
      for (const value of multiples.map((multiple) => multiple * 10 ** exponent)) {
        const [, first, digits, last] =
          /^(\D*)(\d(?:[\d.,' ]*\d)?)(\D*)$/.exec(plainCharacters(format.format(value))) ?? [];
        const word = (first || last)?.trim().replace(/\.$/, '');
        if (!word) continue;
        const shown = Number(digits!.replaceAll(/\D(?=\d{3})/g, '').replace(',', '.'));
        const power = Math.round(Math.log10(value / shown));
        const key = first ? `${word} #` : word;
        // A word that the data gives two sizes, or that needs a second on the other side, cannot be trusted.
        const isSure = (words.get(key)?.power ?? power) === power && !(first && last);
        words.set(key, {
          word,
          power: isSure ? power : Number.NaN,
          isFirst: Boolean(first),
          isApart: last!.startsWith(' '),
        });
      }
    }
  }
  return [...words.values()].sort((a, b) => Number(b.isFirst) - Number(a.isFirst) || b.word.length - a.word.length);
}

/** The words of every language that `Intl` knows, folded. It lists no languages, but says which of some it has. */
const everyWord = once(() => {
  const letters = 'abcdefghijklmnopqrstuvwxyz'.split('');
  const tags = letters.flatMap((first) => letters.map((second) => first + second));
  const locales = Intl.NumberFormat.supportedLocalesOf([...tags, 'fil', 'yue', 'pt-PT', 'sr-Latn', 'fr-CA', 'en-IN']);
  const all = locales.flatMap((locale) => learn(locale, [1, 2, 5]));
  const wordsOf = (isFirst: boolean): string[] => [
    ...new Set(
      all.filter((each) => each.isFirst === isFirst).map(({ word }) => /^[\p{L}\p{M}]*/u.exec(fold(word))![0]),
    ),
  ];
  const last = wordsOf(false).filter(Boolean);
  return {
    first: new Set(wordsOf(true).filter((word) => word.length > 3)),
    last: new Set(last),
    // A long word may have any ending, and where words touch, one may have another in front: 백만, "a hundred 10,000".
    stems: new RegExp(`^(?:${last.filter((word) => word.length > (/[a-z]/.test(word) ? 5 : 3)).join('|')})`),
    unspaced: new RegExp(
      `^.?(?:${last.filter((word) => UNSPACED.test(word) && !/^\p{sc=Thai}.?$/u.test(word)).join('|')})`,
    ),
  };
});

/** Whether some language multiplies a number by the word that follows it. */
export function mayScaleAfter(word: string): boolean {
  const { last, stems, unspaced } = everyWord();
  const folded = fold(word);
  return last.has(folded) || stems.test(folded) || unspaced.test(folded);
}

/** Whether some language multiplies a number by the word before it. */
export function mayScaleBefore(word: string): boolean {
  return everyWord().first.has(fold(word));
}
