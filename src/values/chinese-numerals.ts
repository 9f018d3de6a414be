const DIGITS = ['零〇○', '一壹', '二两贰', '三叁', '四肆', '五伍', '六陆', '七柒', '八捌', '九玖'];
/** The power of ten that each unit stands for. */
const UNITS: Readonly<Record<string, number>> = { 十: 1, 拾: 1, 百: 2, 佰: 2, 千: 3, 仟: 3, 万: 4, 亿: 8 };

/** Every character of a Chinese numeral, for use in a character class. */
export const NUMERALS = `${DIGITS.join('')}${Object.keys(UNITS).join('')}廿卅`;

/** Reads 二〇〇一, 二十一, 一百零五, 三点五 and mixed forms such as 1.2万 and 1亿2000万. */
export function readNumeral(numeral: string): number | undefined {
  // 两三 is "two or three", where 二〇 and 一九九 are read digit by digit.
  if (/^[一二两三四五六七八九]{2}(?:[十百千万亿]|$)/.test(numeral)) return undefined;
  const text = numeral
    .replace('廿', '2十')
    .replace('卅', '3十')
    .replace('点', '.')
    .replaceAll(/\D/g, (character) => {
      const digit = DIGITS.findIndex((spellings) => spellings.includes(character));
      return digit < 0 ? character : String(digit);
    });
  const value = valueOf(text, 0);
  return Number.isNaN(value) ? undefined : value;
}

/** Splits at the largest unit. A last digit alone counts in `impliedPower`: 一万二 is 12,000. */
function valueOf(text: string, impliedPower: number): number {
  if (/^\d+(?:\.\d+)?$/.test(text)) return shift(Number(text), text.length === 1 ? impliedPower : 0);
  const powers = text.split('').map((character) => UNITS[character] ?? 0);
  const power = Math.max(0, ...powers);
  if (power === 0) return Number.NaN;
  const at = powers.indexOf(power);
  const [before, after] = [text.slice(0, at), text.slice(at + 1)];
  const times = power === 1 && /^0?$/.test(before) ? 1 : valueOf(before, 0);
  const rest = after === '' ? 0 : valueOf(after, power - 1);
  return rest < 10 ** power ? shift(times, power) + rest : Number.NaN;
}

/** Multiplies by a power of ten in decimal, because 1.1 * 10000 is not 11000 in binary. */
export function shift(value: number, power: number): number {
  if (power === 0) return value;
  const [digits, exponent] = value.toExponential().split('e');
  return Number(`${digits}e${Number(exponent) + power}`);
}
