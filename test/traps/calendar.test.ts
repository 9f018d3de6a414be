import { expect, test } from 'vitest';
import { dateIn } from '#src/traps/url-date';
import { page } from '../support/site.js';
import { crawlSite, ownText } from './support.js';

const YEAR = new Date().getUTCFullYear();
const iso = (day: number) => new Date(day * 86_400_000).toISOString().slice(0, 10);

test.each([
  ['/c/2031/03/04', '2031-03-04'],
  ['/c?date=2031-3', '2031-03-01'],
  ['/c?d=04.03.2031', '2031-03-04'],
  ['/c?d=3%2F24%2F2031', '2031-03-24'],
  ['/c/2031/March', '2031-03-01'],
  ['/c?m=3&y=2031&day=4', '2031-03-04'],
  ['/c/year/2031/month/3', '2031-03-01'],
  ['/c/2031-W02', '2031-01-08'],
  ['/events/20310304', '2031-03-04'],
  ['/diary/2031', '2031-01-01'],
  ['/view.php?time=1930348800', '2031-03-04'],
  ['/c?month=13', `${YEAR + 1}-01-01`],
  ['/issue/2031', undefined],
  ['/events?page=2031', undefined],
  ['/item/203103', undefined],
])('the date in %s', (target, expected) => {
  const date = dateIn(`http://site${target}`);
  expect(date && iso(date.day)).toBe(expected);
});

/** A month's grid, with links to its neighbours. `more` gives the rest by the months since this year began. */
const months =
  (more: (month: number) => string, locale = 'en') =>
  (target: string) => {
    const [year = YEAR, month = 1] = target.match(/\d+/g)?.map(Number) ?? [];
    const at = (step: number, day = 1) => new Date(Date.UTC(year, month - 1 + step, day));
    const link = (step: number) => `/calendar?y=${at(step).getUTCFullYear()}&m=${at(step).getUTCMonth() + 1}`;
    const grid = Array.from(
      { length: at(1, 0).getUTCDate() },
      (_, day) => `<td data-date="${at(0, day + 1).toISOString()}">${day + 1}`,
    ).join('');
    const title = at(0).toLocaleDateString(locale, { month: 'long', year: 'numeric', timeZone: 'UTC' });
    return `${page(title, link(-1), link(1))}<table>${grid}</table>© ${YEAR} ${more((year - YEAR) * 12 + month - 1)}`;
  };

test.each(['en', 'zh', 'ru'])('gives up a calendar in %s at both ends, past its gaps', async (locale) => {
  const events = new Set([-100, 0, 50, 100]);
  const make = months((month) => (events.delete(month) ? ownText() : 'Nothing planned'), locale);
  const { requests, dropped } = await crawlSite(make);
  expect([...events]).toEqual([]);
  expect(requests).toBeLessThan(400);
  expect(dropped).toEqual({ 'endless-calendar': 2 });
});

/** Days that link to the next, for `count` of them. */
const days = (count: number, show: (date: string, index: number) => string) => (target: string) => {
  const first = Date.UTC(YEAR + 1, 0, 1) / 86_400_000;
  const day = target === '/' ? first - 1 : Date.parse(target.slice(-10)) / 86_400_000;
  return page(iso(day), `/day/${iso(Math.min(day + 1, first + count - 1))}`) + show(iso(day), day - first);
};

test('gives up empty days', async () => {
  const spelt = (date: string) => new Date(date).toLocaleDateString('en', { dateStyle: 'full', timeZone: 'UTC' });
  const { requests } = await crawlSite(days(Infinity, (date) => `No events on ${spelt(date)}. Call 12 30.`));
  expect(requests).toBeLessThan(210);
});

