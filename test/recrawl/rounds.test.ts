import { readFileSync, writeFileSync } from 'node:fs';
import { gunzipSync, gzipSync } from 'node:zlib';
import * as crawlpipe from 'crawlpipe';
import { uniqueBy } from 'crawlpipe/pipelines';
import { describe, expect, test } from 'vitest';
import { crawlWith } from '../jobs/format-1/site.mjs';
import { seeded } from '../support/seeded.js';
import { crawled } from '../support/crawling.js';
import { hasRedis, redisJobs } from '../support/redis.js';
import { scratch } from '../support/scratch.js';
import { redirect, send } from '../support/site.js';
import { brief, catalogue, html, links, parse, product, shop } from './shop.js';

const redisJob = redisJobs();
const diskJob = async () => scratch()('job');

/** `round()` runs the next round on a site, and gives what it changed, ran and downloaded. */
async function monitor(pages, { job = diskJob, spider = {}, etags = true, recrawl = {} } = {}) {
  const site = await shop(pages, { etags });
  const name = await job();
  async function round(options = {}, more = {}) {
    const ran: string[] = [];
    site.log.length = site.bodies.length = 0;
    const own = typeof spider === 'function' ? spider(site) : spider;
    const result = await crawled(
      {
        startUrls: [site.url()],
        rules: [{ callback: 'parse', follow: true }],
        parse: (page) => (ran.push(new URL(page.url).pathname), parse(page)),
        ...own,
      },
      { job: name, retries: 0, recrawl: { key: 'sku', version: 1, ...recrawl, ...more }, ...options },
    );
    return { ...result, changes: brief(result.items), ran: ran.toSorted(), counts: result.stats?.rounds?.at(-1) };
  }
  return { site, pages, round, job: name };
}

describe.each([
  ['on disk', diskJob, true],
  ['on Redis', redisJob, hasRedis()],
])('%s', (_, job, isAvailable) => {
  test.runIf(isAvailable)('a round gives what was added, changed or removed, and downloads nothing else', async () => {
    const { site, pages, round, job: name } = await monitor(catalogue({ a: 1, b: 1, c: 1, d: 1, e: 1, f: 1 }), { job });
    expect((await round()).changes).toHaveLength(6);
    expect(await round()).toMatchObject({ changes: [], ran: [], error: undefined, counts: { round: 2, unchanged: 6 } });
    expect(site.bodies).toEqual([]);

    Object.assign(pages, catalogue({ a: 2, b: 1, c: 1, d: 1, e: 1, g: 7 }), { '/b': 410 });
    const third = await round();
    expect(third.changes).toEqual(['added g 7', 'changed a 2', 'removed b 1', 'removed f 1']);
    expect(third.items).toContainEqual({ sku: 'a', price: 2, _change: 'changed', _previous: { price: 1 } });
    expect(site.bodies.toSorted()).toEqual(['/', '/a', '/g']);
    expect(third.stats.rounds).toMatchObject([{ added: 6 }, { added: 0 }, { added: 1, changed: 1, removed: 2 }]);
    expect((await round()).changes).toEqual([]);

    Object.assign(pages, catalogue({ a: 2, b: 1, c: 1, d: 1, e: 1, f: 1, g: 7 }));
    expect((await round()).changes).toEqual(['added b 1', 'added f 1']);
    expect((await round({ again: true })).counts).toMatchObject({ round: 1, added: 7 });
    expect((await round({ recrawl: false })).error.message).toContain(`${name.slice(-3)} is a recrawl`);
  });

  test.runIf(isAvailable)('a history that is read and cleaned up in several parts loses no page', async () => {
    const skus = Array.from({ length: 1200 }, (_one, index) => `s${index}`);
    const { pages, round } = await monitor(catalogue(Object.fromEntries(skus.map((sku) => [sku, 1]))), { job });
    await round();
    pages['/'] = links(...skus.slice(0, 610).map((sku) => `/${sku}`));
    expect((await round()).changes).toEqual(
      skus
        .slice(610)
        .map((sku) => `removed ${sku} 1`)
        .toSorted(),
    );
  });

  test.runIf(isAvailable)('items that move, repeat and clash at random are mirrored exactly', async () => {
    const random = seeded(7);
    const paths = ['/0', '/1', '/2', '/3', '/4'];
    const { pages, round } = await monitor({}, { job, recrawl: { maxRemovedShare: 1 } });
    const mirror = new Map();
    const shelves = paths.map(() => new Map());
    for (let turn = 0; turn < 12; turn++) {
      for (let edit = 0; edit < 5; edit++) {
        const [shelf, sku] = [shelves[Math.floor(random() * 5)], `s${Math.floor(random() * 6)}`];
        if (!shelf.delete(sku) || random() < 0.5) shelf.set(sku, Math.floor(random() * 2));
      }
      const linked = paths.map(() => random() < 0.75);
      pages['/'] = links(...paths.filter((_path, index) => linked[index]));
      paths.forEach((path, index) => (pages[path] = [...shelves[index]].map((row) => product(...row)).join('')));

      const { items, error } = await round();
      expect([error, new Set(items.map(({ sku }) => sku)).size]).toEqual([undefined, items.length]);
      for (const { sku, price, _change, _previous } of items) {
        expect(mirror.get(sku)).toBe({ added: undefined, changed: _previous?.price, removed: price }[_change]);
        if (_change === 'removed') mirror.delete(sku);
        else mirror.set(sku, price);
      }
      const shown = shelves.filter((_shelf, index) => linked[index]).flatMap((shelf) => [...shelf]);
      expect(new Set(mirror.keys())).toEqual(new Set(shown.map(([sku]) => sku)));
      for (const row of mirror) expect(shown).toContainEqual(row);
      if (turn % 3 === 0) expect((await round()).changes).toEqual([]);
    }
  });
});

