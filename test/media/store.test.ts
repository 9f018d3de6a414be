import { mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { posix, win32 } from 'node:path';
import { Readable } from 'node:stream';
import { Response } from 'crawlpipe';
import { files, images } from 'crawlpipe/pipelines';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { customPath } from '#pipelines/media/names';
import { scratch } from '../support/scratch.js';
import { after, inTurn, page, redirect, send, serve } from '../support/site.js';
import { bytes, crawlItems, filesIn, fullPath, JPEG, md5Of, plain } from './support.js';

const HOME = { '/': page('home') };
function deferred() {
  let resolve!: () => void;
  return { promise: new Promise<void>((done) => (resolve = done)), resolve };
}
const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));

test('downloads with cookies, Referer, redirects and retries, under the URL in the item', async () => {
  const site = await serve({
    '/': send(200, { 'content-type': 'text/html', 'set-cookie': 'pass=1' }, page('home')),
    '/a': redirect('/b'),
    '/b': inTurn(send(503), bytes(JPEG)),
  });
  const { items } = await crawlItems(site.url(), [{ image_urls: ['a#top'] }], images({ store: scratch()() }));
  expect(items[0].images).toMatchObject([{ url: site.url('/a'), path: fullPath(site.url('/a')) }]);
  expect(site.hits('/b').at(-1)!.headers).toMatchObject({ cookie: 'pass=1', referer: site.url() });
});

test('fetches an image that many items name once, and reports one that fails once', async () => {
  const site = await serve({ ...HOME, '/logo': after(20, bytes(JPEG)) });
  const yielded = times(600, (id) => Object.freeze({ id, image_urls: ['/logo', '/gone'] }));
  const { items, failures } = await crawlItems(site.url(), yielded, images({ store: scratch()() }));
  expect(items.map((item) => item.images.length)).toEqual(times(600, () => 1));
  expect(site.targets().toSorted()).toEqual(['/', '/gone', '/logo']);
  expect(failures).toMatchObject([{ kind: 'media', url: site.url('/gone'), status: 404 }]);
});

test('keeps to perHost, and keeps the order of each item’s URLs', async () => {
  const site = await serve({
    ...HOME,
    '*': (request) => after(request.url!.endsWith('0') ? 20 : 0, bytes(request.url!)),
  });
  const yielded = times(20, (id) => ({ file_urls: times(10, (index) => site.url(`/${id}-${index}`)) }));
  const { items } = await crawlItems(site.url(), yielded, files({ store: scratch()() }), { perHost: 3 });
  expect(items).toHaveLength(20);
  for (const item of items) expect(item.files.map(({ url }) => url)).toEqual(item.file_urls);
  expect(site.mostAtOnce).toBeLessThanOrEqual(3);
});

test('downloads that wait for a silent host hold up no other host’s', async () => {
  const { promise: released, resolve: release } = deferred();
  const silent = await serve({ '*': () => released.then(() => bytes('late')) }, '127.0.0.2');
  const site = await serve({ ...HOME, '/last': () => (release(), bytes('file')) });
  const yielded = [...times(400, (id) => ({ file_urls: [silent.url(`/${id}`)] })), { file_urls: ['last'] }];
  const options = { allowPrivate: true, retries: 0, timeoutMs: 5000 };
  const { items, failures } = await crawlItems(site.url(), yielded, files({ store: scratch()() }), options);
  expect(failures).toEqual([]);
  expect(items.filter((item) => item.files.length === 1)).toHaveLength(401);
});

test('fetches again only what has expired or is empty', async () => {
  const site = await serve({ ...HOME, '*': bytes(JPEG) });
  const at = scratch();
  const statuses = async (options = {}) => {
    const { items } = await crawlItems(
      site.url(),
      [{ image_urls: ['89', '91', 'empty'] }],
      images({ store: at(), ...options }),
    );
    return items[0].images.map(({ status }) => status).join();
  };
  await statuses();
  for (const days of [89, 91]) utimesSync(at(fullPath(site.url(`/${days}`))), 0, Date.now() / 1000 - days * 86_400);
  writeFileSync(at(fullPath(site.url('/empty'))), '');
  expect(await statuses()).toBe('uptodate,downloaded,downloaded');
  expect(await statuses({ expiresDays: 30 })).toBe('downloaded,uptodate,uptodate');
});

test('takes one URL or many, skips blanks, and reports what is no URL', async () => {
  const site = await serve({ ...HOME, '*': bytes(JPEG) });
  const values = [
    'a',
    new Set(['a']),
    [new URL(site.url('/a')), null, ' ', undefined],
    null,
    [7, 'file:///a.jpg', 'http://['],
  ];
  const yielded = [...values.map((photos, id) => ({ id, photos })), { id: 5 }];
  const stage = images({ store: scratch()(), urlsField: 'photos', resultsField: 'saved' });
  const { items, failures } = await crawlItems(site.url(), yielded, stage);
  expect(items.toSorted((a, b) => a.id - b.id).map((item) => item.saved?.length)).toEqual([1, 1, 1, 0, 0, undefined]);
  expect(failures).toMatchObject(times(3, () => ({ code: 'bad-url', field: 'photos' })));
});

test('stores what a middleware answers by itself', async () => {
  const site = await serve(HOME);
  const at = scratch();
  const middleware = [
    (request, next) => (request.source === 'media' ? new Response({ request, body: JPEG }) : next(request)),
  ];
  await crawlItems(site.url(), [{ image_urls: ['a'] }], images({ store: at() }), { middleware });
  expect(readFileSync(at(fullPath(site.url('/a'))))).toEqual(JPEG);
});

