import { plainCharacters } from '../characters.js';
import { Lexicon } from '../lexicon.js';
import { remembered } from '../locale.js';

const UNITS = ['year', 'month', 'week', 'day', 'hour', 'minute', 'second'] as const;
const STYLES = ['long', 'short', 'narrow'] as const;
/** Between them, these take every plural form of every language. */
const COUNTS = [0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 20, 21, 22, 40, 100];
const DAYS = ['day before yesterday', 'yesterday', 'today', 'tomorrow', 'day after tomorrow'];

export interface RelativeWords {
  /** Phrases such as `vor # Stunden`, as `# hours ago`. */
  readonly spans: Lexicon<string>;
  /** `yesterday` and its kin, and `now`. */
  readonly days: Lexicon<string>;
  /** An amount of time by itself, such as `# Minuten`, and its unit. */
  readonly amounts: Lexicon<string>;
}

/** A locale's relative dates, as `Intl` writes them, with their English. */
export const relativeWordsOf = remembered((locale): RelativeWords => {
  const words = { spans: new Lexicon<string>(), days: new Lexicon<string>(), amounts: new Lexicon<string>() };
  for (const style of STYLES) {
    const numeric = new Intl.RelativeTimeFormat(locale, { style });
    for (const unit of UNITS) {
      const amount = new Intl.NumberFormat(locale, { style: 'unit', unit, unitDisplay: style });
      for (const count of COUNTS) {
        if (style !== 'narrow') words.amounts.add(phraseOf(amount.formatToParts(count)), unit);
        for (const [sign, direction] of [
          [-1, 'ago'],
          [1, 'from now'],
        ] as const) {
          const phrase = phraseOf(numeric.formatToParts(sign * count, unit));
          // Arabic and Hebrew write one and two of a thing with no number.
          words.spans.add(phrase, `${phrase.includes('#') ? '#' : count} ${unit}s ${direction}`);
        }
      }
    }
    const named = new Intl.RelativeTimeFormat(locale, { style, numeric: 'auto' });
    const learn = (count: number, unit: Intl.RelativeTimeFormatUnit, meaning: string): void => {
      const phrase = phraseOf(named.formatToParts(count, unit));
      if (!phrase.includes('#')) words.days.add(phrase, meaning);
    };
    for (const [index, day] of DAYS.entries()) learn(index - 2, 'day', day);
    learn(0, 'second', 'now');
    // These are no dates, but they change the day that they stand beside.
    for (const unit of UNITS.slice(0, 3))
      for (const count of [-1, 1]) learn(count, unit, `${count < 0 ? 'last' : 'next'} ${unit}`);
  }
  return words;
});

function phraseOf(parts: readonly { type: string; value: string }[]): string {
  return plainCharacters(parts.map(({ type, value }) => (type === 'integer' ? '#' : value)).join(''));
}
