import dns from 'node:dns';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { isPrivateAddress, isPrivateName } from '#src/http/client/addresses';
import { JobMetadata } from '#src/model/job-metadata';
import { scratch } from '../support/scratch.js';
import { redirect, serve } from '../support/site.js';
import { open } from './support.js';

/** Makes every name resolve to a loopback address, and those that start with "missing" to none. */
function resolveLocally() {
  const spy = vi.spyOn(dns, 'lookup').mockImplementation(((name, _options, done) => {
    if (name.startsWith('missing')) done(Object.assign(new Error(`no ${name}`), { code: 'ENOTFOUND' }));
    else done(null, [{ address: '127.0.0.1', family: 4 }]);
  }) as never);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

describe('private addresses', () => {
  test.each(
    `0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.31.0.1 192.168.0.1 224.0.0.1 255.255.255.255 :: ::1 fd00::1
     fe80::1 fe80::1%eth0 ff02::1 ::ffff:127.0.0.1 ::ffff:a00:1 64:ff9b::a00:1 2002:c0a8:1::1`.split(/\s+/),
  )('%s is private', (address) => expect(isPrivateAddress(address)).toBe(true));

  test.each('8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808'.split(' '))(
    '%s is public',
    (address) => expect(isPrivateAddress(address)).toBe(false),
  );

  test('localhost is private by its name', () => {
    expect(['localhost', 'a.localhost.', 'notlocalhost'].map(isPrivateName)).toEqual([true, true, false]);
  });

  test('an unnamed one gets nothing: by any spelling, hop or kind of request', async () => {
    const other = await serve({ '*': 'other' }, '127.0.0.2');
    const { port } = new URL(other.origin);
    const site = await serve({ '/': redirect(other.url()) });
    for (const obeyRobots of [true, false]) {
      const web = open(site.origin, { obeyRobots });
      for (const url of ['/', other.url(), `http://0x7f000002:${port}/`, `http://[::ffff:127.0.0.2]:${port}/`])
        for (const source of ['follow', 'media'])
          expect(await web.failure(url, { source })).toMatchObject({ code: 'private-address', retryInMs: undefined });
    }
    expect(other.log).toEqual([]);
    expect(await open(site.origin, { allowPrivate: true }).text()).toBe('other');
    expect(await open(site.origin, { allowedDomains: ['127.0.0.1', '127.0.0.2'] }).text()).toBe('other');
  });

  test('robots.txt cannot redirect there either', async () => {
    const other = await serve({}, '127.0.0.2');
    const site = await serve({ '/robots.txt': redirect(other.url('/robots.txt')) });
    expect(await open(site.origin).failure()).toMatchObject({ code: 'private-address' });
    expect(other.log).toEqual([]);
  });

  test('a name is judged by what it resolves to, which is looked up once', async () => {
    const site = await serve({ '/': 'home' });
    const lookup = resolveLocally();
    const at = (name: string) => site.url().replace('127.0.0.1', name);
    const web = open(at('named.test'));
    expect(await Promise.all([web.text(), web.text(), web.text()])).toEqual(['home', 'home', 'home']);
    expect(lookup).toHaveBeenCalledTimes(1);
    expect((await web.failure(at('stranger.test'))).message).toContain('has the private address 127.0.0.1');
    expect(await web.failure(at('missing.test'))).toMatchObject({ code: 'dns', retryInMs: expect.any(Number) });
    expect(new Set(site.log.map((hit) => hit.headers.host.split(':')[0]))).toEqual(new Set(['named.test']));
  });
});

describe('credentials', () => {
  const secrets = { Authorization: 'Bearer 1', Cookie: 'a=1', 'X-Api-Key': '1', 'X-Auth-Token': '1', apikey: '1' };
  const secretsIn = ({ headers }) => Object.keys(secrets).filter((name) => name.toLowerCase() in headers);

  test.each(['crawl', 'request'])("the %s's stay with their origin", async (owner) => {
    const other = await serve({ '*': 'other port' });
    const site = await serve({ '/': redirect('/same'), '/same': redirect(other.url()) });
    const given = { headers: { ...secrets, 'X-Colour': 'red' } };
    const lowered = {
      headers: Object.fromEntries(Object.entries(given.headers).map(([k, v]) => [k.toLowerCase(), v])),
    };
    await (owner === 'crawl' ? open(site.origin, given).fetch() : open(site.origin).fetch('/', lowered));
    expect(secretsIn(site.hits('/same')[0])).toEqual(Object.keys(secrets));
    expect(other.log.flatMap(secretsIn)).toEqual([]);
    expect(other.hits('/')[0].headers['x-colour']).toBe('red');
  });

  test('they do not follow a request that a middleware sends elsewhere', async () => {
    const [site, mirror] = [await serve({}), await serve({ '*': 'mirror' })];
    const toMirror = (request, next) =>
      next(request.url.endsWith('/') ? request.with({ url: mirror.origin }) : request);
    expect(await open(site.origin, { headers: secrets, middleware: [toMirror] }).text()).toBe('mirror');
    expect(mirror.log.flatMap(secretsIn)).toEqual([]);
  });

  test("a URL's password works for its whole origin, after a resume too, and shows nowhere", async () => {
    const [site, other] = [await serve({ '*': 'page' }), await serve({ '*': 'other' })];
    const start = site.url().replace('//', '//ann:p%40ss@');
    const cache = scratch()();
    const web = open(start, { cache });
    await web.downloader.prepare(web.request(start, { source: 'start' }));
    expect((await web.fetch(start, { source: 'start' })).url).toBe(site.url());
    await web.fetch(site.url('/a'));
    await web.fetch(other.url(), { referrer: start });
    const metadata = new JobMetadata();
    metadata.load(web.metadata.takeUnsaved());
    await open(site.origin, { obeyRobots: false }, { metadata }).fetch('/b');

    const basic = `Basic ${btoa('ann:p@ss')}`;
    expect(site.log.map((hit) => hit.headers.authorization)).toEqual([basic, basic, basic, basic]);
    expect(other.hits('/')[0].headers).toMatchObject({ referer: site.url() });
    expect(other.hits('/')[0].headers.authorization).toBeUndefined();
    const files = readdirSync(cache, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    expect(files.map((file) => readFileSync(`${file.parentPath}/${file.name}`)).join()).not.toMatch(/ann|Basic/);
  });
});
