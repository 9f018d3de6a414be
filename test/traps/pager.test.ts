import { expect, test } from 'vitest';
import { JobMetadata } from '#src/model/job-metadata';
import { TrapNotes } from '#src/traps/notes';
import { isPastLastPage, pagerPageOf } from '#src/traps/pager';
import { numbers } from '../support/crawling.js';
import { page } from '../support/site.js';
import { crawlSite, ownText, token } from './support.js';

/** A list of `count` pages, each with a link to the next. */
const list = (count: number, show: (number: number) => string) => (target: string) => {
  const number = Number(/\d+/.exec(target)?.[0] ?? 0);
  return page('list', `/list?page=${Math.min(number + 1, count)}&sort=new`) + show(number);
};

const entries = (first: number) => [1, 2, 3, 4, 5].map((place) => `Item ${first + place}`).join(' ');

test.each<[string, (number: number) => string, number]>([
  ['says that it has no more', (number) => `Page ${number}: ${number <= 8 ? ownText() : 'no results'}`, 110],
  ['never had any', () => '', 202],
  ['says so on every page', (number) => `Page ${number}: no results`, 102],
  ['had one page of entries', (number) => `Page ${number}, top 50 ${number === 1 ? entries(0) : ''}`, 103],
  ['counts on', (number) => `${number * 20 - 19} to ${number * 20} of 57 ${number <= 3 ? ownText() : ''}`, 105],
  ['has a new session id in each link', (number) => `没有更多 <a href="/#?sid=${token()}">${number}</a>`, 102],
])('gives up a list that %s', async (_, show, pages) => {
  const { stats } = await crawlSite(list(Infinity, show));
  expect([stats.pages, stats.dropped]).toEqual([pages, { 'endless-pager': 1 }]);
});

test.each<[string, (number: number) => string]>([
  ['pages differ only in their number', (number) => `Page ${number}`],
  ['entries differ only in their links', (number) => `<a href="mailto:${number * 7}@a.example">Write</a>`],
  ['entries differ only in an attribute', () => `<p data-name="${ownText()}">`],
  ['entries differ only in their numbers', (number) => `Top 10 of 50 ${entries(number * 5)}`],
  ['script can say that it is empty', (number) => `Page ${number}<script>none = 'No results'</script>`],
  ['entries have long gaps', (number) => (number < 5 || number % 80 === 0 ? ownText() : 'All hidden')],
])('reads all of a list whose %s', async (_, show) => {
  const { stats } = await crawlSite(list(250, show));
  expect([stats.pages, stats.dropped]).toEqual([251, {}]);
});

test('gives up a list that goes on below zero, and one of offsets', async () => {
  const { stats } = await crawlSite((target) => {
    const number = Number(/-?\d+/.exec(target)?.[0]);
    if (target === '/') return page('home', '/a?page=-1', '/b?offset=0');
    if (target.startsWith('/a')) return page(`No posts on page ${number}`, `/a?page=${number - 1}`);
    return page(`Page ${number / 25 + 1}`, `/b?offset=${number + 25}`) + (number < 100 ? entries(number) : '');
  });
  expect([stats.pages < 220, stats.dropped]).toEqual([true, { 'endless-pager': 2 }]);
});

test.each([
  ['/list?page=', 10_000],
  ['/page/', -1],
])('pages of %s that differ only in their number are given up after %i', (start, last) => {
  const notes = new TrapNotes(new JobMetadata());
  const details = () => ({ links: [], values: '', shown: '' });
  const isPastEnd = (number: string) => {
    const [url, next] = [0, 1].map((step) => `http://a.example${start}${Number(number) + step}`);
    const content = () => ({ text: `page ${number} © 2024`, files: '', details });
    return isPastLastPage(pagerPageOf(url, [next], content), notes);
  };
  expect(numbers(10_100).findIndex(isPastEnd)).toBe(last);
});