test('a page without validators is known by its body, however that is packed, and its links are followed', async () => {
  let level = 1;
  const front = () =>
    send(200, { 'content-encoding': 'gzip' }, gzipSync(html(links('/a', '/b')), { level: level++ * 4 }));
  const { pages, round } = await monitor({ ...catalogue({ a: 1, b: 1 }), '/': front }, { etags: false });
  await round();
  pages['/b'] = product('b', 2);
  expect(await round()).toMatchObject({ changes: ['changed b 2'], ran: ['/b'], counts: { pagesUnchanged: 2 } });
});

test('every page is read again without a version, and with another version or other arguments', async () => {
  const { round } = await monitor(catalogue({ a: 1 }));
  await round();
  const all = { ran: ['/', '/a'], changes: [] };
  expect(await round({}, { version: 2 })).toMatchObject(all);
  expect(await round({ args: { shop: 'x' } }, { version: 2 })).toMatchObject(all);
  expect(await round({}, { version: undefined })).toMatchObject(all);
  expect(await round({}, { version: undefined })).toMatchObject(all);
});

test('an unchanged page is read again when its request carries other data', async () => {
  const spider = {
    rules: [],
    parse: (page) => page.follow('/a', { callback: 'detail', data: parse(page)[0] }),
    callbacks: { detail: (page) => ({ ...page.data }) },
  };
  const { pages, round } = await monitor({ '/': product('a', 1), '/a': 'same' }, { spider });
  await round();
  pages['/'] = product('a', 2);
  expect((await round()).changes).toEqual(['changed a 2']);
});

test('a 304 from another page than before is not believed', async () => {
  const sameTag = (sku) => (request) =>
    request.headers['if-none-match'] ? send(304) : send(200, { etag: '"1"' }, html(product('a', sku)));
  const { pages, round } = await monitor({ '/': redirect('/1'), '/1': sameTag(1), '/2': sameTag(2) });
  await round();
  expect((await round()).ran).toEqual([]);
  pages['/'] = redirect('/2');
  expect((await round()).changes).toEqual(['changed a 2']);
});

