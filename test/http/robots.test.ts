import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { productToken, RobotsTxt } from '#src/http/hosts/robots-txt';
import { after, inTurn, redirect, send, serve } from '../support/site.js';
import { open } from './support.js';

const parse = (text: string | Uint8Array) => new RobotsTxt(Buffer.from(text), 'mybot');
const forAll = (...lines: string[]) => ['User-agent: *', ...lines].join('\n');

describe('rules', () => {
  test.each([
    ['the longest match wins', forAll('Allow: /a/b', 'Disallow: /a'), '/a/b /b', '/a /a/c'],
    ['allow wins a tie', forAll('Disallow: /a', 'Allow: /a'), '/a', ''],
    ['wildcards and ends', forAll('Disallow: /*.pdf$', 'Disallow: *key='), '/a.pdf?x /key', '/a.pdf.pdf /?key=1'],
    ['escaped letters', forAll('Disallow: /%61', 'Allow: /%61%62'), '/%61%62', '/a /%61 /ab'],
    ['an empty rule is none', forAll('Disallow:'), '/', ''],
    ['escapes', forAll('Disallow: /%7ea', 'Disallow: /中', 'Disallow: /a%2fb'), '/a/b', '/~a /%7Ea /%e4%b8%ad /a%2Fb'],
    [
      'characters that URLs hold either way',
      forAll('Disallow: /?a[]', 'Disallow: /b%2A'),
      '/bc',
      '/?a[] /?a%5B%5D /b*',
    ],
    [
      'own groups are merged',
      `${forAll('Disallow: /')}\nUser-agent: MYBOT/2\nDisallow: /a\nUser-agent: x\nUser-agent: mybot\nDisallow: /b`,
      '/c',
      '/a /b',
    ],
    ['an empty own group allows all', `${forAll('Disallow: /')}\nUser-agent: mybot`, '/', ''],
    ['only the whole token counts', 'User-agent: my\nUser-agent: mybot-news\nDisallow: /', '/', ''],
    ['rules before any group', 'Disallow: /\nUser-agent: *', '/', ''],
    ['untidy files', '\ufeffUSER-AGENT : * # all\r\rSitemap: /s\r\n  disallow /a # no\r\n', '/b', '/a'],
    ['UTF-16BE', Buffer.from(`\ufeff${forAll('Disallow: /a')}`, 'utf16le').swap16(), '/b', '/a'],
    ['UTF-16', Buffer.from(`\ufeff${forAll('Disallow: /a')}`, 'utf16le'), '/b', '/a'],
    [
      'a line that the size limit cuts',
      forAll('Disallow: /a', '#'.repeat(512 * 1024 - 39), 'Disallow: /long'),
      '/b',
      '/a',
    ],
  ])('%s', (_name, text, allowed, forbidden) => {
    const robots = parse(text);
    const targets = `${allowed} ${forbidden}`.trim().split(' ');
    expect(targets.filter((target) => robots.allows(target)).join(' ')).toBe(allowed);
  });

  test('matching agrees with a regular expression, and cannot be made to backtrack', () => {
    const text = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
    const property = fc.property(
      text('a', 'b', '*'),
      fc.constantFrom('', '$'),
      text('a', 'b'),
      (pattern, end, path) => {
        const isMatch = new RegExp(`^${pattern.replaceAll('*', '.*')}${end}`).test(path);
        return parse(forAll(`Disallow: /${pattern}${end}`)).allows(`/${path}`) !== isMatch;
      },
    );
    fc.assert(property, { seed: 1, numRuns: 2000 });
    expect(parse(forAll(`Disallow: /${'*a'.repeat(500)}b`)).allows(`/${'a'.repeat(2000)}`)).toBe(true);
  });

  test('a Crawl-delay belongs to the agents just above it', () => {
    expect(parse('User-agent: *\nCrawl-delay: 0.5\n\nUser-agent: slow\nCrawl-delay: 60').crawlDelayMs).toBe(500);
    expect(parse(forAll('Crawl-delay: soon', 'Crawl-delay: -1')).crawlDelayMs).toBe(0);
  });

  test('the product token', () => {
    expect(['MyBot/1.0 (+url)', 'Mozilla/5.0 (compatible; MyBot/2; +url)'].map(productToken)).toEqual([
      'mybot',
      'mybot',
    ]);
  });
});

