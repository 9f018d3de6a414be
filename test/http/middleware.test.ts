import pLimit from 'p-limit';
import { describe, expect, test, vi } from 'vitest';
import { PageError, Response } from 'crawlpipe';
import { JobMetadata } from '#src/model/job-metadata';
import { startNode } from '../support/command.js';
import { inTurn, redirect, send, serve } from '../support/site.js';
import { deadOrigin, hangUp, open, silence } from './support.js';

describe('retries', () => {
  test('a passing failure asks for a later try, with backoff, until the last', async () => {
    const site = await serve({ '/': send(503), '/drops': hangUp });
    const web = open(site.origin);
    const [first, second] = [await web.failure(), await web.failure('/', { attempt: 1 })];
    expect([first.code, first.response.status, second.retryInMs > first.retryInMs]).toEqual(['http-503', 503, true]);
    expect((await web.fetch('/', { attempt: 2 })).status).toBe(503);
    expect(await web.failure('/drops')).toMatchObject({ code: 'connection-reset', retryInMs: expect.any(Number) });
    expect(await web.failure('/drops', { attempt: 2 })).toMatchObject({ retryInMs: undefined });
  });

  test('a 404, an accepted status and a POST are not retried, unless the POST asks', async () => {
    const web = open((await serve({ '/': send(500) })).origin);
    const answers = [
      web.fetch('/missing'),
      web.fetch('/', { acceptStatus: [500] }),
      web.fetch('/', { method: 'POST' }),
    ];
    expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([404, 500, 500]);
    expect((await web.failure('/', { method: 'POST', retries: 1 })).retryInMs).toBeGreaterThan(0);
  });

  test("download waits between tries, and a middleware's wish for one is held to the limit", async () => {
    const site = await serve({ '/': inTurn('ban', 'page'), '/always': 'ban' });
    const bans = async (request, next) => {
      const response = await next(request);
      if (response.body.toString() === 'ban') throw new PageError('banned', 'a ban page', { retryInMs: 5 });
      return response;
    };
    const web = open(site.origin, { middleware: [bans] });
    expect((await web.download()).body.toString()).toBe('page');
    await expect(web.download('/always')).rejects.toMatchObject({ code: 'banned', retryInMs: undefined });
    expect([site.hits('/always').length, web.counts.retries]).toEqual([3, 3]);
  });

  test('a host that is down is said to be so', async () => {
    expect(await open(await deadOrigin()).failure()).toMatchObject({
      code: 'connection-refused',
      retryInMs: expect.any(Number),
    });
  });
});

describe('headers', () => {
  test("the request's win over the crawl's, and those over the defaults", async () => {
    const site = await serve({ '*': 'page' });
    const web = open(site.origin, { headers: { Accept: 'a/b', 'X-Name': '中', 'Content-Length': '9' } });
    await web.fetch('/a', { referrer: site.url('/from') });
    await web.fetch('/b', { headers: { accept: 'c/d' }, referrer: 'https://example.com/' });
    const [a, b] = [site.hits('/a')[0].headers, site.hits('/b')[0].headers];
    expect(a).toMatchObject({
      accept: 'a/b',
      'user-agent': expect.stringMatching(/^crawlpipe\/\d/),
      referer: site.url('/from'),
    });
    expect([Buffer.from(a['x-name'], 'latin1').toString(), b.accept, b.referer]).toEqual(['中', 'c/d', undefined]);
    expect(await web.failure('/', { headers: { a: '1\r\nb: 2' } })).toMatchObject({
      code: 'bad-request',
      retryInMs: undefined,
    });
  });
});

describe('cookies', () => {
  const cookieSite = () =>
    serve({
      '*': ({ url, headers }) =>
        send(200, { 'set-cookie': new URL(url!, 'http://a').searchParams.getAll('set') }, headers.cookie),
    });
  const setting = (...lines: string[]) => `/?${new URLSearchParams(lines.map((line) => ['set', line]))}`;

  test('jars are apart, and keep only what a browser would', async () => {
    const web = open((await cookieSite()).origin);
    await web.fetch(
      setting('a=1', 'deep=1; Path=/deep', 'x=1; Domain=example.com', `big=${'x'.repeat(5000)}`, ';', 'gone=1'),
    );
    await web.fetch(setting('gone=; Max-Age=0'));
    await web.fetch(setting('a=2'), { jar: 'second' });
    await web.fetch(setting('a=3'), { jar: false });
    const sent = await Promise.all([
      web.text('/'),
      web.text('/deep'),
      web.text('/', { jar: 'second' }),
      web.text('/', { jar: false }),
    ]);
    expect(sent).toEqual(['a=1', 'deep=1; a=1', 'a=2', '']);
  });

  test('Max-Age counts from when the cookie was set', async () => {
    const web = open((await cookieSite()).origin);
    await web.fetch(setting('a=1; Max-Age=1'));
    await vi.waitFor(async () => expect(await web.text()).toBe(''), { timeout: 10_000, interval: 100 });
  });

  test("a user's Cookie header is merged", async () => {
    const web = open((await cookieSite()).origin, { headers: { cookie: 'session=pasted; theme=dark' } });
    await web.fetch(setting('session=renewed', 'b=1'));
    expect(await web.text()).toBe('session=renewed; b=1; theme=dark');
    expect(await web.text('/', { headers: { cookie: 'b=own' } })).toBe('b=own; session=renewed');
  });

  test('changes, and only changes, travel through the metadata', async () => {
    const { origin } = await cookieSite();
    const metadata = new JobMetadata();
    const [first, second] = [open(origin), open(origin, {}, { metadata })];
    await first.fetch(setting('a=1', 'b=1'), { jar: 'named' });
    metadata.load(first.metadata.takeUnsaved());
    expect(await second.text('/', { jar: 'named' })).toBe('a=1; b=1');
    await first.fetch(setting('a=1', 'b=; Expires=Thu, 01 Jan 1970 00:00:00 GMT'), { jar: 'named' });
    const changes = first.metadata.takeUnsaved();
    metadata.load(changes);
    expect([changes.size, await second.text('/', { jar: 'named' })]).toEqual([1, 'a=1']);
  });

  test('a site cannot set cookies without end', async () => {
    const web = open((await cookieSite()).origin);
    await web.fetch(setting(...Array.from({ length: 300 }, (_, index) => `c${index}=1`)));
    const kept = (await web.text()).split('; ');
    expect([kept.length, kept.at(-1)]).toEqual([180, 'c299=1']);
  });
});

