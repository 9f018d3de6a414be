import { parseNumber } from 'crawlpipe';
import fc from 'fast-check';
import { expect, test } from 'vitest';

// oxfmt-ignore
test.each(Object.entries({
  '1,234.5': 1234.5, '¥ 99': 99, '￥９９．５０': 99.5, '１，２３４': 1234, '1 234 567': 1_234_567, "1'234.5": 1234.5, '12,34,567': 1_234_567,
  '.5': 0.5, '$.99': 0.99, 'Rs.99': 99, 'It costs 5.': 5, '1.5e3': 1500, '12%': 12, '100 m²': 100, '5km': 5, '评论(12)': 12,
  '-5': -5, '−5 °C': -5, '-$5.50': -5.5, '$-5': -5, '($1,200)': -1200, 'SKU-123': 123, 'Price - 5': 5, '负3': -3,
  '1.2万': 12_000, '1.1 萬': 11_000, '10万+': 100_000, '3.5億': 3.5e8, '1亿2000万': 1.2e8, '1.5万亿': 1.5e12, '3千万': 3e7, '1万2': 12_000,
  '1,234万元': 12_340_000, '5千克': 5, '3.4k views': 3400, '1.2w': 12_000, '$2.5M': 2.5e6, '1.1 billion': 1.1e9, '64 MB': 64,
  '$1.2m': 1.2e6, '£5m': 5e6, '$3 Bn': 3e9, '$1.2T': 1.2e12, '5 MILLION': 5e6, '1.2m views': 1.2e6, '₹2.5 Cr': 2.5e7, '1 lakh': 1e5,
  '1.2W+': 12_000, '播放 1.2W': 12_000, '3W人': 30_000, '功率：60W': 60, '5m': 5, '5 mm': 5, '$5/m': 5, '$9 T-shirt': 9,
  '5m cable for users': 5, '2m monthly users': 2e6, '播放量：3W': 30_000,
  十二: 12, 一百零五: 105, 两万五: 25_000, 一千零十: 1010, 三点一四: 3.14, 共二十三条: 23, 壹仟贰佰元整: 1200, 零: 0,
}))('reads %s', (text, value) => expect(parseNumber(text)).toBe(value));

// oxfmt-ignore
test.each([
  '', 'free', '1,5', '1.234,5', '0,123', '1.2.3', '10-20', '3 for $5', '2001-06-01', '1/2', '1½', '10²', '1e999', '12345678901234567890',
  '一起', '万一', '十分好', '两三个', '3万万万5亿亿x2', '10多万', '1.2W', '1.2 M', '¥99 M码', '$5 T shirt', '$100.00 CR', undefined, null,
])('makes no guess at %j', (text) => expect(parseNumber(text)).toBeUndefined());

test('reads decimal commas when told the locale', () => {
  expect(parseNumber('1.234,50 €', { locale: 'de' })).toBe(1234.5);
  expect(parseNumber('1.234', { locale: 'pt_BR' })).toBe(1234);
  expect(parseNumber('1.5', { locale: 'de' })).toBeUndefined();
  expect(() => parseNumber('1', { locale: 'german' })).toThrow('"german" is not a locale');
});

test('reads back what Intl writes', () => {
  const locales = fc.constantFrom('en', 'de', 'fr', 'de-CH', 'en-IN', 'ru', 'zh', 'sv', 'es');
  const property = fc.property(fc.integer(), locales, (cents, locale) => {
    expect(parseNumber((cents / 100).toLocaleString(locale), { locale })).toBe(cents / 100);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
