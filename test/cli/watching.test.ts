import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Observations } from '#src/cli/watch/observations';
import { liveLine, Progress } from '#src/cli/watch/progress';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CLI, command, parseLines } from '../support/command.js';
import { available, findProgram } from '../support/servers.js';
import { after, page, send, serve } from '../support/site.js';
import { folder, spiderFile } from './support.js';

// Other systems' `script` takes other flags.
const hasTerminal =
  process.platform === 'linux' && available(findProgram('script'), 'a terminal', 'install util-linux');

test('the summary names drops and fields that were always empty', async () => {
  const site = await serve({
    '/robots.txt': send(200, {}, 'User-agent: *\nDisallow: /private'),
    '/': page('home', '/private', 'http://127.0.0.2:1/away'),
  });
  const { stderr } = await command([
    'crawl',
    site.url(),
    '--field',
    'title=title',
    '--field',
    'by=.author',
    '--field',
    'tags[]=.tag',
  ]);
  expect(stderr).toMatch(/1 {2}robots +e\.g\. \S+\/private/);
  expect(stderr).toMatch(/1 {2}scope +e\.g\. \S+\/away/);
  expect(stderr).toContain('Empty in every item: by, tags.');
});

test('the summary blames no selector for failed images, and names a long pause', async () => {
  const site = await serve({
    '/': page('home', '/busy') + '<img src=gone.png>',
    '/busy': send(429, { 'retry-after': 86_400 }),
  });
  const flags = ['--field', 'image_urls[]=img::attr(src)', '--images-store', folder().path('images')];
  const { stderr } = await command(['crawl', site.url(), ...flags]);
  expect(stderr).toMatch(/http-404.*gone\.png/);
  expect(stderr).not.toContain('Empty in every item');
  expect(stderr).toContain('asks to be left alone for 1440 minutes');
});

test('a crawl with no items says why', async () => {
  const site = await serve({ '/': page('home') });
  const { cwd } = folder({ 'spider.mjs': spiderFile('rules: [{ allow: /post/ }], parse: () => {}') });
  const runs = [
    ['--each', '.post'],
    ['--item-url', 'post'],
  ].map((flags) => command(['crawl', site.url(), ...flags]));
  const [each, itemUrl, spider] = await Promise.all([...runs, command(['crawl', 'spider.mjs', site.url()], { cwd })]);
  expect(each.stderr).toContain("No items. --each '.post' matched nothing");
  expect(itemUrl.stderr).toContain('No items. No URL matched --item-url');
  expect(spider.stderr).toContain('no rule or callback found a link');
});

test("a site's text cannot drive the terminal, in text logs or in JSON ones", async () => {
  const site = await serve({ '/': '<title>\x1b[2J\u009b31m\u202e</title>' });
  const { cwd } = folder({ 'spider.mjs': spiderFile("parse(page) { throw new Error(page.text('title')); }") });
  const args = ['crawl', 'spider.mjs', site.url(), '--verbose'];
  const [text, json] = await Promise.all([command(args, { cwd }), command([...args, '--log-format', 'json'], { cwd })]);
  expect(text.stderr).toContain('\\u001b[2J');
  expect(text.stderr + json.stderr).not.toMatch(/[\x1b\u009b\u202e]/);
  const events = parseLines(json.stderr).map(({ level, event }) => event ?? level);
  expect(events.filter((event) => event !== 'debug')).toEqual(['response', 'failure', 'summary', 'error']);
});

