import { randomBytes } from 'node:crypto';
import { compose, PassThrough, Readable, Transform, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import {
  branch,
  crawl,
  decode,
  dedupe,
  defineSink,
  drop,
  eachItem,
  extract,
  fetcher,
  frontier,
  items,
  parse,
  run,
  toJsonLines,
} from 'crawlpipe';
import { describe, expect, test, vi } from 'vitest';
import { startNode } from '../support/command.js';
import { collector, crawled, inOrder, numbers, recorder, titles } from '../support/crawling.js';
import { page, send, serve, inTurn, tree } from '../support/site.js';

const middle = (spider) => [dedupe(), fetcher(), decode(), parse(), extract(spider)];
const mapping = (transform, more = {}) => new Transform({ objectMode: true, transform, ...more });
const titlesIn = (sink) => inOrder(sink.items.map(({ title }) => title));

describe('by hand', () => {
  test('all the stages together, with middleware and two branches that do not see each other', async () => {
    const site = await serve(tree(600));
    const spider = titles(site.url('/0'), { parse: (from) => ({ title: from.text('title'), tags: [] }) });
    const [plain, changed] = [collector(), collector()];
    const sign = (request, next) => next(request.withHeader('X-Signed', 'yes'));
    const tag = (item) => (item.tags.push('seen'), item);
    await pipeline(
      frontier(spider),
      dedupe(),
      fetcher({ middleware: [sign] }),
      decode(),
      parse(),
      extract(spider),
      eachItem((item) => item.title !== '7'),
      branch([tag, changed], plain),
    );
    expect(titlesIn(plain)).toEqual(numbers(600).filter((n) => n !== '7'));
    expect(new Set(plain.items.map(({ tags }) => tags.length))).toEqual(new Set([0]));
    expect(new Set(changed.items.map(({ tags }) => tags.length))).toEqual(new Set([1]));
    expect(site.hits('/599')[0].headers['x-signed']).toBe('yes');
  });

  test('without a frontier, URLs are deduped, retried and held to the limits', async () => {
    const site = await serve({
      ...tree(300),
      '/5': inTurn(send(503), page('5')),
      '/robots.txt': send(200, {}, 'User-agent: *\nDisallow: /299'),
    });
    const urls = [...numbers(300), ...numbers(50)].map((n) => site.url(`/${n}`));
    const lines = await pipeline(Readable.from(urls), ...middle(titles([])), items(), toJsonLines(), (source) =>
      source.toArray(),
    );
    expect(inOrder(lines.map((line) => JSON.parse(line).title))).toEqual(numbers(299));
    expect(site.mostAtOnce).toBeLessThanOrEqual(8);
  });

  test('without a frontier, a new request is an error that says so', async () => {
    const site = await serve({ '/': page('root') });
    const spider = titles([], { parse: (from) => from.follow('/next') });
    await expect(pipeline(Readable.from([site.url()]), ...middle(spider), branch(collector()))).rejects.toThrow(
      /needs a frontier/,
    );
  });

  test('stages work alone', async () => {
    const site = await serve({ '*': page('x') });
    const unique = await Readable.from([site.url('/a'), site.url('/a#top'), site.url('/b')])
      .pipe(dedupe())
      .toArray();
    expect(unique.map(({ url }) => url)).toEqual([site.url('/a'), site.url('/b')]);
    const [visit] = await Readable.from([site.url()]).pipe(fetcher()).toArray();
    expect([visit.response.status, visit.page.text('title')]).toEqual([200, 'x']);
    expect(
      await Readable.from([{ n: 1 }, { n: 2 }])
        .pipe(eachItem(({ n }) => [{ n }, { n: -Number(n) }]))
        .toArray(),
    ).toEqual([{ n: 1 }, { n: -1 }, { n: 2 }, { n: -2 }]);
  });

  test('an empty source ends well', async () => {
    const sink = collector();
    await pipeline(Readable.from([]), ...middle(titles([])), branch(sink));
    expect(sink.writableFinished).toBe(true);
  });

  test('dedupe checks what a stage of your own rewrote, and what that stage drops does not hang the crawl', async () => {
    const site = await serve({
      '/': page('root', '/a?v=1', '/a?v=2', ...numbers(40).map((n) => `/ad/${n}`)),
      '*': page('a'),
    });
    const spider = titles(site.url());
    const tidy = mapping((visit, _, done) => {
      if (visit.url.includes('?')) visit.request = visit.request.with({ url: visit.url.split('?')[0] });
      done(null, visit.url.includes('/ad/') ? undefined : visit);
    });
    const head = frontier(spider);
    await pipeline(head, tidy, ...middle(spider), branch(collector()));
    expect(site.targets()).toEqual(['/', '/a']);
    expect(head.stats()).toMatchObject({ duplicates: 1, dropped: { filtered: 40 } });
  });

  test.each([
    [
      'an async generator',
      (spider) => [
        dedupe(),
        fetcher(),
        async function* (visits) {
          for await (const visit of visits) yield await sleep(15, visit);
        },
        decode(),
        parse(),
        extract(spider),
      ],
    ],
    ['compose()', (spider) => [compose(...middle(spider))]],
  ])('%s may stand between the stages', async (_, stagesFor) => {
    const site = await serve(tree(30));
    const spider = titles(site.url('/0'));
    const sink = collector();
    await pipeline(frontier(spider), ...stagesFor(spider), branch(sink));
    expect(titlesIn(sink)).toEqual(numbers(30));
  });

  test('a Writable of your own may take the visits', async () => {
    const site = await serve(tree(400));
    const spider = titles(site.url('/0'));
    const sink = collector();
    await pipeline(frontier(spider), ...middle(spider), sink);
    expect(inOrder(sink.items.map((visit) => visit.items[0].title))).toEqual(numbers(400));
  });

  test.each([
    ['ends in a stream that nobody reads', (spider) => [...middle(spider), items()], /Nothing reads/],
    [
      'has a stream that holds pages back',
      (spider) => [
        mapping(
          function (visit, _, done) {
            setTimeout(() => this.push(visit), 300);
            done();
          },
          { flush: (done) => setTimeout(() => done(), 1000) },
        ),
        ...middle(spider),
        branch(collector()),
      ],
      /called back first/,
    ],
    [
      'replaces visits',
      (spider) => [mapping((visit, _, done) => done(null, { ...visit })), ...middle(spider), branch(collector())],
      /very visits/,
    ],
    ['has no fetcher', (spider) => [extract(spider), branch(collector())], /Put fetcher/],
    [
      'has a branch that nobody reads',
      (spider) => [...middle(spider), branch(new PassThrough({ objectMode: true }))],
      /nothing reads/,
    ],
  ])('a pipeline that %s fails with a message', async (_, stagesFor, message) => {
    const site = await serve(tree(400));
    const spider = titles(site.url('/0'));
    await expect(pipeline(frontier(spider), ...stagesFor(spider))).rejects.toThrow(message);
  });
});

describe('item stages', () => {
  test('a Transform may drop, delay and multiply', async () => {
    const site = await serve(tree(300));
    const stage = mapping(function (item, _, done) {
      const n = Number(item.title);
      setTimeout(
        () => {
          for (let copy = 0; copy < (n % 3) * 20; copy++) this.push(item);
          done();
        },
        n % 50 === 0 ? 20 : 0,
      );
    });
    const { items: found, stats } = await crawled(titles(site.url('/0')), { itemStages: [stage] });
    expect([found.length, stats.pages, stats.droppedItems]).toEqual([6000, 300, { transform: 100 }]);
  });

  const summing = () => {
    let sum = 0;
    return mapping((item, _, done) => ((sum += item.n), done()), { flush: (done) => done(null, { sum }) });
  };
  const twoItems = async () => titles((await serve(tree(20))).url('/0'), { parse: () => [{ n: 1 }, { n: 2 }] });

  test('a stream that holds items works once a page', async () => {
    const { items: found } = await crawled(await twoItems(), { itemStages: [{ perPage: summing }] });
    expect(found).toEqual(numbers(20).map(() => ({ sum: 3 })));
  });

  test('and is an error otherwise, not a loss', async () => {
    expect((await crawled(await twoItems(), { itemStages: [summing()] })).error.message).toMatch(/perPage/);
  });

  test('they run in order, with hooks, a concurrency and counted reasons', async () => {
    const site = await serve(tree(60));
    const calls = [];
    let [now, most] = [0, 0];
    const slow = {
      concurrency: 3,
      open: () => void calls.push(`open after ${site.log.length} requests`),
      async process(item) {
        most = Math.max(most, ++now);
        await sleep(10);
        now--;
        return { n: Number(item.title) };
      },
      close: () => void calls.push('close'),
    };
    const { items: found, stats } = await crawled(titles(site.url('/0')), {
      itemStages: [slow, (item) => (item.n < 10 ? item : drop('large'))],
    });
    expect([found.length, most, stats.droppedItems, calls]).toEqual([
      10,
      3,
      { large: 50 },
      ['open after 0 requests', 'close'],
    ]);
  });

  test('one that throws ends the crawl, naming itself and the page', async () => {
    const site = await serve(tree(300));
    const { error } = await crawled(titles(site.url('/0')), {
      itemStages: [
        function price() {
          throw new Error('no price');
        },
      ],
    });
    expect(error).toMatchObject({
      code: 'stage-failed',
      message: `the item stage "price" failed on ${site.url('/0')}: no price`,
    });
  });
});

describe('sinks', () => {
  test('one that fails rejects the run with the stats, and the others are closed', async () => {
    const site = await serve(tree(2000));
    const close = vi.fn();
    let written = 0;
    const failing = new Writable({
      objectMode: true,
      write: (_, __, done) => done(++written > 100 ? new Error('disk on fire') : null),
    });
    const { error } = await crawled(titles(site.url('/0')), {
      sinks: [defineSink({ name: 'fine', write() {}, close }), failing],
    });
    expect(error).toMatchObject({
      code: 'sink-failed',
      message: expect.stringContaining('disk on fire'),
      stats: { reason: 'error' },
    });
    expect(close).toHaveBeenCalledOnce();
    expect(site.targets().length).toBeLessThan(1000);
  });

  test('one that cannot open stops the crawl before its first request', async () => {
    const site = await serve(tree(5));
    const sink = defineSink({ name: 'table', open: () => Promise.reject(new Error('no such table')), write() {} });
    await expect(run(titles(site.url('/0')), { sinks: [sink] })).rejects.toThrow(
      'cannot write to table: no such table',
    );
    expect(site.log).toEqual([]);
  });

  test('a refused row is a failure with its URL, and is not counted as stored', async () => {
    const site = await serve(tree(10));
    const write = (rows) => ({
      refused: rows.filter(({ item }) => item.title === '3').map((row) => ({ row, message: 'unlucky' })),
    });
    const { stats, failures } = await crawled(titles(site.url('/0')), {
      sinks: [defineSink({ name: 'picky', write })],
    });
    expect(stats).toMatchObject({ items: 9, failed: 1, stored: { picky: 9 } });
    expect(failures).toMatchObject([{ kind: 'item', url: site.url('/3'), message: 'picky refused an item: unlucky' }]);
  });

  test('crawl() feeds its sinks as well as its reader', async () => {
    const site = await serve(tree(50));
    const sink = collector();
    expect(await crawl(titles(site.url('/0')), { sinks: [sink] }).toArray()).toEqual(sink.items);
    expect(sink.items).toHaveLength(50);
  });
});

describe('ending', () => {
  test('a stalled reader stops the requests within the window', async () => {
    const site = await serve(tree(3000, 1000));
    const reader = crawl(titles(site.url('/0')))[Symbol.asyncIterator]();
    await reader.next();
    await reader.next();
    await vi.waitFor(() => expect(site.targets().length).toBeGreaterThan(200), 20_000);
    await sleep(700);
    expect(site.targets().length).toBeLessThan(270);
    let rest = 0;
    for await (const _ of reader) rest++;
    expect(rest).toBe(2998);
  });

  test('crawl() errors only after its last item', async () => {
    const site = await serve(tree(100));
    function* parseOrThrow(from) {
      yield { title: from.text('title') };
      if (from.url.endsWith('/1')) throw new Error('oops');
    }
    const found = [];
    const reading = (async () => {
      for await (const { title } of crawl(titles(site.url('/0'), { parse: parseOrThrow }), { logger: recorder() }))
        found.push(await sleep(1, title));
    })();
    await expect(reading).rejects.toMatchObject({
      code: 'callback-threw',
      cause: { message: 'oops' },
      stats: { failed: 1 },
    });
    expect(inOrder(found)).toEqual(numbers(100));
  });

  test('a signal that has fired already stops the crawl before it starts', async () => {
    const site = await serve(tree(5));
    expect((await crawled(titles(site.url('/0')), { signal: AbortSignal.abort() })).error.name).toBe('AbortError');
    expect(site.log).toEqual([]);
  });

  test.each([
    ['break', 'let n = 0; for await (const item of crawl(spider, options)) if (++n === 40) break;'],
    [
      'a signal',
      `const stop = new AbortController(); let n = 0;
      const sinks = [defineSink({ name: 'none', write(rows) { if ((n += rows.length) > 40) stop.abort(); } })];
      await run(spider, { ...options, sinks, signal: stop.signal }).then(() => process.exit(3), (error) => console.error(error.name));`,
    ],
  ])('%s leaves no handle or thread, with downloads under way', async (way, program) => {
    const large = (request) => (request.url.endsWith('7') ? undefined : page(request.url, ...numbers(2000)));
    const site = await serve({ '*': large });
    const { code, stderr } = await startNode([
      '--input-type=module',
      '-e',
      `import { crawl, defineSink, run } from 'crawlpipe';
      const spider = { startUrls: ['${site.url()}'], rules: [{ callback: 'parse' }], parse: (page) => ({ url: page.url }) };
      const options = { threads: 2, perHost: 32 };
      ${program}`,
    ]).ended;
    expect([code, stderr]).toEqual([0, way === 'break' ? '' : 'AbortError\n']);
  });

  test('run() stops quietly when the reader of stdout has gone', async () => {
    const site = await serve(tree(100_000));
    const { child, ended } = startNode([
      '--input-type=module',
      '-e',
      `import { run } from 'crawlpipe';
      const spider = { startUrls: ['${site.url('/0')}'], rules: [{ callback: 'parse', follow: true }], parse: (page) => ({ url: page.url }) };
      console.error((await run(spider)).reason);`,
    ]);
    child.stdout.once('data', () => child.stdout.destroy());
    expect(await ended).toMatchObject({ code: 0, stderr: 'output-closed\n' });
  });
});

test('threads give the same items as the main thread', async () => {
  const body = (request) => page(`中文 ${request.url}`, ...numbers(60)) + '<table><td><b>1<td>2</table>'.repeat(1500);
  const site = await serve({ '*': body });
  const spider = titles(site.url('/0'), {
    parse: (from) => ({ title: `${from.text('title')} ${from.css('tbody td').length}` }),
  });
  const [threaded, plain] = [await crawled(spider, { threads: 2 }), await crawled(spider, { threads: 0 })];
  expect(inOrder(threaded.titles)).toEqual(numbers(60).map((n) => `中文 /${n} 3000`));
  expect(inOrder(plain.titles)).toEqual(inOrder(threaded.titles));
});

test('threads unpack small and large bodies whole, and a corrupt one fails alone', async () => {
  const noise = randomBytes(150_000).toString('base64');
  const textOf = (n) => noise.slice(0, n % 2 ? 100 : undefined);
  const site = await serve({
    '*'({ url }) {
      const n = Number(url.slice(1));
      const packed = gzipSync(`${page(n, ...numbers(30))}<p>${textOf(n)}`);
      if (n === 20) packed.fill(0, 1000, 2000);
      return send(200, { 'content-encoding': 'gzip', 'content-type': 'text/html' }, packed);
    },
  });
  const parse = (from) => ({ title: from.text('p') === textOf(Number(from.text('title'))) ? from.text('title') : '' });
  const { titles: found, stats } = await crawled(titles(site.url('/0'), { parse }), { threads: 2, retries: 0 });
  expect(inOrder(found)).toEqual(numbers(30).toSpliced(20, 1));
  expect(stats.failed).toBe(1);
});

describe('items that are more than JSON', () => {
  test('bytes from a function stay one chunk', async () => {
    const lines = Readable.from([{ n: 1 }]).pipe(eachItem(({ n }) => Buffer.from(`${Number(n)}!`)));
    expect(await lines.toArray()).toEqual([Buffer.from('1!')]);
  });

  test('a branch sees no change to the instances, URLs and bytes inside an item', async () => {
    class Price {
      amount = 1;
    }
    const make = () => ({ price: new Price(), url: new URL('http://h/'), bytes: Buffer.from('a') });
    const change = (item) => {
      [item.price.amount, item.url.pathname, item.bytes[0]] = [2, '/b', 98];
      return item;
    };
    const sink = collector();
    await pipeline(Readable.from([make()]), branch([change, collector()], sink));
    expect(sink.items).toEqual([make()]);
  });

  test('an instance whose private fields were compiled away keeps them', async () => {
    const amounts = new WeakMap<object, number>();
    const __classPrivateFieldGet = (owner: object) => amounts.get(owner);
    class Price {
      get amount() {
        return __classPrivateFieldGet(this);
      }
    }
    const price = new Price();
    amounts.set(price, 1);
    const sink = collector();
    await pipeline(Readable.from([{ price }]), branch(collector(), sink));
    expect(sink.items).toMatchObject([{ price: { amount: 1 } }]);
  });

  test('an item with private fields works in every branch', async () => {
    class Book {
      #title = 'a';
      toJSON() {
        return { title: this.#title };
      }
    }
    const sink = collector();
    await pipeline(Readable.from([new Book()]), branch(collector(), sink));
    expect(JSON.stringify(sink.items)).toBe('[{"title":"a"}]');
  });
});
