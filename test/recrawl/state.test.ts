import { writeFileSync } from 'node:fs';
import { pageOf } from 'crawlpipe';
import { describe, expect, test } from 'vitest';
import { project } from '../jobs/support.js';
import { crawled, titles } from '../support/crawling.js';
import { scratch } from '../support/scratch.js';
import { page, serve, tree } from '../support/site.js';
import { jobKinds, shortenLeases } from './shop.js';

const increment = (state, key) => state.set(key, (state.get(key) ?? 0) + 1);

/** Runs a crawl, and gives its whole state at the end. */
async function stateAfter(spider, options = {}) {
  let state;
  const result = await crawled(spider, { ...options, on: { start: (crawl) => ({ state } = crawl) } });
  return { ...result, state: Object.fromEntries(state.keys().map((key) => [key, state.get(key)])) };
}

describe.each(jobKinds())('%s', (_, job, flags, isAvailable) => {
  test.runIf(isAvailable)(
    'pages that overtake each other count once each, through kills',
    async () => {
      shortenLeases();
      const site = await serve(tree(60));
      const { start, run, path } =
        project(`startUrls: ['${site.url('/0')}'], rules: [{ callback: 'parse', follow: true }],
      parse(page) {
        page.state.set('titles', [...(page.state.get('titles') ?? []), page.text('title')]);
        return { title: page.text('title') };
      },
      settings: { itemStages: [{ concurrency: 8, async process(item, { state }) {
        await new Promise((resolve) => setTimeout(resolve, item.title % 3 === 0 ? 40 : 0));
        state.set('items', (state.get('items') ?? 0) + 1);
        if (state.get('items') === Number(process.getBuiltinModule('node:fs').readFileSync('die-at', 'utf8'))) process.kill(process.pid, 'SIGKILL');
        return item;
      } }] },
      on: { idle: ({ state }) => console.error('STATE', state.get('items'), state.get('titles').length, new Set(state.get('titles')).size) }`);
      const args = ['--job', await job(), ...flags];
      for (const at of ['15', '40']) {
        writeFileSync(path('die-at'), at);
        expect((await start(...args).ended).code).toBe('SIGKILL');
      }
      writeFileSync(path('die-at'), '-1');
      expect((await run(...args)).stderr).toContain('STATE 60 60 60');
    },
    90_000,
  );
});

test('a page that is tried again, or retried after a failure, writes once', async () => {
  const site = await serve({ '/': page('front', '/retry', '/throw', '/item'), '*': page('other') });
  const job = scratch()('job');
  const spider = (isMended) =>
    titles(site.url(), {
      parse(fetched) {
        const { state, url, request } = fetched;
        increment(state, new URL(url).pathname);
        if (url.endsWith('retry') && request.attempt === 0) return fetched.retry('not yet');
        if (url.endsWith('throw') && !isMended) throw new Error('broken');
        return { url };
      },
    });
  const failing = (item, context) => {
    if (item.url.endsWith('item')) context.fail({ kind: 'item', url: item.url, code: 'odd', message: 'odd' });
    return item;
  };
  expect((await stateAfter(spider(false), { job, itemStages: [failing] })).state).toEqual({
    '/': 1,
    '/retry': 1,
    '/item': 1,
  });
  expect((await stateAfter(spider(true), { job, retryFailed: true })).state).toEqual({
    '/': 1,
    '/retry': 1,
    '/item': 1,
    '/throw': 1,
  });
});

test('the state outlives a round, and not --again', async () => {
  const site = await serve({ '/': page('front') });
  const spider = titles(site.url(), { parse: ({ state }) => increment(state, 'rounds') });
  const options = { job: scratch()('job'), recrawl: true };
  await stateAfter(spider, options);
  expect((await stateAfter(spider, options)).state).toEqual({ rounds: 2 });
  expect((await stateAfter(spider, { ...options, again: true })).state).toEqual({ rounds: 1 });
});

test('values are copies of JSON, and what no job would save is refused', () => {
  const { state } = pageOf({ url: 'http://site.test/', body: '' });
  state.set('a/2', { list: [1] });
  state.set('a/1', null);
  state.set('b', 1);
  state.delete('b');
  state.get('a/2').list.push(2);
  expect([state.keys('a/'), state.get('a/2'), state.has('a/1'), state.has('b')]).toEqual([
    ['a/1', 'a/2'],
    { list: [1] },
    true,
    false,
  ]);
  expect(() => state.set('c', Number.NaN)).toThrow('JSON cannot hold');
  expect(() => state.get(1)).toThrow('must be a string');
  expect(() => (state.count = 1)).toThrow('not extensible');
});
