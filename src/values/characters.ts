const TRADITIONAL = '萬億兩點時鐘個週後號剛現禮間負貳參陸約';
const SIMPLIFIED = '万亿两点时钟个周后号刚现礼间负贰叁陆约';
const TRADITIONAL_CHARACTER = new RegExp(`[${TRADITIONAL}]`, 'g');

/** Longer texts are prose, in which any one date or number would be a guess. */
export const MAX_VALUE_LENGTH = 1000;

/**
 * One spelling for the characters that dates and numbers are made of. It is narrower than NFKC, which would turn
 * `10²` into `102`.
 */
export function plainCharacters(text: string): string {
  return text
    .replaceAll(/[\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufeff]/g, '')
    .replaceAll(/[\uff01-\uff5e]/g, (wide) => wide.normalize('NFKC'))
    .replaceAll(/[\u2010-\u2013\u2212]/g, '-')
    .replaceAll(TRADITIONAL_CHARACTER, (character) => SIMPLIFIED[TRADITIONAL.indexOf(character)]!)
    .replaceAll(/\s+/g, ' ')
    .trim();
}
