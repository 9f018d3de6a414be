const TRADITIONAL = '萬億兩點時鐘個週後號剛現禮間負貳參陸約';
const SIMPLIFIED = '万亿两点时钟个周后号刚现礼间负贰叁陆约';
/** Marks, and the plain ones that they stand for. */
const FROM = `${TRADITIONAL}\u2010\u2011\u2012\u2013\u2212٫٬،’ʼ`;
const TO = `${SIMPLIFIED}-----.,,''`;
const UNPLAIN = new RegExp(String.raw`[${FROM}\uff01-\uff5e\uffe0-\uffe6]|[^\P{Nd}0-9]`, 'gu');

/** Longer texts are prose, in which any one date or number would be a guess. */
const MAX_VALUE_LENGTH = 1000;

/** The text in plain characters, or `undefined` if it is no text or too long to be one value. */
export function valueText(text: unknown): string | undefined {
  const plain = typeof text === 'string' ? text.replaceAll(/\s+/g, ' ').trim() : undefined;
  return plain === undefined || plain.length > MAX_VALUE_LENGTH ? undefined : plainCharacters(plain);
}

/**
 * One spelling for the characters that dates and numbers are made of. It is narrower than NFKC, which would turn
 * `10²` into `102`.
 */
export function plainCharacters(text: string): string {
  if (!/[^ -~]/.test(text)) return text.trim();
  return text
    .normalize()
    .replaceAll(/[\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069]/g, '')
    .replaceAll(
      UNPLAIN,
      (character) => TO[FROM.indexOf(character)] ?? digitOf(character) ?? character.normalize('NFKC'),
    )
    .replaceAll(/\s+/g, ' ')
    .trim();
}

/** Unicode keeps each script's digits in a row, from zero. */
function digitOf(character: string): string | undefined {
  let count = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint(character.codePointAt(0)! - count))) count++;
  return count === 0 ? undefined : String((count - 1) % 10);
}

/** Every match of a global regex that cannot match nothing. `matchAll` would copy the regex first, which is slow. */
export function allMatches(pattern: RegExp, text: string): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  for (let match; (match = pattern.exec(text)) !== null;) matches.push(match);
  return matches;
}
