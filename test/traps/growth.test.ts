import { defineSpider } from 'crawlpipe';
import { expect, test } from 'vitest';
import { crawled } from '../support/crawling.js';
import { page, send, serve } from '../support/site.js';
import { crawlSite, ownText, token } from './support.js';

const MENU = ['shop/', 'news/', 'help/'];
const base64 = (text: string) => Buffer.from(text).toString('base64url');

test.each<[string, (target: string) => string, number]>([
  ['a catch-all with a relative menu', () => page('home', ...MENU, 'about.html'), 20],
  ['one that shows the time', () => `${page('home', ...MENU)}Made in 0.${token().replaceAll(/\D/g, '')} s`, 12],
  ['one that repeats the path', (target) => page(`Nothing at ${target}`, ...MENU), 100],
  ['one that goes by the last segment', (target) => page(target.split('/').at(-2) || 'home', ...MENU), 25],
  ['a switch of language that is put before the path', (target) => page('home', `/en${target}`, `/de${target}`), 12],
  ['a parameter that is appended', (target) => page('list', `${target}${target === '/' ? '?' : '&'}view=grid`), 5],
  [
    'several of them',
    (target) => page('list', ...['a=1', 'b=1', 'c=1'].map((pair) => `${target}${target === '/' ? '?' : '&'}${pair}`)),
    12,
  ],
  [
    'an address in an address',
    (target) => page('log in', ...['in', 'up'].map((way) => `/${way}?next=${encodeURIComponent(target)}`)),
    20,
  ],
  ['one in base64', (target) => page('log in', `/login?back=${base64(`http://site${target}`)}`), 6],
  ['escapes of escapes', (target) => page('find', `/find?q=${encodeURIComponent(target.split('q=')[1] ?? 'a b')}`), 6],
])('gives up %s', async (_, make, most) => {
  const { requests, dropped } = await crawlSite(make);
  expect(requests).toBeLessThanOrEqual(most);
  expect(dropped['growing-url']).toBeGreaterThan(0);
});

const depthOf = (target: string) => target.split('/').length - 2;

test.each<[string, (target: string) => unknown, number]>([
  ['folders that repeat their names', (target) => page('a', ...(depthOf(target) < 4 ? MENU : [])) + ownText(), 121],
  [
    'folders that repeat one name eight times',
    (target) =>
      page(
        'a',
        ...(target.endsWith('/') ? ['notes.html'] : []),
        ...(depthOf(target) < 8 && target.endsWith('/') ? ['src/'] : []),
      ) + ownText(),
    18,
  ],
  [
    'listings of sharded folders',
    (target) => page(`Index of ${target}`, ...(depthOf(target) < 3 ? ['0/', '1/', 'a/', 'b/'] : [])),
    85,
  ],
  [
    'a pager that appends its parameter',
    (target) => page('list', target.length < 200 ? `${target}${target === '/' ? '?' : '&'}p=1` : '/') + ownText(),
    51,
  ],
  [
    'mirrors of a folder that holds its namesake',
    (target) =>
      target === '/'
        ? page('home', '/1/docs/', '/2/docs/', '/3/docs/')
        : depthOf(target) === 2
          ? page('docs', 'docs/')
          : page('inner'),
    7,
  ],
])('reads all of %s', async (_, make, pages) => {
  const { stats } = await crawlSite(make as never);
  expect([stats.pages, stats.dropped]).toEqual([pages, {}]);
});

test.each<[string, () => string, number]>([
  ['all differ', ownText, 4500],
  ['are copies', () => '', 1200],
])('ends paths that repeat a name, whose pages %s', async (_, show, maxPages) => {
  const make = () => page('home', 'shop/', 'news/') + show();
  const { stats } = await crawlSite(make, '/', { allowTraps: ['growing-url'], maxPages });
  expect([stats.reason, Object.keys(stats.dropped)]).toEqual(['finished', ['repeating-path']]);
});

test('binds no request that a callback makes, and can be turned off', async () => {
  const site = await serve({ '*': page('home', 'shop/') });
  const parse = (at) => (at.depth < 9 ? at.followAll('a') : undefined);
  expect((await crawled(defineSpider({ startUrls: [site.url()], parse }))).stats).toMatchObject({
    pages: 10,
    dropped: {},
  });

  const some = await crawlSite(() => page('home', 'shop/'), '/', { allowTraps: ['growing-url'] });
  expect([some.requests, some.dropped]).toEqual([21, { 'repeating-path': 1 }]);
  const all = await crawlSite((target) => (target.length < 60 ? page('home', 'shop/') : send(404)), '/', {
    allowTraps: true,
  });
  expect([all.requests, all.dropped]).toEqual([13, {}]);
});
