// The CPU that undici spends on a request over HTTP/1.1 and over HTTP/2, both with TLS, against nginx on loopback.
// Usage: node bench/http2.mjs [--quick]
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'undici';

const REQUESTS = process.argv.includes('--quick') ? 2000 : 30_000;
const AT_ONCE = 8;
const home = mkdtempSync(join(tmpdir(), 'crawlpipe-http2-'));
const socketPath = join(home, 'nginx.sock');

const making = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem';
execFileSync('openssl', making.split(' '), { cwd: home, stdio: 'pipe' });
for (const kilobytes of [4, 32]) writeFileSync(join(home, String(kilobytes)), randomBytes(kilobytes * 1024));
writeFileSync(
  join(home, 'nginx.conf'),
  `${process.getuid() === 0 ? 'user root;' : ''} daemon off; pid nginx.pid; error_log stderr emerg; events {}
  http {
    ${['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((kind) => `${kind}_temp_path temp;`).join(' ')}
    access_log off; keepalive_requests 1000000; ssl_certificate cert.pem; ssl_certificate_key key.pem;
    server { listen unix:${socketPath} ssl http2; root .; }
  }`,
);
const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
const nginx = spawn('nginx', ['-p', home, '-c', 'nginx.conf'], { env, stdio: 'inherit' });
process.on('exit', () => {
  nginx.kill();
  rmSync(home, { recursive: true, force: true });
});
await once(nginx, 'spawn');
nginx.unref();
await sleep(1000);

const get = (client, path) =>
  new Promise((onComplete, onError) => {
    client.dispatch({ path, method: 'GET' }, { onConnect() {}, onHeaders() {}, onData() {}, onComplete, onError });
  });

async function microsecondsPerRequest(allowH2, path) {
  const connect = { rejectUnauthorized: false };
  const open = () =>
    new Client('https://localhost', { socketPath, connect, allowH2, pipelining: allowH2 ? AT_ONCE : 1 });
  const shared = allowH2 ? open() : undefined;
  const clients = Array.from({ length: AT_ONCE }, () => shared ?? open());
  const began = process.cpuUsage();
  await Promise.all(
    clients.map(async (client) => {
      for (let done = 0; done < REQUESTS / AT_ONCE; done++) await get(client, path);
    }),
  );
  const { user, system } = process.cpuUsage(began);
  await Promise.all(clients.map((client) => client.destroy()));
  return Math.round((user + system) / REQUESTS);
}

console.log('| Body | HTTP/1.1, µs of CPU a request | HTTP/2 |\n|---|---|---|');
for (const kilobytes of [4, 32]) {
  const best = [Infinity, Infinity];
  for (const turn of [0, 1, 0, 1])
    best[turn] = Math.min(best[turn], await microsecondsPerRequest(turn === 1, `/${kilobytes}`));
  console.log(`| ${kilobytes} KB | ${best.join(' | ')} |`);
}
