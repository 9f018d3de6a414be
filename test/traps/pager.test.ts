import { expect, test } from 'vitest';
import { page } from '../support/site.js';
import { crawlSite, ownText } from './support.js';

/** A list of `count` pages, each with a link to the next. */
const list = (count: number, show: (number: number) => string) => (target: string) => {
  const number = Number(/\d+/.exec(target)?.[0] ?? 0);
  return page('list', `/list?page=${Math.min(number + 1, count)}&sort=new`) + show(number);
};

test.each<[string, (number: number) => string, number]>([
  ['says that it has no more', (number) => `Page ${number}: ${number <= 8 ? ownText() : 'no results'}`, 110],
  ['never had any', () => 'no results', 202],
])('gives up a list that %s', async (_, show, pages) => {
  const { stats } = await crawlSite(list(Infinity, show));
  expect([stats.pages, stats.dropped]).toEqual([pages, { 'endless-pager': 1 }]);
});

test.each<[string, (number: number) => string]>([
  ['pages differ only in their number', (number) => `Page ${number}`],
  ['entries have long gaps', (number) => (number < 5 || number % 80 === 0 ? ownText() : 'All hidden')],
])('reads all of a list whose %s', async (_, show) => {
  const { stats } = await crawlSite(list(250, show));
  expect([stats.pages, stats.dropped]).toEqual([251, {}]);
});
