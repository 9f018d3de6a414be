import { hash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { Writable } from 'node:stream';
import { defineSpider, run } from 'crawlpipe';
import sharp from 'sharp';
import { seeded } from '../support/seeded.js';
import { send } from '../support/site.js';

export const sha1 = (url: string) => hash('sha1', url);
export const md5Of = (file: string) => hash('md5', readFileSync(file));
export const fullPath = (url: string, extension = '.jpg') => `full/${sha1(url)}${extension}`;

/** Served under a type that says nothing. */
export const bytes = (body: Uint8Array | string) => send(200, { 'content-type': 'application/octet-stream' }, body);

export const plain = (width = 40, height = 20, background = '#c02020') =>
  sharp({ create: { width, height, channels: 4, background } });

export function noisy(width = 400, height = 300, seed = 1) {
  const random = seeded(seed);
  const pixels = new Uint8Array(width * height * 3).map(() => 64 + random(128));
  return sharp(pixels, { raw: { width, height, channels: 3 } });
}

export const JPEG = await plain().jpeg().toBuffer();

/** The format, size and number of channels of a stored image. */
export async function describeImage(file: string) {
  const { format, width, height, channels } = await sharp(readFileSync(file)).metadata();
  return `${format} ${width}x${height}x${channels}`;
}

export const firstPixel = async (file: string) => [
  ...(await sharp(readFileSync(file)).raw().toBuffer()).subarray(0, 3),
];

/** Every file under a folder, hidden ones included. */
export const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, `${entry.parentPath}/${entry.name}`))
    .toSorted();

/** Crawls one page, which yields `yielded`, through some item stages. */
export async function crawlItems(url: string, yielded: object[], itemStages, options = {}) {
  const seen = { items: [], failures: [], warnings: [] as string[] };
  const stats = await run(defineSpider({ name: 'media', startUrls: [url], parse: () => yielded }), {
    itemStages: [itemStages].flat(),
    sinks: [new Writable({ objectMode: true, write: (item, _, done) => done(void seen.items.push(item)) })],
    on: { failure: (failure) => void seen.failures.push(failure) },
    logger: { debug() {}, info() {}, warn: (message) => void seen.warnings.push(message) },
    expect: { failedShare: 1 },
    ...options,
  });
  return {
    ...seen,
    stats,
    codes: Object.fromEntries(seen.failures.map(({ url, code }) => [url.split('/').at(-1), code])),
  };
}
