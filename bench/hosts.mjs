// Sockets and memory of one downloader over many hosts, each with a robots.txt. All names resolve to one loopback server.
// Usage: node --expose-gc bench/hosts.mjs [--quick]
import dns from 'node:dns';
import { once } from 'node:events';
import http from 'node:http';
import { Downloader } from '../dist/src/http/downloader.js';
import { HostTable } from '../dist/src/http/hosts/host-table.js';
import { FETCH_DEFAULTS } from '../dist/src/model/fetch-options.js';
import { JobMetadata } from '../dist/src/model/job-metadata.js';
import { Request } from '../dist/src/model/request.js';
import { Scope } from '../dist/src/url/scope.js';

const HOSTS = process.argv.includes('--quick') ? 2500 : 50_000;
const ROBOTS = `User-agent: *\n${Array.from({ length: 20 }, (_, index) => `Disallow: /private/${index}\n`).join('')}`;

const server = http.createServer(({ url }, response) =>
  response.end(url === '/robots.txt' ? ROBOTS : '<title>a</title>'),
);
let [sockets, mostSockets] = [0, 0];
server.on('connection', (socket) => {
  mostSockets = Math.max(mostSockets, ++sockets);
  socket.on('close', () => sockets--);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
dns.lookup = (_name, _options, done) => done(null, [{ address: '127.0.0.1', family: 4 }]);

const metadata = new JobMetadata();
const context = { metadata, scope: new Scope(['hosts.localhost'], metadata), log: console, count() {} };
const settings = { ...FETCH_DEFAULTS, proxy: false };
const downloader = new Downloader(settings, { ...context, hosts: new HostTable(settings, context) });
let next = 0;

async function fetchUpTo(end) {
  while (next < end)
    await downloader.download(new Request({ url: `http://h${next++}.hosts.localhost:${server.address().port}/` }));
}

console.log('| Hosts | Most sockets open | Heap, MB |\n|---|---|---|');
for (let end = HOSTS / 5; end <= HOSTS; end += HOSTS / 5) {
  await Promise.all(Array.from({ length: FETCH_DEFAULTS.concurrency }, () => fetchUpTo(end)));
  globalThis.gc?.();
  console.log(`| ${end} | ${mostSockets} | ${Math.round(process.memoryUsage().heapUsed / 1e6)} |`);
}
await downloader.close();
server.close();
