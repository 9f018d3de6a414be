// CPU a page for a download and for a revalidation (304), with the server in another process.
// Usage: node bench/cache.mjs [path of another build's dist/src/index.js]
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import http from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

const PAGES = 4000;
const ROUNDS = 5;

function serve() {
  const words = Array.from({ length: 1600 }, (_, index) => ((index * 2_654_435_761) % 1e9).toString(36));
  const plain = Buffer.from(`<p>${words.join(' ')}`).subarray(0, 11_000);
  const packed = gzipSync(plain);
  const server = http.createServer(({ url, headers }, response) => {
    const head = { etag: '"1"', 'content-type': 'text/html; charset=utf-8' };
    if (headers['if-none-match']) response.writeHead(304, head).end();
    else if (url.startsWith('/gzip')) response.writeHead(200, { ...head, 'content-encoding': 'gzip' }).end(packed);
    else response.writeHead(200, head).end(plain);
  });
  server.listen(0, '127.0.0.1', () => process.send(server.address().port));
}

async function measure() {
  const { openSession } = await import(process.argv[2] ?? '../dist/src/index.js');
  const server = fork(import.meta.filename, ['serve']);
  const [port] = await once(server, 'message');
  const dir = mkdtempSync(join(tmpdir(), 'crawlpipe-bench-'));

  async function cpuOf(folder, cacheName) {
    const cache = cacheName && { dir: join(dir, cacheName), policy: 'revalidate' };
    const session = openSession({ cache, obeyRobots: false, proxy: false });
    const before = process.cpuUsage();
    let next = 0;
    const work = async () => {
      while (next < PAGES) await session.fetch(`http://127.0.0.1:${port}/${folder}/${next++}`);
    };
    await Promise.all(Array.from({ length: 8 }, work));
    const { user, system } = process.cpuUsage(before);
    await session.close();
    return (user + system) / PAGES;
  }

  const cases = {
    'Download, no cache': () => cpuOf('plain'),
    'Download gzipped, no cache': () => cpuOf('gzip'),
    'Download into the cache': (round) => cpuOf('plain', `cache-${round}`),
    Revalidated: (round) => cpuOf('plain', `cache-${round}`),
  };
  const least = {};
  for (let round = 0; round < ROUNDS; round++)
    for (const [name, run] of Object.entries(cases)) least[name] = Math.min(least[name] ?? Infinity, await run(round));
  console.log('| An 11 kB page | CPU µs |\n|---|---|');
  for (const [name, cpu] of Object.entries(least)) console.log(`| ${name} | ${Math.round(cpu)} |`);
  server.kill();
  rmSync(dir, { recursive: true });
}

await (process.argv[2] === 'serve' ? serve() : measure());