describe("users' middleware", () => {
  test('it runs first to last, and sees each hop with its final headers', async () => {
    const site = await serve({ '/': send(302, { location: '/next', 'set-cookie': 'a=1' }), '/next': 'next' });
    const seen: string[] = [];
    const note = (name: string) => (request, next) => {
      seen.push(`${name} ${new URL(request.url).pathname} ${request.headers.cookie}`);
      return next(request.withHeader('X-Last', name));
    };
    await open(site.origin, { middleware: [note('outer'), note('inner')], obeyRobots: false }).fetch();
    expect(seen).toEqual(['outer / undefined', 'inner / undefined', 'outer /next a=1', 'inner /next a=1']);
    expect(site.hits('/next')[0].headers['x-last']).toBe('inner');
  });

  test('it may queue requests, robots.txt among them', async () => {
    const limit = pLimit(1);
    const site = await serve({ '*': 'page' });
    const web = open(site.origin, { middleware: [(request, next) => limit(next, request)] });
    expect(await Promise.all([web.text('/a'), web.text('/b')])).toEqual(['page', 'page']);
  });

  test('it can answer with no traffic at all', async () => {
    const site = await serve({});
    const web = open(site.origin, { middleware: [(request) => new Response({ request, body: 'made up' })] });
    await web.downloader.prepare(web.request('/'));
    expect([await web.text(), site.log]).toEqual(['made up', []]);
  });

  test.each([
    [() => JSON.parse('{'), /JSON/],
    [async function forgetful() {}, /forgetful gave undefined/],
    [(_request, next) => next(), /not a Request/],
    [(request, next) => next(request.with({ url: 'file:///a' })), /no HTTP URL/],
  ])('its mistakes fail one request, and are named', async (middleware, message) => {
    const error = await open(await deadOrigin(), { middleware: [middleware] }).failure();
    expect(error).toMatchObject({ code: 'middleware', message: expect.stringMatching(message), retryInMs: undefined });
  });

  test('built-ins can be left out or replaced', async () => {
    const site = await serve({ '/robots.txt': 'User-agent: *\nDisallow: /', '/': redirect('/next') });
    const headers = (request, next) => next(request.withHeader('user-agent', 'mine'));
    const web = open(site.origin, { builtIns: { redirects: false, robots: false, headers } });
    expect((await web.fetch()).status).toBe(302);
    expect(site.log.map((hit) => hit.headers['user-agent'])).toEqual(['mine']);
  });
});

test.each([
  [{ cache: { dir: 'a', polcy: 'replay' } }, /Did you mean "policy"/],
  [{ cache: {} }, /needs "dir"/],
  [{ browser: { tabs: 0 } }, /"tabs" must be/],
  [{ browser: { actions: { a: 1 } } }, /must be a function/],
  [{ render: { wait: 'a' } }, /Did you mean "waitFor"/],
  [{ builtIns: { cookie: false } }, /Did you mean "cookies"/],
  [{ headers: { 'a b': '1' } }, /not a header name/],
  [{ headers: { a: '1\n2' } }, /on one line/],
  [{ proxy: ['ftp://a:secret@b'] }, /^(?!.*secret).*not a proxy URL/],
  [{ ca: 'ca.pem' }, /PEM/],
])('%j is refused at construction', (options, message) => {
  expect(() => open('http://127.0.0.1/', options)).toThrow(message);
});

test('close ends downloads, waits for a slot and waits between tries, and leaves no handle', async () => {
  const site = await serve({ '/silent': silence, '/later': send(429, { 'retry-after': '300' }) });
  const dist = new URL('../../dist/src/', import.meta.url).href;
  const script = `
    import { Downloader } from '${dist}http/downloader.js';
    import { HostTable } from '${dist}http/hosts/host-table.js';
    import { FETCH_DEFAULTS } from '${dist}model/fetch-options.js';
    import { JobMetadata } from '${dist}model/job-metadata.js';
    import { Request } from '${dist}model/request.js';
    import { Scope } from '${dist}url/scope.js';
    const metadata = new JobMetadata();
    const count = () => setImmediate(() => (results.push(get('/waits')), setImmediate(close)));
    const context = { metadata, scope: new Scope(['127.0.0.1'], metadata), log: console, count };
    const settings = { ...FETCH_DEFAULTS, proxy: false };
    const downloader = new Downloader(settings, { ...context, hosts: new HostTable(settings, context) });
    const get = (path) => downloader.download(new Request({ url: '${site.origin}' + path })).catch((error) => error.code);
    const results = [get('/silent'), get('/later')];
    const close = () => downloader.close().then(async () => console.log(...(await Promise.all([...results, get('/after')]))));`;
  const { code, stdout } = await startNode(['--input-type=module', '-e', script]).ended;
  expect([code, stdout]).toEqual([0, 'closed closed closed closed\n']);
});
