import { hash } from 'node:crypto';
import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { images } from 'crawlpipe/pipelines';
import { expect, test } from 'vitest';
import { numbers } from '../support/crawling.js';
import { scratch } from '../support/scratch.js';
import { page, type Reply, serve } from '../support/site.js';
import {
  bytes,
  crawlItems,
  describeImage,
  filesIn,
  firstPixel,
  fullPath,
  JPEG,
  md5Of,
  noisy,
  plain,
  sha1,
} from './support.js';

/** Serves each picture under its name. `crawl` sends one item that lists them all through `images()`. */
async function gallery(pictures: Record<string, Uint8Array | string>) {
  const routes: Record<string, Reply> = { '/': page('gallery') };
  for (const [name, body] of Object.entries(pictures)) routes[`/${name}`] = bytes(body);
  const site = await serve(routes);
  const at = scratch();
  return {
    site,
    at,
    full: (name: string, extension?: string) => at(fullPath(site.url(`/${name}`), extension)),
    thumb: (thumb: string, name: string) => at('thumbs', thumb, `${sha1(site.url(`/${name}`))}.jpg`),
    crawl: (options = {}) =>
      crawlItems(site.url(), [{ image_urls: Object.keys(pictures) }], images({ store: at(), ...options })),
  };
}

test('stores an upright RGB JPEG as it came, and lists it in the item', async () => {
  const { site, full, crawl } = await gallery({ 'a.jpg': JPEG });
  const { items, stats } = await crawl();
  const url = site.url('/a.jpg');
  const result = { url, path: fullPath(url), checksum: md5Of(full('a.jpg')), status: 'downloaded' };
  expect(items).toEqual([{ image_urls: ['a.jpg'], images: [result] }]);
  expect(readFileSync(full('a.jpg'))).toEqual(JPEG);
  expect(stats.counts['images/downloaded']).toBe(1);
});

test('turns every other kind into an RGB JPEG of the same colour', async () => {
  const pictures = {
    png: await plain().png().toBuffer(),
    deep: await plain().toColourspace('rgb16').png().toBuffer(),
    palette: await plain().png({ palette: true }).toBuffer(),
    gif: await plain().gif().toBuffer(),
    webp: await plain().webp({ lossless: true }).toBuffer(),
    avif: await plain().avif({ effort: 0 }).toBuffer(),
    tiff: await plain().tiff({ compression: 'lzw' }).toBuffer(),
    cmyk: await plain().withIccProfile('cmyk').toColourspace('cmyk').jpeg().toBuffer(),
    svg: '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><rect width="40" height="20" fill="#c02020"/></svg>',
  };
  const { full, crawl } = await gallery(pictures);
  const { items, failures } = await crawl();
  expect(failures).toEqual([]);
  for (const [index, name] of Object.keys(pictures).entries()) {
    expect(await describeImage(full(name)), name).toBe('jpeg 40x20x3');
    const errors = (await firstPixel(full(name))).map((value, channel) =>
      Math.abs(value - [0xc0, 0x20, 0x20][channel]),
    );
    expect(Math.max(...errors), name).toBeLessThan(30);
    expect(items[0].images[index].checksum).toBe(md5Of(full(name)));
  }
});

test('makes what was transparent white, and grey into RGB', async () => {
  const clear = () => plain(40, 20, '#00000000');
  const pictures = {
    png: await clear().png().toBuffer(),
    greyPng: await clear().toColourspace('b-w').png().toBuffer(),
    deepPng: await clear().toColourspace('rgb16').png().toBuffer(),
    gif: await clear().gif().toBuffer(),
    webp: await clear().webp().toBuffer(),
    greyJpeg: await plain(40, 20, '#fff').toColourspace('b-w').jpeg().toBuffer(),
  };
  for (const keepFormat of [false, true]) {
    const { full, thumb, crawl } = await gallery(pictures);
    await crawl({ keepFormat, thumbs: { small: [10, 10] } });
    for (const name of Object.keys(pictures)) {
      if (!keepFormat) expect(await describeImage(full(name)), name).toBe('jpeg 40x20x3');
      expect(Math.min(...(await firstPixel(thumb('small', name)))), name).toBeGreaterThan(250);
    }
  }
});

