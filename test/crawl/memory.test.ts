import { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, constants, gzipSync } from 'node:zlib';
import { defineSink, request } from 'crawlpipe';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { Charge, MemoryBudget } from '#src/engine/memory-budget';
import { folder } from '../cli/support.js';
import { CLI, command, parseLines, startNode } from '../support/command.js';
import { crawled, inOrder, numbers, titles } from '../support/crawling.js';
import { scratch } from '../support/scratch.js';
import { page, send, serve } from '../support/site.js';

const MB = 2 ** 20;

test('whatever pages ask of the budget, all get through, and it ends empty', async () => {
  const sizes = fc.array(fc.tuple(fc.nat(300), fc.nat(300), fc.nat(300), fc.nat(300)), { maxLength: 12 });
  const property = fc.asyncProperty(sizes, fc.scheduler(), async (pages, scheduler) => {
    const budget = new MemoryBudget(100);
    const lives = pages.map(async ([download, work, output, more]) => {
      const charge = new Charge();
      const pause = () => scheduler.schedule(Promise.resolve());
      await budget.reserve(charge, 'download', download);
      await pause();
      budget.measured(charge, 'body', download);
      for (const [step, bytes] of [
        ['work', work],
        ['output', output],
        ['output', output + more],
      ] as const) {
        await budget.reserve(charge, step, bytes);
        await pause();
      }
      budget.release(charge);
    });
    await scheduler.waitFor(Promise.all(lives));
    expect([budget.reserve(new Charge(), 'download', 60), budget.reserve(new Charge(), 'download', 40)]).toEqual([
      undefined,
      undefined,
    ]);
  });
  await fc.assert(property, { seed: 14, numRuns: 300 });
});

describe('pages larger than the budget', () => {
  const html = Buffer.from(page('large') + '<p>some text'.repeat(250_000));
  const packed = {
    identity: html,
    gzip: gzipSync(html),
    br: brotliCompressSync(html, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } }),
  };

  test.each(Object.keys(packed))('are read one at a time, and waiting is no time-out (%s)', async (coding) => {
    const site = await serve({
      '*': send(200, { 'content-type': 'text/html', 'content-encoding': coding }, packed[coding]),
    });
    let [now, most] = [0, 0];
    async function parse(from) {
      most = Math.max(most, ++now);
      await sleep(600);
      now--;
      return { title: from.body.length };
    }
    const starts = numbers(8).map((n) => site.url(`/${n}`));
    const { titles: sizes, stats } = await crawled(titles(starts, { parse }), {
      maxMemoryBytes: 2 * MB,
      timeoutMs: 3000,
    });
    expect([sizes, most, stats.retries]).toEqual([starts.map(() => html.length), 1, 0]);
  });

  test('one that understates its size is still held to maxBodyBytes, and read below it', async () => {
    const twoMembers = Buffer.concat([packed.gzip, gzipSync('x'.repeat(20_000))]);
    const site = await serve({
      '/': send(200, { 'content-type': 'text/html', 'content-encoding': 'gzip' }, twoMembers),
    });
    expect((await crawled(titles(site.url()))).titles).toEqual(['large']);
    expect((await crawled(titles(site.url()), { maxBodyBytes: 2 * MB })).stats.failures).toEqual({
      'body-too-large': 1,
    });
  });
});

test.each(['plain', 'async'])('%s callbacks with many items wait for a sink that has stalled', async (kind) => {
  const site = await serve({ '*': page('any') });
  let made = 0;
  function* plain() {
    for (let n = 0; n < 4000; n++) yield { n: made++, text: 'x'.repeat(100) };
  }
  async function* later() {
    yield* plain();
  }
  let resume: () => void;
  let stored = 0;
  const stalled = new Promise<void>((resolve) => (resume = resolve));
  const write = async (rows) => void (await stalled, (stored += rows.length));
  const spider = titles(
    numbers(60).map((n) => site.url(`/${n}`)),
    { parse: kind === 'plain' ? plain : later },
  );
  const crawling = crawled(spider, { maxMemoryBytes: 4 * MB, sinks: [defineSink({ name: 'slow', write })] });
  await vi.waitUntil(() => made > 0, 20_000);
  await sleep(500);
  expect(made).toBeLessThan(60_000);
  resume();
  await crawling;
  expect(stored).toBe(240_000);
});

