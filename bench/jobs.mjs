// What a store costs a whole crawl: CPU a page, connections over many hosts, and peak memory for each queued URL.
// Usage: node bench/jobs.mjs [cpu] [connections] [memory] [--redis redis://host:port] [--build other/checkout] [--quick]
import { execFile } from 'node:child_process';
import { hash, randomUUID } from 'node:crypto';
import dns from 'node:dns';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import http from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs, promisify } from 'node:util';

const { values: flags, positionals } = parseArgs({
  options: {
    redis: { type: 'string' },
    build: { type: 'string' },
    crawl: { type: 'string' },
    quick: { type: 'boolean' },
  },
  allowPositionals: true,
});
const build = flags.build ?? join(import.meta.dirname, '..');
const PAGES = flags.quick ? 5000 : 20_000;
const HOSTS = flags.quick ? 3000 : 20_000;
const PROSE = `<p>${'Some words to give the page a usual size. '.repeat(12)}</p>`.repeat(20);

const anchors = (count, pathOf) => Array.from({ length: count }, (_, index) => `<a href="${pathOf(index)}">a</a>`);
const SITES = {
  tree: (number) => [PROSE, ...anchors(20, (index) => `/tree/${index < 4 ? (4 * number + index + 1) % PAGES : index}`)],
  three: (number) => anchors(number === 0 ? 2 : 0, (index) => `/three/${index + 1}`),
  wide: (number) => anchors(1000, (index) => `/wide/${1000 * number + index + 1}/${hash('md5', `${number} ${index}`)}`),
};

/** Runs in a process of its own. */
async function crawl({ start, hosts, output, ...settings }) {
  dns.lookup = (_name, _options, done) => done(null, [{ address: '127.0.0.1', family: 4 }]);
  const { defineSpider, run } = await import(`${build}/dist/src/index.js`);
  const { jsonl } = await import(`${build}/dist/pipelines/index.js`);
  const spider = defineSpider({
    startUrls: Array.from({ length: hosts ?? 1 }, (_, host) => start.replace('HOST', `h${host}.localhost`)),
    rules: [{ callback: 'parse', follow: true }],
    parse: (page) => ({ url: page.url, title: page.text('title') }),
  });
  const { pages, queued } = await run(spider, { ...settings, allowPrivate: true, sinks: [jsonl(output)] });
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  return { pages, queued, cpuUs: userCPUTime + systemCPUTime, peakBytes: 1024 * maxRSS, ms: performance.now() };
}

async function measure(store, site, settings, nodeFlags = []) {
  const server = http.createServer(({ url }, response) => {
    const [, name, number] = url.split('/');
    response.writeHead(name in SITES ? 200 : 404, { 'content-type': 'text/html; charset=utf-8' });
    response.end(`<title>${number}</title>${SITES[name]?.(Number(number)).join('') ?? ''}`);
  });
  let connections = 0;
  server.on('connection', () => connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const dir = mkdtempSync(join(tmpdir(), 'crawlpipe-bench-'));
  const job = { disk: join(dir, 'job'), redis: `${flags.redis}/bench-${randomUUID()}` }[store];
  const start = `http://HOST:${server.address().port}/${site}/0`;
  const input = JSON.stringify({ start, job, output: join(dir, 'out.jsonl'), ...settings });
  try {
    const args = [...nodeFlags, import.meta.filename, '--build', build, '--crawl', input];
    return { ...JSON.parse((await promisify(execFile)(process.execPath, args)).stdout), connections };
  } finally {
    server.close().closeAllConnections();
    rmSync(dir, { recursive: true });
  }
}

const STORES = ['memory', 'disk', ...(flags.redis ? ['redis'] : [])];
const REPORTS = {
  async cpu() {
    for (const store of STORES) {
      const { pages, cpuUs, ms } = await measure(store, 'tree', { concurrency: 32, perHost: 32 });
      console.log(
        `${store}: ${Math.round(cpuUs / pages)} µs of CPU a page, ${Math.round((1000 * pages) / ms)} pages/s`,
      );
    }
  },
  async connections() {
    for (const store of STORES) {
      const { pages, connections } = await measure(store, 'three', { hosts: HOSTS });
      console.log(`${store}: ${connections} connections for ${pages} pages on ${HOSTS} hosts`);
    }
  },
  async memory() {
    const heap = ['--max-old-space-size=256'];
    const few = await measure('disk', 'wide', { maxPages: 100 }, heap);
    const many = await measure('disk', 'wide', { maxPages: flags.quick ? 400 : 1000 }, heap);
    for (const { queued, peakBytes } of [few, many]) console.log(`${queued} queued: ${Math.round(peakBytes / 1e6)} MB`);
    console.log(`${Math.round((many.peakBytes - few.peakBytes) / (many.queued - few.queued))} bytes more for each URL`);
  },
};

if (flags.crawl) console.log(JSON.stringify(await crawl(JSON.parse(flags.crawl))));
else for (const name of positionals.length > 0 ? positionals : Object.keys(REPORTS)) await REPORTS[name]();
