// How a crawl grows with its workers, and what a page and a URL cost Redis. It needs redis-server on PATH.
// Usage: node bench/redis.mjs [--quick]
import { spawn } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import http from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Redis } from 'ioredis';
import { openStore } from '../dist/src/stores/open.js';
import { stderrLogger } from '../dist/src/model/logger.js';
import { Request } from '../dist/src/model/request.js';
import { fingerprint } from '../dist/src/url/fingerprint.js';

const CLI = fileURLToPath(new URL('../dist/src/cli/main.js', import.meta.url));
const HOSTS = 32;
const CONCURRENCY = 32;
const FAN_OUT = 10;
const quick = process.argv.includes('--quick');
const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
const heading = (...cells) => [cells, cells.map(() => '---')].forEach((line) => row(...line));

async function listen(handler) {
  const server = http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(server, { port: server.address().port });
}

async function startRedis() {
  const spare = await listen();
  await once(spare.close(), 'close');
  const dir = mkdtempSync(join(tmpdir(), 'crawlpipe-bench-'));
  const settings = {
    bind: '127.0.0.1',
    port: spare.port,
    dir,
    save: '',
    appendonly: 'yes',
    'auto-aof-rewrite-percentage': 0,
  };
  const flags = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
  const server = spawn('redis-server', flags, { stdio: 'ignore' });
  process.once('exit', () => {
    server.kill('SIGKILL');
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  });
  const client = new Redis({ host: '127.0.0.1', port: spare.port }).on('error', () => {});
  let jobs = 0;
  return {
    newJob: () => `redis://127.0.0.1:${spare.port}/job${jobs++}`,
    /** How much each figure of INFO grows during `work`. */
    async meter(work) {
      const read = async () => (await client.info('all')).replace('cmdstat_evalsha:calls=', 'calls:');
      const figure = (info, name) => Number(new RegExp(`^${name}:([\\d.]+)`, 'm').exec(info)?.[1] ?? 0);
      const before = await read();
      await work();
      const after = await read();
      return (...names) => names.reduce((sum, name) => sum + figure(after, name) - figure(before, name), 0);
    },
  };
}

/** Each host has a tree of pages with URLs of 70 characters. A page links to its children, its parent and the root. */
async function serveTrees(hosts, pages, delayMs) {
  const size = pages / hosts;
  const pathOf = (number) => `/${String(number).padStart(47, '0')}`;
  const times = [];
  function answer({ url }, response) {
    if (url === '/robots.txt') return response.writeHead(404).end();
    const number = Number(url.slice(1));
    const children = Array.from({ length: FAN_OUT }, (_, index) => number * FAN_OUT + index + 1);
    const links = [0, Math.floor(Math.max(0, number - 1) / FAN_OUT), ...children.filter((child) => child < size)];
    const body = `<title>${number}</title>${links.map((link) => `<a href="${pathOf(link)}">link</a>`).join('')}`;
    const end = () => response.writeHead(200, { 'content-type': 'text/html' }).end(body);
    times.push(performance.now());
    return delayMs > 0 ? setTimeout(end, delayMs) : end();
  }
  const servers = await Promise.all(Array.from({ length: hosts }, () => listen(answer)));
  const close = () => servers.forEach((server) => server.close().closeAllConnections());
  return { urls: servers.map(({ port }) => `http://127.0.0.1:${port}${pathOf(0)}`), times, close };
}