test("a sitemap's lastmod spares the request, until the page is too old; a failed sitemap removes nothing", async () => {
  const spider = (site) => ({ startUrls: [], sitemapUrls: [site.url('/map.xml')] });
  const { site, pages, round } = await monitor(catalogue({ a: 1, b: 1, c: 1 }), { spider });
  const list = (days: Record<string, number>) => {
    const entries = Object.entries(days).map(
      ([sku, day]) => `<url><loc>${site.url(`/${sku}`)}</loc><lastmod>2026-01-0${day}</lastmod></url>`,
    );
    pages['/map.xml'] = `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">${entries.join('')}</urlset>`;
  };
  list({ a: 1, b: 1, c: 1 });
  await round();
  Object.assign(pages, catalogue({ a: 2, b: 2 }));
  list({ a: 2, b: 1 });
  expect((await round()).changes).toEqual(['changed a 2', 'removed c 1']);
  expect(site.targets()).toEqual(['/map.xml', '/a']);
  expect((await round({}, { maxAgeMs: 0 })).changes).toEqual(['changed b 2']);
  pages['/map.xml'] = 500;
  expect((await round({}, { maxRemovedShare: 1 })).changes).toEqual([]);
});

test('a page that is not requested takes no delay, and those that are keep theirs', async () => {
  const skus = Array.from({ length: 100 }, (_, index) => `s${index}`);
  const spider = (site) => ({ startUrls: [], sitemapUrls: [site.url('/map.xml')] });
  const { site, pages, round } = await monitor(catalogue(Object.fromEntries(skus.map((sku) => [sku, 1]))), { spider });
  const list = (edited) => {
    const entry = (sku) =>
      `<url><loc>${site.url(`/${sku}`)}</loc><lastmod>202${Number(edited.includes(sku))}-01-01</lastmod></url>`;
    pages['/map.xml'] = `<urlset>${skus.map(entry).join('')}</urlset>`;
  };
  list([]);
  await round();
  list(['s50', 's51']);
  // With a delay for each page, this would take longer than a test may.
  await round({ delayMs: 600 });
  expect(site.targets()).toEqual(['/map.xml', '/s50', '/s51']);
  expect(site.hits('/s51')[0].at - site.hits('/s50')[0].at).toBeGreaterThan(300);
});

test.each([
  ['fails', 500, {}],
  ['is refused', 403, {}],
  ['has no body', 200, {}],
  ['gives an item without a key', product('', 1), {}],
  ['is cut off by the depth limit', undefined, { maxDepth: 1 }],
  ['is cut off by the page limit', undefined, { maxPages: 2 }],
])('a page that %s removes nothing, and nor does anything below it', async (_, reply, options) => {
  const list = product('l', 1) + links('/deep');
  const tree = { '/': links('/list'), '/list': list, '/deep': product('d', 1) + links('/a'), '/a': product('a', 1) };
  const { pages, round } = await monitor(tree, { recrawl: { maxRemovedShare: 1 } });
  await round();
  pages['/list'] = reply ?? list;
  expect((await round(options)).changes).toEqual([]);
  pages['/list'] = list;
  expect((await round()).changes).toEqual([]);
  pages['/list'] = 404;
  expect((await round()).changes).toEqual(['removed a 1', 'removed d 1', 'removed l 1']);
});

test('an image that stays broken does not keep the items beside it from being removed', async () => {
  const { pages, round } = await monitor({ '/': product('a', 1) + product('b', 1) });
  const brokenImage = (item, context) => {
    context.fail({ kind: 'media', url: 'http://site.test/a.png', code: 'http-404', message: 'gone' });
    return item;
  };
  await round({ itemStages: [brokenImage] });
  pages['/'] = product('a', 1);
  expect((await round({ itemStages: [brokenImage] })).changes).toEqual(['removed b 1']);
});

