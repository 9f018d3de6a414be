import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { command } from '../support/command.js';
import { crawled, titles } from '../support/crawling.js';
import { scratch } from '../support/scratch.js';
import { page, redirect, send, serve } from '../support/site.js';
import { open } from './support.js';

const echo = ({ headers }) => headers.authorization ?? '';
const withLogin = (url: string, login: string) => url.replace('//', `//${login}@`);
const headers = { authorization: 'Bearer made-up' };

test('the password of a setup URL serves the crawl, and does not reach its job', async () => {
  const site = await serve({ '/login': redirect('/'), '*': page('any') });
  const job = scratch();
  const setup = ({ fetch }) => fetch(withLogin(site.url('/login'), 'ann:made-up'));
  await crawled(titles(site.url('/start'), { setup }), { job: job() });
  expect(site.hits('/start')[0].headers.authorization).toBe(`Basic ${btoa('ann:made-up')}`);
  const stored = readFileSync(job('job.db'));
  expect([stored.includes(btoa('ann:made-up')), stored.includes('made-up')]).toEqual([false, false]);
});

test.each([
  [
    'redirects',
    async (request, next) => {
      const response = await next(request);
      return response.headers.location ? next(request.with({ url: response.headers.location })) : response;
    },
  ],
  ['robots', (request, next) => next(request.with({}))],
])('with %s replaced, a redirect still replaces no login', async (name, replacement) => {
  const site = await serve({ '*': echo });
  const other = await serve({ '/': redirect(withLogin(site.url(), 'stranger:x')) });
  const web = open(site.origin, { builtIns: { [name]: replacement } });
  const own = await web.text(withLogin(site.url(), 'ann:made-up'), { source: 'start' });
  await web.fetch(other.url(), { source: 'start' });
  expect([own, await web.text('/next')]).toEqual(Array(2).fill(`Basic ${btoa('ann:made-up')}`));
});

test('a start URL that redirects away from its credentials is warned of, once', async () => {
  const other = await serve({ '*': page('login') });
  const site = await serve({ '/stays': redirect('/page'), '/page': page('in'), '*': redirect(other.url()) });
  const warningsOf = async (start, options = {}) => (await crawled(titles(start), options)).warnings;
  const warning = [expect.stringContaining(`redirects to ${other.origin}, which was not sent your credentials`)];
  expect(await warningsOf([site.url('/a'), site.url('/b')], { headers: { Cookie: 'sid=1' } })).toEqual(warning);
  expect(await warningsOf(withLogin(site.url(), 'ann:made-up'))).toEqual(warning);
  expect([await warningsOf(site.url()), await warningsOf(site.url('/stays'), { headers })]).toEqual([[], []]);
});

describe('a list of start URLs', () => {
  async function crawlList(sites, ...flags: string[]) {
    const list = scratch()('urls.txt');
    writeFileSync(list, sites.map((site, index) => site.url(`/${index}`)).join('\n'));
    return command(['crawl', '-i', list, '-H', 'Authorization: Bearer made-up', ...flags]);
  }
  const twoSites = async () => [await serve({ '*': page('a') }), await serve({ '*': page('b') }, '127.0.0.2')];
  const sentTo = (site) => [...new Set(site.log.map((hit) => hit.headers.authorization))];

  test('on several sites is refused before anything is sent, however late the second comes', async () => {
    const [a, b] = await twoSites();
    const { code, stderr } = await crawlList([...Array(3000).fill(a), b]);
    expect([code, stderr, a.log, b.log]).toEqual([2, expect.stringContaining('--credentials-for'), [], []]);
  });

  test('takes credentials to its one site, to the one that is named, or on request to all', async () => {
    const [a, b] = await twoSites();
    await crawlList([a, b], '--credentials-for', '127.0.0.2');
    expect([sentTo(a), sentTo(b)]).toEqual([[undefined], ['Bearer made-up']]);
    for (const flags of [
      [a, a],
      [a, b, '--credentials-for', '*'],
    ]) {
      a.log.length = 0;
      await crawlList(flags.slice(0, 2), ...flags.slice(2));
      expect(sentTo(a)).toEqual(['Bearer made-up']);
    }
  });
});

describe('a middleware that sets jar', () => {
  const cookieSite = () =>
    serve({ '*': ({ url, headers: { cookie } }) => send(200, { 'set-cookie': `${url[1]}=${url[2]}` }, cookie) });
  const byHeader = (request, next) => {
    const jar = request.headers['x-jar'];
    return next(jar === undefined ? request : request.with({ jar: jar !== 'none' && jar }));
  };

  test("sends that jar's cookies alone, and keeps new ones there", async () => {
    const web = open((await cookieSite()).origin, { middleware: [byHeader], obeyRobots: false });
    const via = (jar: string, url: string, more = {}) => web.text(url, { headers: { 'x-jar': jar, ...more } });
    await web.text('/a1');
    expect([await via('b', '/b2'), await via('b', '/b3', { cookie: 'own=1' })]).toEqual(['', 'own=1; b=2']);
    expect([await via('none', '/c4'), await web.text('/a1'), await web.text('/b3', { jar: 'b' })]).toEqual([
      '',
      'a=1',
      'b=3',
    ]);
  });
});