test('a page with very many links queues each once, also when the job dies between two steps', async () => {
  const site = await serve({ '/': page('root', ...numbers(5000).map((n) => `/${n}`)), '*': page('leaf') });
  const spider = titles(site.url(), {
    parse: (from) => [
      { title: from.text('title') },
      ...(from.depth === 0 ? [request(site.url('/again'), { dedupe: false })] : []),
    ],
  });
  const options = { job: scratch()('job'), maxPages: 1 };
  const broken = new Writable({ objectMode: true, write: (_item, _encoding, done) => done(new Error('broken')) });
  expect((await crawled(spider, { ...options, sinks: [broken] })).stats.pages).toBe(0);
  const { stats, titles: found } = await crawled(spider, options);
  expect([found, stats.queued]).toEqual([['root'], 5001]);
});

test('a callback that never stops yielding fails its page before the heap is full', async () => {
  const site = await serve({ '/': page('root', '/next'), '/next': page('next') });
  const project = folder({
    'spider.mjs': `export default { startUrls: ['${site.url()}'], rules: [{ callback: 'parse' }], *parse(page) {
      while (page.depth === 0) yield { text: Buffer.alloc(5000, 'a').toString() };
      yield { title: page.text('title') };
    } };`,
  });
  const { code, stdout, stderr } = await startNode(['--max-old-space-size=128', CLI, 'crawl', 'spider.mjs'], project)
    .ended;
  expect([code, parseLines(stdout).at(-1)]).toEqual([1, { title: 'next' }]);
  expect(stderr).toMatch(/A callback gave over \d+ MB of items and requests for one page/);
});

test('a crawl without code does not download a video', async () => {
  let sentAll = false;
  const site = await serve({
    '/': page('root', '/watch', '/text'),
    '/text': page('text') + ' '.repeat(MB),
    '/watch'(_request, response) {
      const frames = Readable.from(
        numbers(100).map(() => Buffer.alloc(MB)),
        { highWaterMark: 1 },
      );
      frames.on('end', () => (sentAll = true)).pipe(response.writeHead(200, { 'content-type': 'video/mp4' }));
    },
  });
  const project = folder();
  const { code, stdout } = await command(['crawl', site.url(), '--stats', 'stats.json'], project);
  expect([code, inOrder(parseLines(stdout).map(({ title }) => title))]).toEqual([0, ['root', 'text']]);
  expect([sentAll, project.json('stats.json').dropped]).toEqual([false, { 'not-text': 1 }]);
});

test("a crawl with a limit reads few of a site's sitemaps", async () => {
  const list = (tag, urls) => send(200, { 'content-type': 'application/xml' }, `<${tag}>${urls.join('')}</${tag}>`);
  const site = await serve({
    '/index.xml': () =>
      list(
        'sitemapindex',
        numbers(40).map((n) => `<sitemap><loc>${site.url(`/map-${n}.xml`)}</loc></sitemap>`),
      ),
    '*': ({ url }) =>
      url.endsWith('.xml')
        ? list(
            'urlset',
            numbers(100).map((n) => `<url><loc>${site.url(`${url}/${n}`)}</loc></url>`),
          )
        : page(url),
  });
  const { stats } = await crawled(titles([], { sitemapUrls: [site.url('/index.xml')] }), { maxPages: 50 });
  expect(stats.pages).toBe(50);
  expect(site.targets().filter((target) => /map-\d+\.xml$/.test(target)).length).toBeLessThan(20);
});