test('takes plain items from any stream', async () => {
  const site = await serve({ '/a': bytes(JPEG) });
  const stage = images({ store: scratch()() });
  const items = await Readable.from([{ image_urls: [site.url('/a')] }])
    .pipe(stage)
    .toArray();
  expect(items).toMatchObject([{ images: [{ path: fullPath(site.url('/a')) }] }]);
});

test('reads the store from the environment, and warns once without one', async () => {
  const site = await serve({ ...HOME, '*': bytes(JPEG) });
  const at = scratch();
  const yielded = [{ image_urls: ['a'] }, { image_urls: ['b'] }];
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('IMAGES_STORE', '');
  const { items, warnings } = await crawlItems(site.url(), yielded, images());
  expect(items).toEqual(yielded);
  expect(warnings).toEqual([expect.stringContaining('IMAGES_STORE')]);
  vi.stubEnv('IMAGES_STORE', `file://${at()}`);
  await crawlItems(site.url(), yielded, images());
  expect(filesIn(at())).toHaveLength(2);
});

test('a path function gives one URL several files from one download', async () => {
  const site = await serve({ ...HOME, '/a': bytes(await plain().png().toBuffer()) });
  const at = scratch();
  const stage = images({ store: at(), path: ({ item, extension }) => `./${String(item.name)}//cover${extension}` });
  const { items } = await crawlItems(
    site.url(),
    ['lamp', '台灯'].map((name) => ({ name, image_urls: ['a'] })),
    stage,
  );
  expect(filesIn(at())).toEqual(['lamp/cover.jpg', '台灯/cover.jpg']);
  for (const { name, images } of items)
    expect(images).toMatchObject([{ path: `${String(name)}/cover.jpg`, checksum: md5Of(at('lamp/cover.jpg')) }]);
  expect(site.hits('/a')).toHaveLength(1);
});

test('URLs with one path share the first file that arrives, with a warning', async () => {
  const site = await serve({ ...HOME, '/a': bytes('a'), '/b': bytes('b') });
  const at = scratch();
  const { items, warnings } = await crawlItems(
    site.url(),
    [{ file_urls: ['gone', 'a', 'b'] }],
    files({ store: at(), path: () => 'one' }),
  );
  expect(readFileSync(at('one'), 'utf8')).toBe('a');
  expect(items[0].files.map(({ checksum }) => checksum)).toEqual([md5Of(at('one')), md5Of(at('one'))]);
  expect(warnings.filter((warning) => warning.includes('share the file'))).toHaveLength(1);
});

test('a path that leads out of the store, or that no file can have, fails alone', async () => {
  const site = await serve({ ...HOME, '*': bytes('text') });
  const at = scratch();
  mkdirSync(at('store/folder/inner'), { recursive: true });
  const bad = [
    '../out',
    'a/../../out',
    at('out'),
    '..\\out',
    'C:out',
    '',
    'a/',
    'a\0',
    'x'.repeat(300),
    'folder',
    undefined,
  ];
  const yielded = [...bad, 'good'].map((name) => ({ name, file_urls: ['a'] }));
  const { items, failures } = await crawlItems(
    site.url(),
    yielded,
    files({ store: at('store'), path: ({ item }) => item.name as string }),
  );
  expect(failures.map(({ code }) => code)).toEqual(bad.map(() => 'bad-path'));
  expect(items).toHaveLength(yielded.length);
  expect(filesIn(at())).toEqual(['store/good']);
});

test('no accepted path leads out of the store', () => {
  const texts = fc
    .array(fc.constantFrom('.', '..', '/', '\\', 'a', 'C:', ' '), { maxLength: 8 })
    .map((parts) => parts.join(''));
  const accepted = fc.sample(texts, { numRuns: 3000, seed: 1 }).flatMap((text) => {
    try {
      return customPath(() => text, { url: '', item: {}, hash: '', extension: '' });
    } catch {
      return [];
    }
  });
  expect(accepted.length).toBeGreaterThan(100);
  for (const path of accepted) {
    expect(posix.resolve('/store', path)).toMatch(/^\/store\/./);
    expect(win32.resolve('D:\\store', path)).toMatch(/^D:\\store\\./);
  }
});

test('a store that cannot be made ends the crawl before any request', async () => {
  const site = await serve(HOME);
  const at = scratch();
  writeFileSync(at('taken'), 'a file');
  await expect(crawlItems(site.url(), [], images({ store: at('taken') }))).rejects.toThrow(
    `cannot store images in ${at('taken')}`,
  );
  expect(site.log).toEqual([]);
});

test.each([
  ['loses its folder', (at) => rmSync(at('store'), { recursive: true })],
  ['has a file where a folder must be', (at) => writeFileSync(at('store/full'), 'a file')],
])('a store that %s during the crawl ends it', async (_, spoil) => {
  const at = scratch();
  const site = await serve({ '/': () => (spoil(at), page('home')), '*': bytes(JPEG) });
  const crawling = crawlItems(site.url(), [{ image_urls: ['a', 'b'] }], images({ store: at('store') }));
  await expect(crawling).rejects.toMatchObject({
    code: 'store',
    message: expect.stringContaining('cannot store images'),
  });
});
