// Images a second against Scrapy's pipeline, with two thumbnails; and the memory that a huge file takes.
import { existsSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import sharp from 'sharp';
import { measure } from './lib/measure.mjs';
import { serveFolder } from './lib/nginx.mjs';
import { CLI, inBench, inWork } from './lib/paths.mjs';
import { PYTHON, scrapyVersion } from './lib/peers.mjs';
import { describeMachine, table, whole } from './lib/report.mjs';

const isQuick = process.argv.includes('--quick');
const PER_PAGE = 20;
const THUMBS = { small: [50, 50], big: [270, 270] };
const SETS = [
  { name: 'photos', width: 1600, height: 1200, format: 'jpeg', pages: 50 },
  { name: 'products', width: 600, height: 600, format: 'jpeg', pages: 200 },
  { name: 'cut-outs', width: 600, height: 600, format: 'png', pages: 50 },
];

const root = inWork('media', 'site');
const store = inWork('media', 'store');
const output = inWork('media', 'items.jsonl');

/** Patches of colour under a fine grain, which compress about as a photograph does. A PNG has clear corners. */
async function drawPicture({ width, height, format }) {
  const noise = (shrink, sigma) => {
    const size = { width: width / shrink, height: height / shrink };
    return sharp({
      create: { ...size, channels: 3, background: '#000', noise: { type: 'gaussian', mean: 128, sigma } },
    });
  };
  const patches = await noise(40, 60).png().toBuffer();
  const layers = [{ input: await noise(1, 5).png().toBuffer(), blend: 'overlay' }];
  const disc = `<svg width="${width}" height="${height}"><circle cx="50%" cy="50%" r="45%"/></svg>`;
  if (format === 'png') layers.push({ input: Buffer.from(disc), blend: 'dest-in' });
  const picture = sharp(patches).resize(width, height).composite(layers);
  return (format === 'png' ? picture.png() : picture.jpeg({ quality: 85 })).toBuffer();
}

async function prepare(set) {
  const names = Array.from({ length: PER_PAGE }, (_, index) => `${index}.${set.format === 'png' ? 'png' : 'jpg'}`);
  const at = (name) => inWork('media', 'site', set.name, name);
  if (!existsSync(at('index.html'))) {
    for (const name of names) writeFileSync(at(name), await drawPicture(set));
    writeFileSync(at('index.html'), names.map((name) => `<figure><img src="${name}"></figure>`).join(''));
  }
  return `${set.width}×${set.height} ${set.format.toUpperCase()}, ${whole(statSync(at(names[0])).size / 1000)} kB`;
}

const crawl = (...words) => [process.execPath, CLI, 'crawl', '--max-depth', '0', '-o', output, ...words];

const COMMANDS = {
  Scrapy: (startUrls) => [
    PYTHON,
    inBench('peers/scrapy_images.py'),
    JSON.stringify({ startUrls, store, output, thumbs: THUMBS }),
  ],
  crawlpipe: (startUrls) =>
    crawl(
      ...'--each figure --field image_urls[]=img::attr(src) --concurrency 32 --per-host 32'.split(' '),
      ...Object.entries(THUMBS).flatMap(([name, box]) => ['--thumb', `${name}=${box.join('x')}`]),
      '--images-store',
      store,
      ...startUrls,
    ),
};

const clear = () => [store, output].forEach((path) => rmSync(path, { recursive: true, force: true }));

async function storeImages(url, set, crawler) {
  const pages = isQuick ? set.pages / 10 : set.pages;
  const count = pages * PER_PAGE;
  clear();
  const usage = await measure(
    COMMANDS[crawler](Array.from({ length: pages }, (_, index) => `${url}/m${index}/${set.name}/index.html`)),
  );
  for (const folder of ['full', ...Object.keys(THUMBS).map((name) => `thumbs/${name}`)]) {
    const stored = readdirSync(join(store, folder)).length;
    if (stored !== count) throw new Error(`${crawler} stored ${stored} images in ${folder}, not ${count}.`);
  }
  return { crawler, count, ...usage, rate: count / usage.seconds };
}

async function storeFile(url, bytes) {
  writeFileSync(join(root, `${bytes}.bin`), '');
  truncateSync(join(root, `${bytes}.bin`), bytes);
  writeFileSync(join(root, `${bytes}.html`), `<a href="${bytes}.bin">file</a>`);
  clear();
  const usage = await measure(
    crawl('--field', 'file_urls[]=a::attr(href)', '--files-store', store, `${url}/m0/${bytes}.html`),
  );
  const [{ path }] = JSON.parse(readFileSync(output, 'utf8')).files;
  if (statSync(join(store, path)).size !== bytes) throw new Error(`${path} is not ${bytes} bytes long.`);
  rmSync(join(root, `${bytes}.bin`));
  return { bytes, ...usage };
}

const server = await serveFolder(root);
const crawlers = scrapyVersion() === undefined ? ['crawlpipe'] : ['Scrapy', 'crawlpipe'];
const rows = [];
for (const set of SETS) {
  const pictures = await prepare(set);
  const results = [];
  for (const crawler of crawlers) results.push(await storeImages(server.url, set, crawler));
  const scrapy = results.find(({ crawler }) => crawler === 'Scrapy');
  rows.push(...results.map((result) => ({ ...result, pictures, ratio: scrapy && result.rate / scrapy.rate })));
}
const fileRows = [];
for (const bytes of [1e6, 2e8, ...(isQuick ? [] : [2e9])]) fileRows.push(await storeFile(server.url, bytes));
clear();
server.close();

const USAGE = {
  'Wall s': (row) => row.seconds.toFixed(1),
  'CPU s': (row) => row.cpuSeconds.toFixed(1),
  'Peak MB': (row) => whole(row.peakMb),
};
console.log(`${describeMachine()}\n`);
console.log(
  table(rows, {
    'Generated images': (row) => `${whole(row.count)} of ${row.pictures}`,
    Crawler: (row) => row.crawler,
    'Images/s': (row) => whole(row.rate),
    '× Scrapy': (row) => row.ratio?.toFixed(1) ?? '',
    ...USAGE,
  }),
);
console.log(`\n${table(fileRows, { 'File MB': (row) => whole(row.bytes / 1e6), ...USAGE })}`);
