import { expect, test } from 'vitest';
import { defineSpider, pageOf, request, Request } from 'crawlpipe';
import { refererOf } from '#src/url/referrer';
import { crawled, titles } from '../support/crawling.js';
import { scratch } from '../support/scratch.js';
import { page, redirect, send, serve } from '../support/site.js';

const refererAt = (site, target: string) => site.hits(target)[0].headers.referer;
const html = (body: string, headers = {}) => send(200, { 'content-type': 'text/html', ...headers }, body);

test.each([
  [undefined, 'url', 'origin', 'nothing'],
  ['no-referrer', 'nothing', 'nothing', 'nothing'],
  ['no-referrer-when-downgrade', 'url', 'url', 'nothing'],
  ['same-origin', 'url', 'nothing', 'nothing'],
  ['origin', 'origin', 'origin', 'origin'],
  ['strict-origin', 'origin', 'origin', 'nothing'],
  ['origin-when-cross-origin', 'url', 'origin', 'origin'],
  ['unsafe-url', 'url', 'url', 'url'],
])('the policy %s gives its origin the %s, others the %s, and plain HTTP the %s', (referrerPolicy, ...shares) => {
  const referrer = 'https://ann:pw@a.example/p?q=1#/route';
  const sent = ['https://a.example/', 'https://b.example/', 'http://a.example/'].map((url) =>
    refererOf(new Request({ url, referrer, referrerPolicy })),
  );
  expect(sent).toEqual(
    shares.map((share) => ({ url: 'https://a.example/p?q=1', origin: 'https://a.example/' })[share]),
  );
});

test('by default another host learns the origin alone, and a redirect back does not regain the rest', async () => {
  const other = await serve({ '/out': page('out'), '/bounce': () => redirect(site.url('/back')) });
  const links = ['/in', '/hop', other.url('/bounce')];
  const site = await serve({ '/?token=1': page('home', ...links), '/hop': redirect(other.url('/out')), '*': page('') });
  await crawled(titles(site.url('/?token=1')));
  expect(refererAt(site, '/in')).toBe(site.url('/?token=1'));
  expect([refererAt(other, '/out'), refererAt(other, '/bounce'), refererAt(site, '/back')]).toEqual(
    Array(3).fill(site.url()),
  );
});

test("a redirect's own policy binds the next hop", async () => {
  const moved = send(302, { location: '/b', 'referrer-policy': 'no-referrer' });
  const site = await serve({ '/': page('home', '/a'), '/a': moved, '/b': page('b') });
  await crawled(titles(site.url()));
  expect([refererAt(site, '/a'), refererAt(site, '/b')]).toEqual([site.url(), undefined]);
});

test('a page that refreshes is the referrer, under its own policy', async () => {
  const refresh = (to: string) => `<meta http-equiv=refresh content="0; ${to}">`;
  const site = await serve({
    '/': page('home', '/open', '/quiet'),
    '/open': refresh('/a'),
    '/quiet': `<meta name=referrer content=never>${refresh('/b')}`,
    '*': page(''),
  });
  await crawled(titles(site.url()));
  expect([refererAt(site, '/a'), refererAt(site, '/b')]).toEqual([site.url('/open'), undefined]);
});

test.each([
  ['same-origin', 'origin, bogus, Same-Origin, later-word', '<a href=x>'],
  ['origin', 'no-referrer', '<meta name=Referrer content=origin><meta name=referrer content=bogus><a href=x>'],
  ['no-referrer', undefined, '<a href=x></a><meta name=referrer content=NEVER>'],
  [undefined, 'unsafe-url', '<meta name=referrer content=default><a href=x>'],
  [undefined, undefined, '<template><meta name=referrer content=never></template><a href=x>'],
  ['no-referrer', 'unsafe-url', '<a href=x#top rel="noopener NoReferrer" referrerpolicy=origin>'],
  ['unsafe-url', 'no-referrer', '<a href=x referrerPolicy=unsafe-url>'],
  ['no-referrer', undefined, '<img src=blank.gif data-src=/x referrerpolicy=no-referrer>'],
  ['origin', 'origin', '<a href=y rel=noreferrer></a><a href=x referrerpolicy=bogus>'],
])('the policy is %s under the header %s for %s', (policy, header, body) => {
  const headers = { 'content-type': 'text/html', 'referrer-policy': header };
  expect(pageOf({ url: 'https://a.example/', headers, body }).follow('x').referrerPolicy).toBe(policy);
});

test('a form may say noreferrer', () => {
  const form = pageOf({ url: 'https://a.example/', body: '<form rel=noreferrer><input name=q value=1></form>' });
  expect(form.submit().referrerPolicy).toBe('no-referrer');
});

test('a queued request keeps its policy through a job', async () => {
  const body = '<a href=/plain></a><a href=/quiet rel=noreferrer></a>';
  const site = await serve({ '/p': html(body, { 'referrer-policy': 'origin' }), '*': page('') });
  const job = scratch()('job');
  await crawled(titles(site.url('/p')), { job, maxPages: 1 });
  expect(site.targets()).toEqual(['/p']);
  await crawled(titles(site.url('/p')), { job });
  expect([refererAt(site, '/plain'), refererAt(site, '/quiet')]).toEqual([site.url(), undefined]);
});

test("a request() and an item's download follow the policy of their page", async () => {
  const site = await serve({ '/': html('<meta name=referrer content=no-referrer>'), '*': page('') });
  const spider = defineSpider({
    startUrls: [site.url()],
    parse: () => [request(site.url('/next'), { callback: 'none' }), {}],
    callbacks: { none() {} },
  });
  await crawled(spider, { itemStages: [(_item, context) => context.download(site.url('/file')).then(() => true)] });
  expect([refererAt(site, '/next'), refererAt(site, '/file')]).toEqual([undefined, undefined]);
});