test.each<[string, (date: string, index: number) => string]>([
  ['their words', ownText],
  ['a picture', (date) => `<img src="/strips/${date}.png">`],
  ['a link', (_, index) => `<a href="mailto:desk${index}@a.example">Write</a>`],
  ['an attribute', (_, index) => `<input value="${100 + index}">`],
  ['a small number', (_, index) => `${(index * 7) % 30} degrees`],
  ['data for a script', (_, index) => `<script>show(${index * 100})</script>`],
])('reads all the days that differ only in %s', async (_, show) => {
  const { stats } = await crawlSite(days(260, show));
  expect([stats.pages, stats.dropped]).toEqual([261, {}]);
});

const monthAt = (month: number, day = 1) => new Date(Date.UTC(YEAR, month, day));
const monthName = (month: number, locale = 'en') =>
  monthAt(month).toLocaleDateString(locale, { month: 'long', year: 'numeric', timeZone: 'UTC' });

/** Months that link to `length` days each, which link nowhere. Both get the months since this year began. */
const monthsOfDays =
  (onMonth: (month: number) => string, onDay: (month: number, day: number) => string, length = 28) =>
  (target: string) => {
    const [year = YEAR, number = 1, day] = target.match(/\d+/g)?.map(Number) ?? [];
    const month = (year - YEAR) * 12 + number - 1;
    if (day !== undefined) return page(`${day} ${monthName(month)}`) + onDay(month, day);
    const link = (step: number) =>
      `/cal/${monthAt(month + step)
        .toISOString()
        .slice(0, 7)}`;
    const dayLinks = Array.from({ length }, (_, index) => `${link(0)}-${index + 1}`);
    return page(monthName(month), link(-1), link(1), ...dayLinks) + onMonth(month);
  };

test.each([[[]], [[-30, 0, 15]]])(
  'gives up the days of empty months, but not of the months %j',
  async (busy: number[]) => {
    const unread = new Set(busy);
    const make = monthsOfDays(
      (month) => (busy.includes(month) ? ownText() : ''),
      (month, day) => (day === 9 && unread.delete(month) ? ownText() : 'Nothing planned'),
    );
    const { stats } = await crawlSite(make, '/', { maxPages: busy.length === 0 ? 1500 : 2800 });
    expect([stats.reason, [...unread]]).toEqual(['finished', []]);
  },
);

test('reads on through months that all look alike, while their days have entries', async () => {
  const unread = new Set([-2, -100, -200]);
  const onDay = (month: number, day: number) => (day === 2 && unread.delete(month) ? ownText() : 'No issue');
  const { stats } = await crawlSite(
    monthsOfDays(() => '', onDay, 5),
    '/',
    { maxPages: 4000 },
  );
  expect([stats.reason, [...unread]]).toEqual(['finished', []]);
});

test.each<[string, (offset: number) => string]>([
  ['months', (offset) => monthName(offset, 'fr')],
  ['months that run backwards', (offset) => monthName(-offset, 'zh')],
  ['days', (offset) => monthAt(0, offset).toLocaleDateString('en', { dateStyle: 'full', timeZone: 'UTC' })],
])('gives up a calendar whose URLs only count %s, past its gaps', async (_, title) => {
  const events = new Set([-100, -50, 0, 50, 100]);
  const { stats } = await crawlSite((target) => {
    const offset = Number(target.split('=')[1] ?? 0);
    const links = [offset - 1, offset + 1].map((other) => `/cal?offset=${other}`);
    return page(title(offset), ...links) + (events.delete(offset) ? ownText() : '');
  }, '/cal?offset=0');
  expect([stats.reason, [...events], Object.keys(stats.dropped)]).toEqual(['finished', [], ['endless-calendar']]);
});

test.each([
  ['/cal?t=', 1_930_348_800, 86_400],
  ['/cal?offset=', 0, 1],
])('gives up a calendar at %s whose links show their URLs', async (path, first, step) => {
  const { stats } = await crawlSite((target) => {
    const number = Number(target.split('=')[1]);
    const next = `${path}${number + step}`;
    return `<title>${iso(22_342 + (number - first) / step)}</title><a href="${next}">${next}</a>`;
  }, path + first);
  expect([stats.pages < 400, stats.dropped]).toEqual([true, { 'endless-calendar': 1 }]);
});
