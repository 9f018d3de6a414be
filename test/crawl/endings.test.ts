import { getEventListeners } from 'node:events';
import { Transform, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { collector, crawled, titles } from '../support/crawling.js';
import { page, serve } from '../support/site.js';

describe('an endless callback', () => {
  test('is closed by a teardown', async () => {
    const site = await serve({ '/': page('home') });
    const controller = new AbortController();
    const closed = vi.fn();
    async function* forever() {
      try {
        for (;;) {
          yield { at: await sleep(1) };
          controller.abort();
        }
      } finally {
        closed();
      }
    }
    const { error } = await crawled(titles(site.url(), { parse: forever }), { signal: controller.signal });
    expect(error.name).toBe('AbortError');
    await vi.waitFor(() => expect(closed).toHaveBeenCalled(), 20_000);
  });

  test('that never waits is cut off', async () => {
    const site = await serve({ '/': page('home') });
    const item = new (class Same {
      title = 'same';
    })();
    function* forever() {
      for (;;) yield item;
    }
    const { stats } = await crawled(titles(site.url(), { parse: forever }), { maxItems: 3 });
    expect(stats).toMatchObject({ items: 3, reason: 'max-items' });
  });
});

const home = async () => titles((await serve({ '/': page('home') })).url());

describe('a signal ends the wait for', () => {
  test("a stage's open, and the stage is closed later", async () => {
    const controller = new AbortController();
    let opened;
    const open = () => new Promise((resolve) => ((opened = resolve), controller.abort()));
    const stage = { open, process: () => true, close: vi.fn() };
    const { error } = await crawled(await home(), { itemStages: [stage], signal: controller.signal });
    expect(error.name).toBe('AbortError');
    opened();
    await vi.waitFor(() => expect(stage.close).toHaveBeenCalledOnce(), 20_000);
  });

  test("a Writable's final", async () => {
    const controller = new AbortController();
    const sink = Object.assign(collector(), { _final: () => void setImmediate(() => controller.abort()) });
    const { error } = await crawled(await home(), { sinks: [sink], signal: controller.signal });
    expect(error.name).toBe('AbortError');
  });
});

describe.each([
  ['Writable', (write) => ({ sinks: [new Writable({ objectMode: true, write })] })],
  ['Transform', (transform) => ({ itemStages: [new Transform({ objectMode: true, transform })] })],
])('a %s of your own', (_name, optionsWith) => {
  test('that closes itself without calling back fails the crawl', async () => {
    const options = optionsWith(function () {
      this.destroy();
    });
    expect((await crawled(await home(), options)).error.message).toMatch(/closed in the middle/);
  });

  test('is refused by a second crawl', async () => {
    const options = optionsWith((_item, _encoding, done) => done());
    expect((await crawled(await home(), options)).error).toBeUndefined();
    expect((await crawled(await home(), options)).error.message).toMatch(/serves once/);
  });
});

test('bytes that a Transform makes reach a Writable as they are', async () => {
  const toRow = new Transform({
    writableObjectMode: true,
    transform: (item, _encoding, done) => done(null, `${item.title};`),
  });
  let text = '';
  const sink = new Writable({ write: (bytes, _encoding, done) => ((text += bytes), done()) });
  await crawled(await home(), { sinks: [[toRow, sink]] });
  expect(text).toBe('home;');
});

test("a stage whose close throws keeps none of its branch's others open", async () => {
  const first = { process: () => true, close: () => Promise.reject(new Error('stuck')) };
  const second = { process: () => true, close: vi.fn() };
  const { error } = await crawled(await home(), { sinks: [[first, second, collector()]] });
  expect([error.code, second.close.mock.calls.length]).toEqual(['stage-failed', 1]);
});

test('an end listener that throws is called once', async () => {
  const end = vi.fn(() => Promise.reject(new Error('late')));
  expect((await crawled(await home(), { on: { end } })).error.code).toBe('listener-failed');
  expect(end).toHaveBeenCalledOnce();
});

test('crawls pile no listeners on a shared signal, or on stdout', async () => {
  const { signal } = new AbortController();
  const counts = () => [getEventListeners(signal, 'abort').length, process.stdout.listenerCount('error')];
  const before = counts();
  const start = () => expect(counts()[0]).toBe(0);
  expect((await crawled(await home(), { signal, on: { start } })).error).toBeUndefined();
  expect((await crawled(['no url'], { sinks: [process.stdout] })).error.code).toBe('usage');
  expect(counts()).toEqual(before);
});

test.each([
  [{ maxPages: 1 }, 'max-pages'],
  [{ maxItems: 1 }, 'max-items'],
])('%o ends a crawl whose source of start URLs stays open', async (limit, reason) => {
  const site = await serve({ '/': page('home') });
  async function* startUrls() {
    yield site.url();
    await new Promise(() => {});
  }
  expect((await crawled(titles([], { startUrls }), limit)).stats).toMatchObject({ pages: 1, reason });
});

test.each(
  Object.entries({
    *generator(from) {
      yield { title: 'yielded' };
      return [{ title: 'returned' }, from.stop('enough')];
    },
    async *asyncGenerator(from) {
      yield { title: 'yielded' };
      return [{ title: 'returned' }, from.stop('enough')];
    },
  }),
)('what a generator returns is not lost: %s', async (_name, parse) => {
  const { titles: given, stats } = await crawled({ ...(await home()), parse });
  expect([given, stats.reason]).toEqual([['yielded', 'returned'], 'enough']);
});