test('a round that would remove too much removes nothing, until that is accepted', async () => {
  const { pages, round } = await monitor({ '/': ['a', 'b', 'c'].map((sku) => product(sku, 1)).join('') });
  await round();
  pages['/'] = product('a', 2);
  const refused = await round();
  expect(refused).toMatchObject({ changes: ['changed a 2'], error: { code: 'expectation' }, counts: { withheld: 2 } });
  expect(refused.error.message).toContain('--max-removed-share 1');
  expect((await round()).error?.code).toBe('expectation');
  expect((await round({}, { maxRemovedShare: 1 })).changes).toEqual(['removed b 1', 'removed c 1']);
});

test('two items with one key are reported, and neither takes turns with the other', async () => {
  const twins = {
    '/': links('/1', '/2'),
    '/1': product('a', 1),
    '/2': product('a', 2) + product('b', 1) + product('b', 2),
  };
  const { pages, round } = await monitor(twins, { recrawl: { version: undefined } });
  expect((await round()).changes).toHaveLength(2);
  Object.assign(pages, { '/': links('/2', '/1'), '/2': product('a', 2) + product('b', 2) + product('b', 1) });
  const second = await round({ concurrency: 1 });
  expect(second).toMatchObject({ changes: [], counts: { conflicts: 2 } });
  expect(second.warnings.join()).toContain('on different pages have the key "a"');
});

test("the order of fields, a media file's status and ignored fields are no change, and dates stay dates", async () => {
  const image = { url: 'u', path: 'p', checksum: 'c' };
  const at = new Date(5000);
  let items = [{ sku: 'a', at, size: { w: 1, h: 2, seen: 1 }, views: 1, images: [{ ...image, status: 'downloaded' }] }];
  const recrawl = { version: undefined, ignore: ['views', 'size.seen'], maxRemovedShare: 1 };
  const { round } = await monitor({ '/': '' }, { spider: { parse: () => items }, recrawl });
  await round();
  items = [{ images: [{ status: 'uptodate', ...image }], views: 2, size: { seen: 2, h: 2, w: 1 }, at, sku: 'a' }];
  expect((await round()).items).toEqual([]);
  items = [{ ...items[0], at: new Date(6000), sale: true }];
  const [changed] = (await round()).items;
  expect(changed._previous).toEqual({ at, sale: null });
  const [last] = items.splice(0);
  expect((await round()).items).toEqual([{ ...last, _change: 'removed' }]);
});

test('an item that uniqueBy dropped on a second page is not removed with the first', async () => {
  const { pages, round } = await monitor({ '/': product('a', 1) + links('/2'), '/2': product('a', 1) });
  const once = () => round({ itemStages: [uniqueBy('sku')] }, { maxRemovedShare: 1 });
  expect((await once()).changes).toEqual(['added a 1']);
  expect((await once()).changes).toEqual([]);
  pages['/'] = links('/2');
  expect((await once()).changes).toEqual([]);
});

test('with additionsOnly an article is fetched once, and one that leaves the list is not removed', async () => {
  const { site, pages, round } = await monitor(catalogue({ a: 1, b: 1 }), { recrawl: { additionsOnly: true } });
  await round();
  Object.assign(pages, catalogue({ b: 2, c: 1 }));
  expect((await round({}, { version: 2 })).changes).toEqual(['added c 1']);
  expect(site.targets()).toEqual(['/', '/c']);
  Object.assign(pages, catalogue({ a: 1 }));
  expect((await round()).changes).toEqual([]);
  expect((await round({}, { additionsOnly: false })).error.message).toContain('and additions only');
});

