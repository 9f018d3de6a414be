// CPU time of page.json(), parseDate and parseNumber, and how much of what Intl writes is read back.
// Usage: node bench/values.mjs [FOLDER], where FOLDER is another build, such as 0.1.0, to run in turn with this one.
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as current from '../dist/src/index.js';

const [folder] = process.argv.slice(2);
const builds = { current };
if (folder) builds.other = await import(pathToFileURL(resolve(folder, 'dist/src/index.js')).href);

const LOCALES =
  `en en-GB zh zh-TW hi es es-MX fr ar ar-EG bn pt pt-PT ru ur id de ja mr te tr ta vi ko fa it th pl uk ms nl ro el cs
  sv hu he da fi sw`.split(/\s+/);
const now = Date.UTC(2026, 5, 15);
const range = (length, make) => Array.from({ length }, (_, index) => make(index));

function microseconds(work, times) {
  const start = process.cpuUsage();
  for (let turn = 0; turn < times; turn++) work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / times;
}

console.log('First use, in ms of CPU');
for (const [name, work] of Object.entries({
  parseDate: () => current.parseDate('June 1, 2001'),
  'parseDate in a locale': () => current.parseDate('1. Juni 2001', { locale: 'de' }),
  parsePrice: () => current.parsePrice('24,90 €'),
  'a number before an unknown word': () => current.parseNumber('5 lamps'),
})) {
  console.log(`  ${name}: ${(microseconds(work, 1) / 1000).toFixed(0)}`);
}

const row = (id) => ({
  id,
  name: `Lamp ${id}`,
  price: id / 7,
  at: now + id,
  tags: ['red', 'big'],
  text: 'A lamp. '.repeat(9),
});
const json = (rows) => {
  const page = {
    url: 'https://shop.test/',
    body: Buffer.from(JSON.stringify(range(rows, row))),
    headers: { 'content-type': 'application/json; charset=utf-8' },
  };
  return ({ pageOf }) => pageOf(page).json();
};
const date =
  (text) =>
  ({ parseDate }) =>
    parseDate(text, { now, timeZone: 'Asia/Shanghai' });
const number =
  (text) =>
  ({ parseNumber }) =>
    parseNumber(text);
const CASES = [
  ['json(), 10 rows', json(10), 5000],
  ['json(), 5,000 rows', json(5000), 20],
  ...[
    '2001-06-01T12:30:00Z',
    'Posted on June 1, 2001 at 3:30 pm',
    '发布时间：2001-06-01 12:30 来源：本站',
    '3小时前',
  ].map((text) => [text, date(text), 2000]),
  ...['1,234.5', '$19.99', '1.2万'].map((text) => [text, number(text), 20_000]),
];
console.log(`\nµs of CPU a call, the best of 7 rounds: ${Object.keys(builds).join(', ')}`);
for (const [name, work, times] of CASES) {
  const rounds = range(7, () => Object.values(builds).map((build) => microseconds(() => work(build), times)));
  const best = rounds[0].map((_, index) => Math.min(...rounds.map((round) => round[index])));
  console.log(`  ${String(name)}: ${best.map((time) => time.toFixed(1)).join(', ')}`);
}

/** Each kind of text gives [text, value] pairs for a locale, and has a reader. */
const STYLES = ['long', 'medium', 'short'];
const KINDS = {
  dates: [
    (locale) =>
      STYLES.flatMap((dateStyle) =>
        [undefined, ...STYLES].flatMap((timeStyle) => {
          const format = new Intl.DateTimeFormat(locale, { dateStyle, timeStyle, timeZone: 'UTC' });
          const instants = range(25, (index) => Date.UTC(2000, 0, 1 + index * 433, 0, timeStyle ? index * 59 : 0));
          return instants.map((instant) => [format.format(instant), instant]);
        }),
      ),
    (text, locale) => current.parseDate(text, { locale, now, timeZone: 'UTC' })?.getTime(),
  ],
  'relative dates': [
    (locale) =>
      ['long', 'short', 'narrow'].flatMap((style) => {
        const format = new Intl.RelativeTimeFormat(locale, { style });
        return Object.entries({ minute: 6e4, hour: 36e5, day: 864e5, week: 6048e5 }).flatMap(([unit, ms]) =>
          [-45, -13, -2, -1, 1, 8].map((count) => [format.format(count, unit), now + count * ms]),
        );
      }),
    (text, locale) => current.parseDate(text, { locale, now, timeZone: 'UTC' })?.getTime(),
  ],
  'compact numbers': [
    (locale) =>
      ['long', 'short'].flatMap((compactDisplay) =>
        range(10, (power) => 2300 * 10 ** power).map((value) => [
          value.toLocaleString(locale, { notation: 'compact', compactDisplay }),
          value,
        ]),
      ),
    (text, locale) => current.parseNumber(text, { locale }),
  ],
  'prices, with no locale': [
    (locale) =>
      'USD EUR GBP JPY CNY INR BRL RUB IDR KRW PLN SEK TRY VND'
        .split(' ')
        .flatMap((currency) =>
          [25, 1299, 48_500, 1_250_000].map((value) => [
            value.toLocaleString(locale, { style: 'currency', currency }),
            value,
          ]),
        ),
    (text) => current.parsePrice(text)?.amount,
  ],
};
console.log(`\nRead back, over ${LOCALES.length} locales`);
for (const [name, [write, read]] of Object.entries(KINDS)) {
  const results = LOCALES.flatMap((locale) =>
    write(locale).map(([text, value]) => ({ value, got: read(text, locale) })),
  );
  const right = results.filter(({ value, got }) => got === value).length;
  const wrong = results.filter(({ value, got = value }) => got !== value).length;
  console.log(`  ${name}: ${((100 * right) / results.length).toFixed(1)}% of ${results.length} right, ${wrong} wrong`);
}
