// Sites that go away, go silent or turn us down, each crawled by the command with default settings.
// Usage: node bench/outages.mjs [words in a case's name] [disk | redis://host:port]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import sharp from 'sharp';

const [only = '', store] = process.argv.slice(2);
const CLI = new URL('../dist/src/cli/main.js', import.meta.url).pathname;
const JPEG = await sharp({ create: { width: 40, height: 40, channels: 3, background: 'red' } })
  .jpeg()
  .toBuffer();
const range = (length) => Array.from({ length }, (_, index) => index);
const folder = mkdtempSync(join(tmpdir(), 'crawlpipe-bench-'));
let runs = 0;

/** `answer` gives a status, a body, both with headers, or nothing for silence. */
async function serve(answer, robots = () => 404) {
  const server = http.createServer((request, response) => {
    const number = Number(request.url.slice(1));
    const given = request.url === '/robots.txt' ? robots() : answer(number, request);
    if (given === undefined) return;
    const [status, body, headers] = Array.isArray(given) ? given : typeof given === 'number' ? [given] : [200, given];
    response.writeHead(status, { 'content-type': body === JPEG ? 'image/jpeg' : 'text/html', ...headers }).end(body);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const { port } = server.address();
  return Object.assign(server, { port, url: `http://127.0.0.1:${port}` });
}

function page(number, size, fanOut = 5) {
  const children = range(fanOut).map((index) => number * fanOut + index + 1);
  return `<title>${number}</title>${children.map((child) => (child < size ? `<a href=/${child}></a>` : '')).join('')}`;
}

/** Begins with the request after `after`, and lasts `ms`. */
function spell(after, ms) {
  const state = { seen: 0, hits: 0, until: undefined };
  state.isOn = () => {
    if (state.seen++ === after) state.until = Date.now() + ms;
    return Date.now() < state.until && ++state.hits > 0;
  };
  return state;
}

function start(args, name = `run-${process.pid}-${runs++}`) {
  const job = store === undefined ? [] : ['--job', store === 'disk' ? join(folder, name) : `${store}/${name}`];
  const child = spawn(
    process.execPath,
    [CLI, 'crawl', '--no-proxy', ...args, ...job].filter((arg) => arg !== '--no-proxy' || !args.includes('--proxy')),
  );
  const startedAt = Date.now();
  const run = { child, name, text: '', log: '', lastRowS: 0, rows: () => run.text.split('\n').length - 1 };
  const seconds = () => Math.round((Date.now() - startedAt) / 1000);
  child.stdout.on('data', (text) => Object.assign(run, { text: run.text + text, lastRowS: seconds() }));
  child.stderr.on('data', (text) => (run.log += text));
  run.ended = once(child, 'close').then(([code]) => {
    if (process.env.VERBOSE) console.log(run.log);
    return `${run.rows()} rows, exit ${code}, ${seconds()} s`;
  });
  return run;
}

const crawl = (...args) => start(args).ended;
const withImages = (site) => [
  `${site.url}/0`,
  '--field',
  'image_urls[]=img',
  '--images-store',
  join(folder, `images-${runs}`),
];

const CASES = {
  async 'refused for 20 s, 600 pages'() {
    let seen = 0;
    const site = await serve((number) => {
      if (++seen !== 100) return page(number, 600);
      site.close().closeAllConnections();
      setTimeout(() => site.listen(site.port, '127.0.0.1').unref(), 20_000);
    });
    return crawl(`${site.url}/0`);
  },
  async '502 for 20 s, 600 pages'() {
    const down = spell(100, 20_000);
    const site = await serve((number) => (down.isOn() ? 502 : page(number, 600)));
    return `${await crawl(`${site.url}/0`)}, ${down.hits} requests meanwhile`;
  },
  async 'a chain of 60 pages, 503 for 10 s'() {
    const down = spell(8, 10_000);
    return crawl(`${(await serve((number) => (down.isOn() ? 503 : page(number, 60, 1)))).url}/0`);
  },
  async 'robots.txt 503 for 6 s, 50 pages'() {
    const down = spell(0, 6000);
    const robots = () => (down.isOn() ? 503 : 404);
    return crawl(`${(await serve((number) => page(number, 50), robots)).url}/0`);
  },
  async 'image host 502 for 10 s, 60 images'() {
    const down = spell(6, 10_000);
    const images = await serve(() => (down.isOn() ? 502 : JPEG));
    const run = start(withImages(await serve((number) => `${page(number, 60)}<img src=${images.url}/${number}>`)));
    return `${await run.ended}, ${run.text.match(/"path"/g)?.length} images, ${down.hits} requests meanwhile`;
  },
  async 'Retry-After: 3600 after 50 of 300 pages'() {
    const down = spell(50, 3_600_000);
    const site = await serve((number) => (down.isOn() ? [429, '', { 'retry-after': 3600 }] : page(number, 300)));
    const run = start([`${site.url}/0`]);
    const first = `${await run.ended}, ${down.hits} refused`;
    down.until = 0;
    return store === undefined ? first : `${first}; resumed: ${await start([`${site.url}/0`], run.name).ended}`;
  },
  async '20 broken pages in a row, of 400'() {
    return crawl(`${(await serve((number) => (number >= 200 && number < 220 ? 500 : page(number, 400)))).url}/0`);
  },
  async 'silent image host on a tenth of 2,000 pages, then Ctrl-C'() {
    let pages = 0;
    const images = await serve(() => undefined);
    const site = await serve(
      (number) => (pages++, page(number, 2000) + (number % 10 ? '' : `<img src=${images.url}/${number}>`)),
    );
    const run = start(withImages(site));
    await new Promise((resolve) => setTimeout(resolve, 25_000));
    const before = `${pages} fetched and ${run.rows()} rows by ${run.lastRowS} s`;
    run.child.kill('SIGINT');
    return `${before}; Ctrl-C at 25 s: ${await run.ended}`;
  },
  async 'slow: a host goes silent with 200 requests queued'() {
    let seen = 0;
    return crawl(`${(await serve(() => (seen++ === 0 ? page(0, 201, 200) : undefined))).url}/0`);
  },
  async 'an eighth of 2,000 hosts silent'() {
    const sites = await Promise.all(
      range(2000).map((index) =>
        index % 8
          ? serve(() => page(0, 1))
          : serve(
              () => undefined,
              () => undefined,
            ),
      ),
    );
    writeFileSync(join(folder, 'hosts'), sites.map(({ url }) => `${url}/0`).join('\n'));
    const run = start(['-i', join(folder, 'hosts')]);
    const timer = setTimeout(() => run.child.kill('SIGKILL'), 40_000);
    run.child.stdout.on('data', () => run.rows() === 1750 && run.child.kill('SIGKILL'));
    await run.ended;
    clearTimeout(timer);
    return `${run.rows()} of 1750 by ${run.lastRowS} s`;
  },
  async '3 bad proxies of 5, 200 pages'() {
    const hits = [0, 0, 0];
    const bad = [undefined, 502, 403].map((status, index) => serve(() => (hits[index]++, status)));
    const good = range(2).map(() =>
      serve((_, { url }) => (url.endsWith('.txt') ? 404 : page(Number(url.split('/').at(-1)), 200))),
    );
    const flags = (await Promise.all([...bad, ...good])).flatMap(({ url }) => ['--proxy', url]);
    return `${await crawl('http://site.test/0', ...flags)}, ${hits.join(', ')} requests to the bad ones`;
  },
  async '3 accounts that wait 4 s after 40 requests, 300 pages'() {
    const accounts = {};
    let logins = 0;
    const site = await serve((number, { url, headers }) => {
      if (url.startsWith('/login')) return (logins++, [200, '', { 'set-cookie': `user=${url.at(-1)}` }]);
      const account = (accounts[headers.cookie] ??= { served: 0, until: 0 });
      if (Date.now() < account.until) return '<title>wait</title>';
      if (++account.served % 40 === 0) account.until = Date.now() + 4000;
      return page(number, 300);
    });
    const spider = `export default {
      startUrls: ['${site.url}/0'], accounts: [1, 2, 3], rules: [{ callback: 'parse', follow: true }],
      setup: ({ fetch, account }) => fetch('${site.url}/login?' + account),
      blocked: (page) => page.text('title') === 'wait', parse: (page) => ({ title: page.text('title') }) }`;
    writeFileSync(join(folder, 'spider.mjs'), spider);
    const run = start([join(folder, 'spider.mjs')]);
    return `${await run.ended}, ${run.text.match(/wait/g)?.length ?? 0} refusals as items, ${logins} logins`;
  },
};

const chosen = Object.entries(CASES).filter(([name]) =>
  only ? new RegExp(only).test(name) : !name.startsWith('slow'),
);
for (const [name, run] of chosen) console.log(`| ${name} | ${await run()} |`);
rmSync(folder, { recursive: true });
process.exit();
