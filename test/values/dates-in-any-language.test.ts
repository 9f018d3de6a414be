import { parseDate } from 'crawlpipe';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MOST_USED, OTHERS } from './locales.js';

// A Monday.
const now = Date.UTC(2026, 5, 15, 12);
const read = (text: string, options = {}) => parseDate(text, { now, timeZone: 'UTC', ...options });
const utc = (iso: string) => new Date(iso.includes('T') ? `${iso}Z` : iso);

// oxfmt-ignore
test.each([
  ['mar. 14 mai 2024', 'fr', '2024-05-14'], ['mar, 14 may 2024', 'es', '2024-05-14'], ['jue, 14 mar 2024', 'es', '2024-03-14'],
  ['3. Mrz 2024', 'de', '2024-03-03'], ['9 Mart 2022', 'tr', '2022-03-09'], ['9 MAYIS 2022', 'tr', '2022-05-09'],
  ['14 de agosto de 2024', 'es', '2024-08-14'], ['14 fevrier 2024', 'fr', '2024-02-14'], ['14. Mai', 'de', '2026-05-14'],
  ['Veröffentlicht am 14. Mai 2024 um 18:30 Uhr von Anna', 'de', '2024-05-14T18:30'], ['12:30 am 14.05.2024', 'de', '2024-05-14T12:30'],
  ['14.05.2024 18:30 MESZ', 'de', '2024-05-14T16:30'], ['14. Mai 2024 | 3 Kommentare', 'de', '2024-05-14'],
  ['Publié le 1er mai 2024 à 18h30', 'fr', '2024-05-01T18:30'], ['14 de mayo de 2024 a las 6:30 h', 'es', '2024-05-14T06:30'],
  ['14 de mayo de 2024, 6 de la tarde', 'es', '2024-05-14T18:00'], ['14 мая 2024 года в 18:30 МСК', 'ru', '2024-05-14T15:30'],
  ['14 mei 2024 om 18.30 uur', 'nl', '2024-05-14T18:30'], ['14 maja 2024 r., godz. 18:30', 'pl', '2024-05-14T18:30'],
  ['2024.05.14 오후 3:20', 'ko', '2024-05-14T15:20'], ['ngày 14 tháng 05 năm 2024', 'vi', '2024-05-14'],
  ['民國113年5月25日', 'zh-TW', '2024-05-25'], ['令和元年5月1日', 'ja', '2019-05-01'], ['14 พ.ค. 67', 'th', '2024-05-14'],
  ['14 พฤษภาคม 2024', 'th', '2024-05-14'], ['۲۵ اردیبهشت ۱۴۰۳', 'fa', '2024-05-14'],
  ['3/5/24', 'en-US', '2024-03-05'], ['3/5/24', 'en_GB', '2024-05-03'], ['May 14, 2024 6:30 PM Eastern Time', 'en', '2024-05-14T22:30'],
  ['vor 3 Stunden', 'de', '2026-06-15T09:00'], ['hace 2 días', 'es', '2026-06-13T12:00'], ['вчера в 18:30', 'ru', '2026-06-14T18:30'],
  ['ayer a las 18:30', 'es', '2026-06-14T18:30'], ['Tue, 14 May 2024 18:30:00 +0200', 'de', '2024-05-14T16:30'],
  ['December 14, 202311:30 AM', undefined, '2023-12-14T11:30'], ['14/05/2024 6:30 p. m.', undefined, '2024-05-14T18:30'],
  ['May 14, 2024 6:30 in the evening', undefined, '2024-05-14T18:30'], ['Sat, June 20', undefined, '2026-06-20'],
])('reads %s in %s', (text, locale, iso) => expect(read(text, { locale })).toEqual(utc(iso)));

// oxfmt-ignore
test.each([
  ['mar. 14 mai 2024'], ['mar 14 mai'], ['14.05.2024 um 18:30 Uhr'], ['2024.05.14 오후 3:20'], ['March 5, 2024 6-8pm'], ['May 14, 2024 at 6'],
  ['May 14, 2024 at midnight'], ['May 14, 2024 1830 hrs'], ['May 14, 2024 6:30 PM Eastern'], ['14.05.2024 18:30 MESZ'],
  ['May 14, 2024 6:30 PM (London time)'], ['美东时间5月14日 9:30'], ['2024年5月14日 6:30 晚上'], ['14/05/2024 6:30 CH'], ['CH 6:30 14/05/2024'],
  ['May 14 & 15, 2024'], ['14 and 15 May 2024'], ['May 14, 2024, 6:00 pm to 8:00 pm'], ['2 days before May 14, 2024'], ['a year ago today'],
  ['a quarter of an hour ago'], ['May 14 last year'], ['March 15, 1044 BC'], ['14/05/2567'], ['1403/02/25'], ['一昨日'], ['Q2 May 2024'],
  ['Tue, June 20'], ['du 14 au 16 mai 2024', 'fr'], ['14.-16. Mai 2024', 'de'], ['14.05.2024 bis 16.05', 'de'], ['14 mai 2024 à midi', 'fr'],
  ['14.05.24 til 16.05.24', 'da'], ['antes de ayer', 'es'], ['esta mañana', 'es'], ['vor 1 Stunde 30 Minuten', 'de'], ['कल', 'hi'],
  ['۲۵ اردیبهشت', 'fa'], ['14.05.55', 'de'], ['14 de mayo de 2024 noche 9:30', 'es'],
])('makes no guess at %s in %s', (text, locale) => expect(read(text, { locale })).toBeUndefined());

