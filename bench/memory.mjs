// Peak resident memory on inputs that are made to use it up, with default settings and a heap of 256 MB.
//   node bench/memory.mjs [case...] [--build DIR]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { brotliCompressSync, constants, gzipSync } from 'node:zlib';
import { inBench, inWork } from './lib/paths.mjs';

const { values, positionals } = parseArgs({ options: { build: { type: 'string' } }, allowPositionals: true });
const CLI = join(resolve(values.build ?? inBench('..')), 'dist/src/cli/main.js');
const HTML = { 'content-type': 'text/html' };
const range = (length, make) => Array.from({ length }, (_, index) => make(index));
const links = (length, prefix) => range(length, (index) => `<a href="${prefix}${index}">link</a>`).join('');
const servers = [];

async function serve(answer, host = '127.0.0.1') {
  const server = createServer(({ url }, response) => {
    if (url === '/robots.txt') return response.writeHead(404).end();
    const [body, headers = HTML] = [answer(url)].flat();
    response.writeHead(200, headers).end(body);
  });
  servers.push(server);
  await once(server.listen(0, host), 'listening');
  return `http://${host}:${server.address().port}/`;
}

function spider(members) {
  const file = inWork('memory', 'spider.mjs');
  writeFileSync(file, `export default { ${members} };`);
  return file;
}

/** A path with nothing there. */
function fresh(name) {
  rmSync(inWork('memory', name), { recursive: true, force: true });
  return inWork('memory', name);
}

/** Runs a crawl, and counts the lines on its stdout. */
async function crawl(args, readDelayMs = 0) {
  const report = fresh('usage.txt');
  const command = [process.execPath, '--max-old-space-size=256', CLI, 'crawl', ...args, '--quiet'];
  const child = spawn('/usr/bin/time', ['-f', '%M %U', '-o', report, ...command], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const closed = once(child, 'close');
  let rows = 0;
  for await (const chunk of child.stdout) {
    for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) rows++;
    if (readDelayMs > 0) await sleep(readDelayMs);
  }
  const [code] = await closed;
  const [peakKib, cpuSeconds] = readFileSync(report, 'utf8').trim().split('\n').at(-1).split(' ').map(Number);
  return { code, rows, peakMb: Math.round((peakKib * 1024) / 1e6), cpuSeconds };
}

async function largePages(coding, ...args) {
  const row = (index) => `<tr><td>${index}<td>${'some words of text '.repeat(5)}`;
  const html = Buffer.from(`<title>Large</title><table>${range(180_000, row).join('')}`).subarray(0, 20e6);
  const brotli = { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } };
  const body = { gzip: () => gzipSync(html), br: () => brotliCompressSync(html, brotli), identity: () => html }[
    coding
  ]();
  const answer = () => [body, { ...HTML, 'content-encoding': coding }];
  return crawl([...args, ...(await Promise.all(range(64, (index) => serve(answer, `127.0.1.${index + 1}`))))]);
}

const titles = () => spider(`parse: (page) => ({ title: page.text('title') })`);

async function manyItems(kind, ...args) {
  const url = await serve(() => '<title>Items</title>');
  const parse = `${kind} parse({ url }) { for (let n = 0; n < 8000; n++) yield { url, n, name: 'item ' + n }; }`;
  return crawl([spider(parse), ...range(200, (index) => url + index), ...args], 2);
}

/** Only the pages that have links are fetched, so that all their links stay queued. */
async function queued(pages, linksEach) {
  const url = await serve((path) => links(linksEach, `${path}/some/longer/path/to/an/article-`));
  const starts = range(pages, (index) => `${url}list-${index}`);
  return crawl([...starts, '--job', fresh('job'), '--max-pages', String(pages)]);
}

const CASES = {
  'large-pages': () => largePages('gzip'),
  'large-pages-spider': () => largePages('gzip', titles()),
  'large-pages-parallel': () => largePages('gzip', titles(), '--parallel'),
  'large-pages-brotli': () => largePages('br'),
  'large-pages-unpacked': () => largePages('identity'),
  'many-items': () => manyItems('*'),
  'many-items-async': () => manyItems('async *'),
  'many-items-parallel': () => manyItems('*', '--parallel'),
  'many-links': () => queued(1, 500_000),
  async 'many-links-followed'() {
    const url = await serve(() => links(500_000, '/some/longer/path/to/an/article-'));
    return crawl([spider(`parse: (page) => page.followAll('a')`), url, '--job', fresh('job'), '--max-pages', '1']);
  },
  async 'long-queue'() {
    const [short, long] = [await queued(100, 1000), await queued(1000, 1000)];
    return { ...long, bytesForEachUrl: Math.round(((long.peakMb - short.peakMb) * 1e6) / 900_000) };
  },
  async videos() {
    const video = [Buffer.alloc(30e6, 1), { 'content-type': 'video/mp4' }];
    return crawl([await serve((path) => (path === '/' ? links(16, '/watch?v=') : video))]);
  },
  async endless() {
    const parse = `*parse() { for (let n = 0; ; n++) yield { n, text: Buffer.alloc(500, n).toString('hex') }; }`;
    return crawl([spider(parse), await serve(() => '')]);
  },
  async 'wide-csv'() {
    const item = `Object.fromEntries(Array.from({ length: 200 }, (_, column) => ['field' + column, n + column]))`;
    const url = await serve(() => '');
    const parse = `*parse() { for (let n = 0; n < 1000; n++) yield ${item}; }`;
    return crawl([spider(parse), ...range(100, (index) => url + index), '-o', fresh('wide.csv')]);
  },
};

for (const name of positionals.length > 0 ? positionals : Object.keys(CASES)) {
  console.log(name.padEnd(22), JSON.stringify(await CASES[name]()));
  for (const server of servers.splice(0)) server.close().closeAllConnections();
}