test('changes that maxItems cuts off, or that a sink refuses, come later in the same round, once', async () => {
  const list = (price, skus) => [...skus].map((sku) => product(sku, price)).join('');
  const { pages, round } = await monitor({ '/': list(1, 'abcd') });
  await round();
  pages['/'] = list(2, 'abe');
  const parts = [await round({ maxItems: 2 }), await round({ maxItems: 4 }), await round()];
  expect(brief(parts.flatMap(({ items }) => items))).toEqual([
    'added e 2',
    'changed a 2',
    'changed b 2',
    'removed c 1',
    'removed d 1',
  ]);

  pages['/'] = list(3, 'abe');
  const stored = [];
  const sink = (bad) =>
    crawlpipe.defineSink({
      name: 'picky',
      write(rows) {
        stored.push(...rows.map(({ item }) => item).filter(({ sku }) => sku !== bad));
        return { refused: rows.filter(({ item }) => item.sku === bad).map((row) => ({ row, message: 'no' })) };
      },
    });
  await round({ sinks: [sink('b')] });
  await round({ sinks: [sink()], retryFailed: true });
  expect(brief(stored)).toEqual(['changed a 3', 'changed b 3', 'changed e 3']);

  pages['/'] = list(3, 'ab') + list(4, 'ef');
  await round({ sinks: [sink('e')] });
  await round({ sinks: [sink()] });
  expect(brief(stored.slice(3))).toEqual(['added f 4', 'changed e 4']);
});

test('retryFailed counts each unchanged item once, whether its page or another item had failed', async () => {
  const { pages, round } = await monitor({
    ...catalogue({ a: 1, b: 1, c: 1 }),
    '/c': product('c', 1) + product('d', 1),
  });
  await round();
  Object.assign(pages, { '/a': 500, '/c': product('c', 1) + product('d', 2) });
  const write = (rows) => ({ refused: rows.map((row) => ({ row, message: 'no' })) });
  const first = await round({ sinks: [crawlpipe.defineSink({ name: 'picky', write })] });
  pages['/a'] = product('a', 1);
  expect([first.counts.unchanged, (await round({ retryFailed: true })).counts.unchanged]).toEqual([2, 3]);
});

test('unchanged items count toward minItems and expect.filled', async () => {
  const { round } = await monitor(catalogue({ a: 1, b: 1 }));
  await round();
  expect((await round({ minItems: 2, expect: { filled: { price: 1 } } })).error).toBeUndefined();
  expect((await round({ minItems: 3 })).error.code).toBe('min-items');
});

test('a recrawl needs a job, and keeps to its key', async () => {
  const { round } = await monitor(catalogue({ a: 1 }));
  expect((await round({ job: undefined })).error.message).toContain('needs a job');
  expect((await round({}, { ignored: [] })).error.message).toContain('"ignore"');
  await round();
  expect((await round({}, { key: 'price' })).error.message).toContain('earlier rounds had the key sku');
});

test('a job that 0.1.0 made becomes a recrawl', async () => {
  const path = scratch();
  const { files } = JSON.parse(gunzipSync(readFileSync(new URL('../jobs/format-1/disk.json.gz', import.meta.url))));
  for (const [name, content] of files) writeFileSync(path(name), content, 'base64');
  const round = (recrawl) => {
    const { spider, options } = crawlWith(crawlpipe, false);
    return crawled(spider, { ...options, job: path(), retries: 0, recrawl });
  };
  await round(false);
  const first = await round({ key: 'name' });
  expect([first.error, first.items.length > 10]).toEqual([undefined, true]);
  expect(first.warnings.join()).toContain('no history');
  expect(await round({ key: 'name' })).toMatchObject({ items: [], error: undefined });
});

test('a cache hides no change from a round, unless it is told to replay', async () => {
  const { pages, round } = await monitor(catalogue({ a: 1, b: 1 }), { etags: false });
  const dir = scratch()('cache');
  await round({ cache: dir });
  Object.assign(pages, catalogue({ a: 2, b: 1 }));
  expect((await round({ cache: { dir, policy: 'replay' } })).changes).toEqual([]);
  expect(await round({ cache: dir })).toMatchObject({ changes: ['changed a 2'], counts: { unchanged: 1 } });
});