async function runWorker(args) {
  const worker = spawn(process.execPath, [CLI, 'crawl', ...args, '--quiet'], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  const [code] = await once(worker, 'close');
  if (code !== 0) throw new Error(`A worker ended with ${code}.`);
}

async function measureCrawl(redis, { workers, hosts, pages, delayMs }) {
  const site = await serveTrees(hosts, pages, delayMs);
  const limits = ['--concurrency', CONCURRENCY, '--per-host', CONCURRENCY, '--threads', 0].map(String);
  const args = [...site.urls, '--job', redis.newJob(), ...limits];
  const start = performance.now();
  const grown = await redis.meter(() => Promise.all(Array.from({ length: workers }, () => runWorker(args))));
  const whole = (1000 * pages) / (performance.now() - start);
  site.close();
  if (site.times.length !== pages) throw new Error(`${site.times.length} requests were made for ${pages} pages.`);

  const steady = (1000 * 0.8 * pages) / (site.times[Math.floor(0.9 * pages)] - site.times[Math.floor(0.1 * pages)]);
  const perPage = [
    1e6 * grown('used_cpu_sys', 'used_cpu_user'),
    grown('total_net_input_bytes', 'total_net_output_bytes'),
    grown('aof_current_size'),
  ].map((total) => Math.round(total / pages));
  row(
    workers,
    hosts,
    `${delayMs} ms`,
    Math.round(whole),
    Math.round(steady),
    (pages / grown('calls')).toFixed(1),
    ...perPage,
  );
  return { whole, steady };
}

async function measureMemory(redis, count, seen) {
  const limits = { maxPages: Infinity, maxItems: Infinity, signal: new AbortController().signal };
  const store = await openStore(redis.newJob(), { order: 'bfs', seen, log: stderrLogger, ...limits });
  await store.open();
  const urlOf = (number) => `https://site${number % 100}.example/${hash('sha512', String(number), 'hex')}`.slice(0, 70);
  const done = { outcome: { kind: 'done' }, entries: [], counts: {} };
  const commit = (settlements) => store.commit({ settlements, metadata: new Map() });

  const filling = await redis.meter(async () => {
    for (let first = 0; first < count; first += 1000) {
      const link = (number) => new Request({ url: urlOf(number), referrer: urlOf(number + 1), source: 'rule' });
      const requests = Array.from({ length: 1000 }, (_, index) => link(first + index));
      await commit([{ ...done, entries: requests.map((request) => ({ ...fingerprint(request), request })) }]);
    }
  });
  const draining = await redis.meter(async () => {
    for (let leased = await store.lease(1000); leased.end === undefined; leased = await store.lease(1000)) {
      for (const lease of leased.leases) store.release(lease, { limit: 1000, delayMs: 0, pauseMs: 0 });
      await commit(leased.leases.map((lease) => ({ ...done, lease })));
    }
  });
  await store.close();
  const queued = filling('used_memory');
  row(seen.kind, Math.round(queued / count), ((queued + draining('used_memory')) / count).toFixed(1));
}

const redis = await startRedis();
const pages = quick ? 1280 : 16_000;
console.log(`Workers of concurrency ${CONCURRENCY}. "Steady" leaves out the first and the last tenth of the pages.\n`);
heading(
  'Workers',
  'Hosts',
  'Answer after',
  'Pages/s',
  'Steady',
  'Pages a call',
  'Redis µs a page',
  'Network bytes',
  'AOF bytes',
);
const one = await measureCrawl(redis, { workers: 1, hosts: HOSTS, pages, delayMs: 100 });
const four = await measureCrawl(redis, { workers: 4, hosts: HOSTS, pages, delayMs: 100 });
for (const hosts of [1, HOSTS]) await measureCrawl(redis, { workers: 1, hosts, pages: 2 * pages, delayMs: 0 });
const times = (figure) => (four[figure] / one[figure]).toFixed(2);
console.log(`\nFour workers against one: ${times('whole')} times, and ${times('steady')} times when steady.\n`);

const count = quick ? 20_000 : 500_000;
console.log(`Bytes of Redis memory for a link of 70 characters, at ${count.toLocaleString('en')}:\n`);
heading('Seen set', 'Queued', 'Done');
for (const seen of [{ kind: 'exact' }, { kind: 'urls' }, { kind: 'bloom', capacity: count }])
  await measureMemory(redis, count, seen);
process.exit();
