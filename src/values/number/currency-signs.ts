import { once } from '../../model/lazy.js';
import { plainCharacters } from '../characters.js';
import { remembered } from '../locale.js';

/** The currencies that each sign or name stands for. */
export type Signs = ReadonlyMap<string, ReadonlySet<string>>;

/** What shops write, and `Intl` does not. Some say only that a number is money. */
// oxfmt-ignore
const CUSTOMARY: Readonly<Record<string, string>> = {
  'euro euros eur евро': 'EUR', 'usd': 'USD', 'gbp': 'GBP', 'руб рубль рубля рублей р': 'RUB BYN', 'грн': 'UAH', 'TL': 'TRY',
  'rmb yuan': 'CNY', '元 块 塊': 'CNY TWD HKD MOP', '円 yen': 'JPY', '원': 'KRW', 'đ vnđ': 'VND', 'บาท': 'THB', 'SFr': 'CHF',
  'Fr': 'CHF XOF XAF', 'Rs ₨': 'INR PKR LKR NPR MUR', 'र रु': 'INR NPR', 'zl': 'PLN', 'S$': 'SGD', 'C$': 'CAD', 'CDN$': 'CAD',
  'U$S U$': 'USD', 'DT': 'TND', 'KD': 'KWD', 'BD': 'BHD', 'JD': 'JOD', 'dollar dollars peso pesos تومان': '',
};

const codes = once(() => Intl.supportedValuesOf('currency'));

/** A currency's code starts with that of its country, which has a likely language. */
export const homeOf = remembered((code): string => {
  const { language, region } = new Intl.Locale(`und-${code.slice(0, 2)}`).maximize();
  const [known] = Intl.NumberFormat.supportedLocalesOf(`${language}-${region}`);
  return known ?? 'en';
});

/** `Intl` gives the years of a currency that has been replaced. */
const current = once(() => {
  const names = new Intl.DisplayNames('en', { type: 'currency' });
  return codes().filter((code) => !/\(\d{4}/.test(names.of(code)!) && code !== 'XXX');
});

function signOf(locale: string, currency: string, currencyDisplay: 'symbol' | 'narrowSymbol' = 'symbol'): string {
  const parts = new Intl.NumberFormat(locale, { style: 'currency', currency, currencyDisplay }).formatToParts(1);
  return parts.find(({ type }) => type === 'currency')?.value ?? currency;
}

function add(signs: Map<string, Set<string>>, written: string, ...meanings: string[]): void {
  const sign = plainCharacters(written).replace(/\.$/, '');
  if (sign === '') return;
  // A sign may be in capitals, but only a name may lose them: `ft` is no forint.
  const spellings = [
    sign,
    sign[0]!.toUpperCase() + sign.slice(1),
    sign.toUpperCase(),
    sign.length > 4 ? sign.toLowerCase() : sign,
  ];
  for (const spelling of spellings) signs.set(spelling, new Set([...(signs.get(spelling) ?? []), ...meanings]));
}

/** The signs and names that a locale gives to currencies. */
export const signsOf = remembered((locale): Signs => {
  const signs = new Map<string, Set<string>>();
  const names = new Intl.DisplayNames(locale, { type: 'currency' });
  for (const code of current()) {
    add(signs, signOf(locale, code), code);
    add(signs, names.of(code)!, code);
  }
  return signs;
});

/** Every currency's code, its sign at home and in English, and its name in English and Chinese. */
export const everySign = once((): Signs => {
  const signs = new Map<string, Set<string>>();
  const names = ['en', 'zh', 'zh-TW'].map((locale) => new Intl.DisplayNames(locale, { type: 'currency' }));
  for (const code of codes()) add(signs, code, code);
  for (const code of current()) {
    const spellings = [signOf('en', code), signOf('en', code, 'narrowSymbol'), signOf(homeOf(code), code)];
    for (const sign of [...spellings, ...names.map((each) => each.of(code)!), `${names[0]!.of(code)}s`])
      add(signs, sign, code);
    // A sign that several countries share may have the country on either side: US $, $CA, JP¥.
    const [country, shared] = [code.slice(0, 2), spellings.find((sign) => /^[$£¥]$/.test(sign))];
    for (const gap of shared === undefined ? [] : ['', ' ']) {
      for (const sign of [country + gap + shared, shared + gap + country]) add(signs, sign, code);
    }
  }
  for (const [spellings, meanings] of Object.entries(CUSTOMARY)) {
    for (const sign of spellings.split(' ')) add(signs, sign, ...(meanings.match(/\w+/g) ?? []));
  }
  return signs;
});