// oxfmt-ignore
test.each([
  'May 14, 2026 · 5 min read', 'May 14, 2026 by Ann | 12 Comments', 'May 14, 2026May 14, 2026', '评论(99) 2026-05-14', '5月14日 评论(3)',
  '2026年5月14日 第3期', '作者：张三 2026年5月14日 浏览 12 次', '2026-05-14 00:00 admin', '05-14 00:00 来自 iPhone 13', 'Version 1.2.3 released May 14, 2026',
  'Posted on May 14, 2026 at 12:00 am in News', '2026-05-14 00:00 Leave a comment',
])('reads past the labels of %s', (text) => expect(read(text)).toEqual(utc('2026-05-14')));

test.each([
  ['3/5/24', '%m/%d/%y', '2024-03-05'],
  ['3/5/69', ['%Y-%m-%d', '%-d/%-m/%y'], '1969-05-03'],
  ['Tuesday,  Sept. 3, 2024 6:30p.m.', '%A, %b. %d, %Y %I:%M %p', '2024-09-03T18:30'],
  ['20240514183005', '%Y%m%d%H%M%S', '2024-05-14T18:30:05'],
  ['2024-05-14T18:30:05.5+0200', '%FT%T.%f%z', '2024-05-14T16:30:05.500'],
  ['2024/135 6:30 EST', '%Y/%j %R %Z', '2024-05-14T11:30'],
  ['1715711405', '%s', '2024-05-14T18:30:05'],
  ['Dec 31 (100%)', '%b %d (100%%)', '2025-12-31'],
  ['14. März 2024', '%d. %B %Y', '2024-03-14'],
  ['2/30/24', '%m/%d/%y', undefined],
  ['on 3/5/24', '%m/%d/%y', undefined],
])('reads %s by the format %j', (text, format, iso) => {
  expect(read(text, { format, locale: 'de' })).toEqual(iso && utc(iso));
});

test('refuses a wrong format or locale', () => {
  expect(() => read('', { format: '%Y %Q' })).toThrow('has %Q, which is no directive');
  expect(() => read('', { format: '%H:%M' })).toThrow('names no date');
  expect(() => read('', { format: '%F %I:%M' })).toThrow('%I without %p');
  expect(() => read('', { locale: 'german' })).toThrow('"german" is not a locale');
});

const minutes = fc.integer({ min: 0, max: 30 * 365 * 1440 }).map((minute) => Date.UTC(2000, 0) + minute * 60_000);

function datesIn(locale: string, seed: number) {
  const styles = ['full', 'long', 'medium', 'short'] as const;
  return styles.flatMap((dateStyle) =>
    [undefined, ...styles].flatMap((timeStyle, index) => {
      const timeZone = timeStyle === undefined ? 'UTC' : 'Asia/Kolkata';
      const format = new Intl.DateTimeFormat(locale, { dateStyle, timeStyle, timeZone });
      return fc.sample(minutes, { seed: seed + index, numRuns: 2, unbiased: true }).map((instant) => {
        const value = timeStyle === undefined ? instant - (instant % 86_400_000) : instant;
        return { text: format.format(value), value, locale, timeZone };
      });
    }),
  );
}

function spansIn(locale: string) {
  const units = [
    ['second', 1000],
    ['minute', 60_000],
    ['hour', 3_600_000],
    ['day', 86_400_000],
    ['week', 604_800_000],
  ] as const;
  return (['long', 'short', 'narrow'] as const).flatMap((style) => {
    const format = new Intl.RelativeTimeFormat(locale, { style });
    return units.flatMap(([unit, ms]) =>
      [-1, -2, -14, 3, 25].map((count) => ({
        text: format.format(count, unit),
        value: now + count * ms,
        locale,
        timeZone: 'UTC',
      })),
    );
  });
}

test.each([datesIn, spansIn])('what Intl writes is read back right or refused (%$)', { timeout: 60_000 }, (write) => {
  const cases = [...MOST_USED, ...OTHERS].flatMap(write).map((each) => ({
    ...each,
    withLocale: read(each.text, { locale: each.locale, timeZone: each.timeZone })?.getTime(),
    // Digits alone do not say that they count in another calendar.
    without: each.locale.includes('-ca-') ? undefined : read(each.text, { timeZone: each.timeZone })?.getTime(),
  }));
  const isWrong = ({ value, withLocale = value, without = value }) => withLocale !== value || without !== value;
  expect(cases.filter(isWrong)).toEqual([]);
  const common = cases.filter(({ locale }) => MOST_USED.includes(locale));
  expect(common.filter(({ withLocale }) => withLocale !== undefined).length / common.length).toBeGreaterThan(0.98);
});

test("a far zone's name is read or refused, and never passed over", { timeout: 60_000 }, () => {
  const value = Date.UTC(2024, 4, 14, 9, 30);
  const cases = ['ro', 'th', 'fr-CA', 'en'].flatMap((locale) =>
    ['Asia/Kolkata', 'Australia/Sydney', 'Asia/Tokyo', 'Europe/Athens'].map((timeZone) => {
      const text = new Intl.DateTimeFormat(locale, { dateStyle: 'long', timeStyle: 'full', timeZone }).format(value);
      return { text, found: read(text, { locale })?.getTime() };
    }),
  );
  expect(cases.filter(({ found = value }) => found !== value)).toEqual([]);
  expect(read('5 Maret 2027 pukul 14.05.00 Waktu India', { locale: 'id' })).toEqual(new Date('2027-03-05T08:35Z'));
  expect(read('12 Januari 2023 pukul 16.17 Waktu Pasifik', { locale: 'id' })).toEqual(new Date('2023-01-13T00:17Z'));
  expect(read('14. Mai 2024, 18:30 von Erika Muster', { locale: 'de' })).toEqual(new Date('2024-05-14T18:30Z'));
});

test('a word for the evening may end in "am"', () => {
  expect(read('1 Şubat 2001 akşam 7:56', { locale: 'tr' })).toEqual(new Date('2001-02-01T19:56Z'));
});
