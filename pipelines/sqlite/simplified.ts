import { createRequire } from 'node:module';

type Convert = (text: string) => string;

const HAN = /\p{sc=Han}/gu;
const MAY_HAVE_HAN = /[\u3400-\u9FFF\uD840-\uD8BF]/;
const known = new Map<string, string>();
let converters: Convert[] | undefined;

/**
 * A text with its traditional Chinese characters simplified, each in its place. OpenCC converts by phrase, which would
 * treat a word differently in a query and in a sentence, so it is asked about one character at a time.
 */
export function simplified(text: string): string {
  return MAY_HAVE_HAN.test(text)
    ? text.replaceAll(HAN, (character) => known.get(character) ?? lookUp(character))
    : text;
}

function lookUp(character: string): string {
  converters ??= ['tw', 'hk'].map((from) => {
    const { Converter } = createRequire(import.meta.url)('opencc-js/t2cn') as {
      Converter: (options: object) => Convert;
    };
    return Converter({ from, to: 'cn' });
  });
  // Some simplified characters are traditional ones too. After a second round, both spellings end at the same one.
  const converted = [...converters, ...converters].reduce((text, convert) => convert(text), character);
  const result = converted.length === character.length ? converted : character;
  known.set(character, result);
  return result;
}