describe('fetching', () => {
  test('the file is fetched once, first, through redirects, and binds media too', async () => {
    const site = await serve({
      '/robots.txt': after(50, redirect('/rules')),
      '/rules': forAll('Disallow: /no'),
      '*': 'page',
    });
    const web = open(site.origin, { maxBodyBytes: 10, maxRedirects: 0 });
    const [, , media] = await Promise.all([web.fetch('/a'), web.fetch('/b'), web.failure('/no', { source: 'media' })]);
    expect(media).toMatchObject({ code: 'robots', dropped: true });
    expect(site.log.map((hit) => hit.target).toSpliced(2, 2)).toEqual(['/robots.txt', '/rules']);
    expect(await open(site.origin, { obeyRobots: false }).text('/no')).toBe('page');
  });

  test.each([send(401), send(403), send(404), redirect('/robots.txt')])('no file means no rules', async (reply) => {
    expect(await open((await serve({ '/robots.txt': reply, '/': 'page' })).origin).text()).toBe('page');
  });

  test.each([500, 429])('while it answers %i nothing is fetched, and then the crawl goes on', async (status) => {
    const site = await serve({ '/robots.txt': inTurn(send(status), forAll()), '/': 'page' });
    const web = open(site.origin);
    const error = await web.failure();
    expect(error).toMatchObject({ code: 'robots-unavailable', dropped: false, retryInMs: expect.any(Number) });
    expect(site.targets()).toEqual([]);
    expect((await web.download()).body.toString()).toBe('page');
  });

  test('prepare gives the Crawl-delay, and never rejects', async () => {
    const site = await serve({ '/robots.txt': forAll('Crawl-delay: 1e9') });
    const web = open(site.origin);
    expect(await web.downloader.prepare(web.request('/'))).toEqual({ limit: 8, delayMs: 300_000, pauseMs: 0 });
    expect(web.warnings).toEqual([expect.stringContaining('every 300 s')]);
    expect(await web.downloader.prepare(web.request('http://127.0.0.2:9/'))).toMatchObject({ delayMs: 0 });
  });
});

test.each([
  'Mozilla/5.0 (X11; Linux x86_64) MyBot/1.0',
  'Mozilla/5.0 (Windows NT 10.0) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0 Safari/537.36 MyBot/1.0 (+https://a.example)',
  'Mozilla/5.0 (compatible; MSIE 9.0; Trident/5.0) MyBot',
  'Mozilla/5.0 (Linux; Android 10; MyBot/1.0; +https://a.example/1) Mobile Safari/537.36',
  'MyBot/1.0 undici/7',
])('%s is mybot', (userAgent) => expect(productToken(userAgent)).toBe('mybot'));

test.each([
  ['/foo/bar?baz=https://foo.bar', '/foo/bar?baz=https%3A%2F%2Ffoo.bar', false],
  ['/foo/bar?baz=https%3a%2f%2ffoo.bar', '/foo/bar?baz=https://foo.bar', false],
  ['/*?*next=/a', '/in?next=%2Fa', false],
  ['/wiki/Special:', '/wiki/Special%3ASearch', false],
  ['/a%40b%2C', '/a@b,', false],
  ['/*%2F', '/?to=%2F', false],
  ['/*%2F', '/a/b', true],
  ['/*%3D', '/?a=b', true],
])('under Disallow: %s, that %s is allowed is %s', (rule, target, isAllowed) => {
  expect(parse(forAll(`Disallow: ${rule}`)).allows(target)).toBe(isAllowed);
});
