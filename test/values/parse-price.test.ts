import { parseNumber, parsePrice, selector } from 'crawlpipe';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MOST_USED, OTHERS } from './locales.js';

// oxfmt-ignore
test.each([
  ['24,90 €', 24.9, 'EUR'], ['1.249,00 zł', 1249, 'PLN'], ['Rp 48.500', 48_500, 'IDR'], ['2.499,- kr', 2499], ['£3.350', 3.35, 'GBP'],
  ['1.299 €', 1299, 'EUR'], ['€1,299', 1299, 'EUR'], ['$1,299', 1299], ['R$ 1.299', 1299, 'BRL'], ['12.500 KWD', 12.5, 'KWD'],
  ['19€99', 19.99, 'EUR'], ['$119. 95', 119.95], ["CHF 1'299.–", 1299, 'CHF'], ['Rs.1,23,456', 123_456], ['US $12.99', 12.99, 'USD'],
  ['$100 CAD', 100, 'CAD'], ['-JP¥48,500', -48_500, 'JPY'], ['(5,00 €)', -5, 'EUR'], ['kr -5', -5], ['1,5 Mio. €', 1.5e6, 'EUR'],
  ['1 990 рублей', 1990, 'RUB'], ['200.000 đ', 200_000, 'VND'], ['1,980円(税込)', 1980, 'JPY'], ['500美元', 500, 'USD'], ['¥1.2万', 12_000],
  ['۳۰٬۰۰۰ تومان', 30_000], ['S/ 1,299.00', 1299, 'PEN'], ['Cena: 283,50 PLN brutto', 283.5, 'PLN'], ['$5 $5', 5],
])('reads %s as a price and as a number', (text, amount, currency) => {
  expect(parsePrice(text)).toEqual({ amount, currency });
  expect(parseNumber(text)).toBe(text === '$5 $5' ? undefined : amount);
});

// oxfmt-ignore
test.each([
  ['690,00', 690], ['129,00 € (-15%)', 129], ['9,99 € inkl. 19% MwSt.', 9.99], ['$5 / 100 g', 5], ['2,99 € (1 kg)', 2.99], ['2 for $5', 5],
  ['¥500-', 500], ['USD - 5.00', 5], ['€ 5,00-', -5], ['2 € 50', 2.5], ['9 € 9 €', 9], ['9元 9元', 9],
])('finds the price in %s', (text, amount) => expect(parsePrice(text)?.amount).toBe(amount));

// oxfmt-ignore
test.each([
  '', 'Free', '40% OFF', '99¢', '50p', '$10-20', '10 bis 20 €', '€5 - €9', 'Was $120 Now $60', '$19 99', '3块5', '9块9', '5元5包邮', '129.900', '$1.299', '1,659 €/l',
  '15.08.2017', '$ 250 mil', '$ 7 millones', '2,3 млн ₽', '$19.99¹', '9,500 dinars tunisiens', '9,500 دينار', undefined,
])('makes no guess at %j', (text) => expect(parsePrice(text)).toBeUndefined());

// oxfmt-ignore
test.each([
  ['$5', 'en-CA', 5, 'CAD'], ['$5', 'es', 5, undefined], ['Z$5', 'en', 5, undefined], ['¥99', 'zh', 99, 'CNY'], ['¥99', 'ja', 99, 'JPY'],
  ['99元', 'zh-TW', 99, 'TWD'], ['49 kr', 'sv', 49, 'SEK'], ['$1.299', 'es-CL', 1299, 'CLP'], ['14.96 €', 'de', 14.96, 'EUR'],
  ['$ 250 mil', 'es-MX', 250_000, 'MXN'], ['5천만원', 'ko', 5e7, 'KRW'],
])('%s in %s', (text, locale, amount, currency) => expect(parsePrice(text, { locale })).toEqual({ amount, currency }));

// oxfmt-ignore
test.each([
  ['$ 250 mil', 'es', 250_000], ['$ 7 millones', 'es', 7e6], ['2,3 млн', 'ru', 2.3e6], ['3.5만', 'ko', 35_000], ['5 mil millones', 'es', 5e9],
  ['elfu 2.3', 'sw', 2300], ['12 tys. zł', 'pl', 12_000],
])('reads %s in %s, and refuses it without', (text, locale, value) => {
  expect([parseNumber(text, { locale }), parseNumber(text)]).toEqual([value, undefined]);
});

test('words that multiply nothing are labels', () => {
  for (const text of ['5 miles', '5 stars', '5 Kommentare', '5 отзывов', '5 t', '5个'])
    expect(parseNumber(text), text).toBe(5);
  for (const text of ['3个亿', '5백만원', '2 dozen', '1 and a half']) expect(parseNumber(text), text).toBeUndefined();
  expect(parseNumber('$5 T shirt', { locale: 'en' })).toBeUndefined();
  expect([parseNumber('2 Billionen', { locale: 'de' }), parseNumber('2 B', { locale: 'tr' })]).toEqual([2e12, 2000]);
});

test('raised cents are cents, and a power is no number', () => {
  const numberIn = (html: string) => parseNumber(selector(`<p>${html}`).text('p'));
  expect(['$19<sup>99</sup>', '1.299<sup>99</sup> €', '10<sup>12</sup>'].map(numberIn)).toEqual([
    19.99,
    1299.99,
    undefined,
  ]);
});

test('what Intl writes is read back right or refused', { timeout: 60_000 }, () => {
  const cases = [...MOST_USED, ...OTHERS].flatMap((locale, seed) => {
    const amounts = fc.sample(fc.integer({ min: -999_999, max: 999_999 }), { seed, numRuns: 3, unbiased: true });
    const prices = ['USD', 'EUR', 'JPY', 'BRL', 'SEK', 'KWD'].flatMap((currency) =>
      [{}, { currencyDisplay: 'code' }, { currencySign: 'accounting' }].flatMap((options) => {
        const format = new Intl.NumberFormat(locale, { style: 'currency', currency, ...options });
        return amounts.map((amount) => [format.format(amount), { amount, currency }, parsePrice] as const);
      }),
    );
    const numbers = (['short', 'long'] as const).flatMap((compactDisplay) => {
      const format = new Intl.NumberFormat(locale, { notation: 'compact', compactDisplay });
      const values = Array.from({ length: 11 }, (_, power) =>
        [1000, -2300, 7000].map((each) => each * 10 ** power),
      ).flat();
      return values.map((value) => [format.format(value), value, parseNumber] as const);
    });
    return [...prices, ...numbers].map(([text, value, parse]) => ({
      locale,
      text,
      value,
      read: parse(text, { locale }),
    }));
  });
  expect(cases.filter(({ value, read = value }) => JSON.stringify(read) !== JSON.stringify(value))).toEqual([]);
  const common = cases.filter(({ locale }) => MOST_USED.includes(locale));
  expect(common.filter(({ read }) => read !== undefined).length / common.length).toBeGreaterThan(0.98);
});
