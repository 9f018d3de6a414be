import { defineSpider } from 'crawlpipe';
import { expect, test } from 'vitest';
import { folder, spiderFile } from '../cli/support.js';
import { command } from '../support/command.js';
import { crawled, inOrder, numbers } from '../support/crawling.js';
import { page, redirect, send, serve } from '../support/site.js';
import { crawlSite, ownText, token } from './support.js';

const PAGES = numbers(12);
const nameIn = (target: string) => /page(\d+)/.exec(target)?.[1] ?? 'home';
const withIds = (link: (path: string, id: string) => string) => (target: string) => {
  const id = token();
  return page(nameIn(target), ...PAGES.map((name) => link(`/page${name}`, id)));
};

test.each<[string, (path: string, id: string) => string]>([
  ['PHP', (path, id) => `${path}?PHPSESSID=${id}&lang=en`],
  ['Java', (path, id) => `${path};jsessionid=${id}.node1?lang=en`],
  ['ASP.NET', (path, id) => `/(S(${id}))${path}`],
])('reads each page of a site in %s once, and keeps the id in what it asks for', async (_, link) => {
  const { titles, site, dropped } = await crawlSite(withIds(link));
  expect(inOrder(titles)).toEqual([...PAGES, 'home']);
  expect(site.targets().filter((target) => /[\da-f]{32}/.test(target))).toHaveLength(12);
  expect(dropped).toEqual({ 'session-id': 144 });
});

test.each<[string, (path: string, id: string) => string]>([
  ['a parameter', (path, id) => `${path}?visit=${id}`],
  ['each link anew', (path) => `${path}?_=${token()}`],
  ['a segment', (path, id) => `/s/${id}${path}`],
])('learns of an id in %s from pages that come back', async (_, link) => {
  const { titles, requests } = await crawlSite(withIds(link), '/', { perHost: 1 });
  expect(inOrder([...new Set(titles)])).toEqual([...PAGES, 'home']);
  expect(requests).toBeLessThan(25);
});

test('an id that chooses the content is none of a session', async () => {
  const ids = numbers(40).map(token);
  const { stats } = await crawlSite((target) => {
    const index = ids.indexOf(target.slice(-32));
    const next = ids[index + 1] ?? ids[0]!;
    // Most stories are for members only, and so the same.
    return page('story', `/story?sid=${next}`, `/print?sid=${next}`) + (index % 8 === 0 ? ownText() : 'Members only');
  });
  expect([stats.pages, stats.dropped]).toEqual([81, {}]);
});

test('stripParams takes a parameter out of the path too', async () => {
  const { site } = await crawlSite(() => page('a', `/a;v=1;visit=${token()}/b?visit=1`), '/', {
    stripParams: ['visit'],
  });
  expect(site.targets()).toEqual(['/', '/a;v=1/b']);
});

const DESK = `<a href=/user/logOut.php></a><a href="/?do=sign_out">Leave</a><a href=/end><i></i> 退出登录</a>
  <a href=/bye>Log out (ann)</a><a href=/help/logout>Help</a><a href=/logout-screens>Logout screens</a><a href=/catalogoutlet#api>logout()</a>`;

test('a crawl with a session follows no logout link, and any other crawl does', async () => {
  const given = await crawlSite(() => DESK, '/', { headers: { cookie: 'sid=1' } });
  expect(inOrder(given.site.targets())).toEqual(['/', '/catalogoutlet', '/help/logout', '/logout-screens']);
  expect((await crawlSite(() => DESK)).requests).toBe(8);
});

test('a session that setup made counts too', async () => {
  const site = await serve({
    '/login': send(200, { 'set-cookie': 'sid=1' }),
    '/': page('desk', '/logout'),
    '/logout': redirect('/'),
  });
  await crawled(
    defineSpider({ startUrls: [site.url()], rules: [{}], setup: ({ fetch }) => fetch(site.url('/login')) }),
  );
  expect(site.targets()).toEqual(['/login', '/']);
});

test('the guards hold when callbacks run in the page threads', async () => {
  const site = await serve({ '*': () => page('desk', '/logout', `/a?PHPSESSID=${token()}`, 'shop/', 'news/') });
  const files = folder({ 'spider.mjs': spiderFile('rules: [{}]') });
  const flags = ['-H', 'Cookie: sid=1', '--parallel', '--threads', '1', '--stats', 'stats.json'];
  await command(['crawl', 'spider.mjs', site.url(), ...flags], files);
  expect(Object.keys(files.json('stats.json').dropped).toSorted()).toEqual(['growing-url', 'logout', 'session-id']);
});