test('applies EXIF rotation to the image, its thumbnails and the minimum size', async () => {
  const top = await plain(40, 10, '#00f').png().toBuffer();
  const sideways = await plain()
    .composite([{ input: top, gravity: 'south' }])
    .jpeg()
    .withMetadata({ orientation: 6 })
    .toBuffer();
  const { full, thumb, crawl } = await gallery({ a: sideways });
  await crawl({ thumbs: { small: [20, 20] }, minHeight: 40 });
  expect(await describeImage(full('a'))).toBe('jpeg 20x40x3');
  expect(await describeImage(thumb('small', 'a'))).toBe('jpeg 10x20x3');
  // The bottom edge has become the left one.
  expect((await firstPixel(full('a')))[2]).toBeGreaterThan(200);
});

test('fits thumbnails inside their boxes without enlarging', async () => {
  const { thumb, crawl } = await gallery({
    a: await plain(400, 200).jpeg().toBuffer(),
    line: await plain(900, 1).png().toBuffer(),
  });
  await crawl({ thumbs: { small: [50, 50], flat: [1000, 40], huge: [800, 800] } });
  expect(await describeImage(thumb('small', 'a'))).toBe('jpeg 50x25x3');
  expect(await describeImage(thumb('flat', 'a'))).toBe('jpeg 80x40x3');
  expect(await describeImage(thumb('huge', 'a'))).toBe('jpeg 400x200x3');
  expect(await describeImage(thumb('small', 'line'))).toBe('jpeg 50x1x3');
});

test.each([{}, { thumbs: { small: [50, 50] } }, { keepFormat: true }])(
  'a bad image fails alone, with %j',
  async (options) => {
    const cut = (whole: Buffer, share: number) => whole.subarray(0, Math.floor(whole.length * share));
    const { at, site, crawl } = await gallery({
      half: cut(await noisy().jpeg().toBuffer(), 0.5),
      nearly: cut(await noisy(1000, 750).jpeg().toBuffer(), 0.995),
      progressive: cut(await noisy().jpeg({ progressive: true }).toBuffer(), 0.7),
      png: cut(await noisy().png().toBuffer(), 0.98),
      gif: cut(await noisy(100, 100).gif({ effort: 1 }).toBuffer(), 0.5),
      webp: cut(await noisy().webp().toBuffer(), 0.5),
      head: JPEG.subarray(0, 30),
      html: '<!doctype html><svg width="9" height="9"></svg><p>No hotlinking',
      text: 'Forbidden',
      empty: '',
      vast: '<svg xmlns="http://www.w3.org/2000/svg" width="20000" height="20000"/>',
      good: JPEG,
    });
    const { items, codes, failures } = await crawl(options);
    const broken = ['half', 'nearly', 'progressive', 'png', 'gif', 'webp', 'head'].map((name) => [
      name,
      'broken-image',
    ]);
    const others = { html: 'not-an-image', text: 'not-an-image', empty: 'empty', vast: 'too-many-pixels' };
    expect(codes).toEqual({ ...Object.fromEntries(broken), ...others });
    expect(failures[0]).toMatchObject({ kind: 'media', referrer: site.url() });
    expect(items[0].images.map(({ url }) => url)).toEqual([site.url('/good')]);
    expect(filesIn(at()).filter((path) => !path.includes(sha1(site.url('/good'))))).toEqual([]);
  },
);

test.each([{}, { thumbs: { small: [50, 50] } }])(
  'a JPEG that lacks only its end marker is stored whole, with %j',
  async (options) => {
    const wholes = {
      baseline: await noisy().jpeg().toBuffer(),
      progressive: await noisy().jpeg({ progressive: true }).toBuffer(),
    };
    const { full, crawl } = await gallery({
      baseline: wholes.baseline.subarray(0, -2),
      progressive: wholes.progressive.subarray(0, -2),
      half: wholes.baseline.subarray(0, -1),
      more: wholes.baseline.subarray(0, -40),
    });
    const { items, codes } = await crawl(options);
    expect(codes).toEqual({ more: 'broken-image' });
    const expected = [wholes.baseline, wholes.progressive, wholes.baseline].map((whole) => hash('md5', whole));
    expect(items[0].images.map(({ checksum }) => checksum)).toEqual(expected);
    expect(md5Of(full('baseline'))).toBe(expected[0]);
  },
);

test('every such JPEG gets its marker, whatever its last bytes, and one with data after it stays as it is', async () => {
  const wholes = await Promise.all(numbers(60).map((seed) => noisy(96, 72, Number(seed)).jpeg().toBuffer()));
  const comment = Buffer.from([0xff, 0xfe, 0, 4, 0xff, 0xd9]);
  wholes.push(Buffer.concat([JPEG.subarray(0, 2), comment, JPEG.subarray(2)]));
  const trailed = Buffer.concat([JPEG, Buffer.from('\r\n')]);
  const { crawl } = await gallery({
    ...Object.fromEntries(wholes.map((whole) => whole.subarray(0, -2)).entries()),
    trailed,
  });
  const [{ images: stored }] = (await crawl()).items;
  expect(stored.map(({ checksum }) => checksum)).toEqual([...wholes, trailed].map((whole) => hash('md5', whole)));
});