test.runIf(hasTerminal)('a terminal gets a live line, and NO_COLOR holds', async () => {
  const site = await serve({ '/': page('home', '/slow', '/gone'), '/slow': after(500, page('slow')) });
  const onTerminal = async (env: object) => {
    const line = `"${process.execPath}" "${CLI}" crawl ${site.url()} --max-pages 4`;
    const options = { env: { PATH: process.env.PATH, TERM: 'xterm-256color', ...env } };
    return (await promisify(execFile)('script', ['-qec', line, '/dev/null'], options)).stdout;
  };
  const [coloured, plain] = await Promise.all([onTerminal({}), onTerminal({ NO_COLOR: '1' })]);
  expect(plain).toMatch(/\r█+░+ +25% 1 page, 1 item, 0 queued, [\d.]+\/s, \d failed/);
  expect(plain).toMatch(/\r\x1b\[K\{"url":"\S+\/slow"/);
  expect(plain).not.toMatch(/\x1b\[\d+m/);
  expect(coloured).toMatch(/\x1b\[33mcrawlpipe:/);
});

test('elsewhere there is a plain line now and then, and a stall names its stage and its URLs', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const startedAt = Date.now();
  const crawl = {
    stats: () => ({
      pages: 1200,
      items: 7,
      queued: 30,
      failed: 0,
      retries: 0,
      inFlight: 20,
      elapsedMs: Date.now() - startedAt,
    }),
    stages: () =>
      Object.entries({ fetcher: 4, geocode: 16, branch: 0 }).map(([name, pages]) => ({
        name,
        pages,
        urls: [`http://a.test/${name}`],
      })),
  };
  const terminal = { info: vi.fn(), warn: vi.fn(), erase() {} };
  const progress = new Progress(crawl, terminal, {}, false);
  vi.advanceTimersByTime(25_000);
  progress.close();
  expect(terminal.info.mock.calls.map(([line]) => line)).toEqual([
    '1,200 pages, 7 items, 30 queued, 0.0/s, 0 failed, 10.0 s',
    '1,200 pages, 7 items, 30 queued, 0.0/s, 0 failed, 20.0 s',
  ]);
  expect(terminal.warn.mock.calls.map(([line]) => line)).toEqual([
    'no page has finished for 10.0 s: the stage "geocode" holds 16 pages (http://a.test/geocode, …).',
  ]);
});

test('the live line never reaches the edge of the terminal', () => {
  const stats = fc.record({
    pages: fc.nat(),
    items: fc.nat(),
    queued: fc.nat(),
    failed: fc.nat(),
    elapsedMs: fc.nat(),
  });
  const limits = fc.record(
    { maxPages: fc.integer({ min: 1 }), maxItems: fc.integer({ min: 1 }) },
    { requiredKeys: [] },
  );
  const fits = fc.property(stats, limits, fc.integer({ min: 2, max: 200 }), (counts, limit, columns) => {
    return liveLine(counts, 5, limit, columns).length < columns;
  });
  fc.assert(fits, { seed: 1 });
});

test('the live line says which host is waited for', () => {
  const pausedHosts = [{ host: 'shop.example', reason: 'http-502', forMs: 90_000 }];
  expect(
    liveLine({ pages: 1, items: 1, queued: 5, failed: 0, elapsedMs: 1, pausedHosts } as never, 0, {}, 80),
  ).toContain('waiting for shop.example (http-502)');
});

test('what is kept for the summary has a bound', () => {
  const seen = new Observations();
  for (let n = 0; n < 5000; n++) {
    seen.listeners.drop({ kind: 'item', reason: `reason${n}` });
    seen.listeners.failure({ code: `code${n}` });
  }
  expect([seen.droppedItems.size, seen.failures.size]).toEqual([200, 200]);
});

test('the summary names each trap once, with an example and the flag that allows it', async () => {
  const site = await serve({ '*': page('home', 'shop/', 'news/') });
  const args = ['crawl', site.url(), '--max-depth', '4'];
  expect((await command(args)).stderr.match(/.*growing-url.*/g)).toEqual([
    expect.stringMatching(/e\.g\. http\S+ \(--allow-trap growing-url turns this off\)$/),
  ]);
  expect(parseLines((await command([...args, '--allow-trap', 'growing-url'])).stdout)).toHaveLength(31);
});

test('warns once of image_urls that nothing downloads', async () => {
  const site = await serve({ '/': page('home', '/a'), '/a': page('a', '/') });
  const args = ['crawl', site.url(), '--field', 'image_urls[]=img::attr(src)'];
  expect((await command(args)).stderr).toContain('items have image_urls, but nothing downloads them. Set IMAGES_STORE');
  expect((await command([...args, '--images-store', 'store'], folder())).stderr).not.toContain('nothing downloads');
});