test('makes a thumbnail again when its size has changed, and only then', async () => {
  const { site, thumb, crawl } = await gallery({ a: JPEG });
  for (const [side, size] of [
    [10, '10x5'],
    [20, '20x10'],
    [8, '8x4'],
    [99, '40x20'],
  ] as const) {
    await crawl({ thumbs: { small: [side, side] } });
    expect(await describeImage(thumb('small', 'a'))).toBe(`jpeg ${size}x3`);
    const { ino } = statSync(thumb('small', 'a'));
    await crawl({ thumbs: { small: [side, side] } });
    expect(statSync(thumb('small', 'a')).ino).toBe(ino);
  }
  expect(site.hits('/a')).toHaveLength(1);
});

test('leaves out small images without failing them, stored or not', async () => {
  const { site, crawl } = await gallery({ narrow: JPEG, wide: await plain(80, 20).jpeg().toBuffer() });
  await crawl();
  const { items, stats } = await crawl({ minWidth: 41 });
  expect(items[0].images).toMatchObject([{ url: site.url('/wide'), status: 'uptodate' }]);
  expect(stats).toMatchObject({ failed: 0, counts: { 'images/too-small': 1 } });
});

test('keepFormat stores the bytes under the extension of their type, and finds them again', async () => {
  const png = await plain().png().toBuffer();
  const { site, full, crawl } = await gallery({ 'a.jpg': png });
  await crawl({ keepFormat: true });
  expect(readFileSync(full('a.jpg', '.png'))).toEqual(png);
  const { items } = await crawl({ keepFormat: true });
  expect(items[0].images).toMatchObject([{ path: fullPath(site.url('/a.jpg'), '.png'), status: 'uptodate' }]);
});

test('makes a new thumbnail from the stored image, and fetches one that is damaged again', async () => {
  const { site, full, thumb, crawl } = await gallery({ a: JPEG, b: JPEG, c: JPEG });
  await crawl();
  writeFileSync(full('b'), JPEG.subarray(0, 100));
  rmSync(full('c'));
  const { items } = await crawl({ thumbs: { small: [10, 10] } });
  expect(items[0].images.map(({ status }) => status)).toEqual(['uptodate', 'downloaded', 'downloaded']);
  expect(site.hits('/a')).toHaveLength(1);
  for (const name of 'abc') expect(await describeImage(thumb('small', name))).toBe('jpeg 10x5x3');
});

test('reads data: URLs', async () => {
  const { site, at } = await gallery({});
  const urls = [
    `data:image/png;base64,${(await plain().png().toBuffer()).toString('base64')}`,
    `data:image/svg+xml,${encodeURIComponent('<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"/>')}`,
  ];
  const bad = `data:image/png;base64,${'!'.repeat(5000)}`;
  const { failures } = await crawlItems(site.url(), [{ image_urls: [...urls, bad] }], images({ store: at() }));
  for (const url of urls) expect(await describeImage(at(fullPath(url)))).toBe('jpeg 40x20x3');
  expect(failures).toMatchObject([{ code: 'bad-url', url: bad.slice(0, 64) }]);
});

test('an SVG cannot draw files from the disk', async () => {
  const secret = scratch()('secret.jpg');
  writeFileSync(secret, JPEG);
  const drawing = (href: string) => `<image href="${href}" width="40" height="20"/>`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20">${drawing(`file://${secret}`)}${drawing('beside.jpg')}</svg>`;
  const { at, full, crawl } = await gallery({ svg });
  writeFileSync(at('beside.jpg'), JPEG);
  await crawl();
  expect(await firstPixel(full('svg'))).toEqual([255, 255, 255]);
});

test.each([
  [{ thumb: {} }, /Did you mean "thumbs"/],
  [{ thumbs: { small: 50 } }, /must be \[width, height\]/],
  [{ thumbs: { small: [50, 0] } }, /must be \[width, height\]/],
  [{ thumbs: { '../up': [50, 50] } }, /becomes a folder's/],
  [{ store: 'gs://bucket/images' }, /a folder on disk/],
])('refuses the options %j', (options, message) => {
  expect(() => images(options as never)).toThrow(message);
});
