import { createSocket } from 'node:dgram';
import dns from 'node:dns';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { NameServers, parseHosts } from '#src/http/client/name-servers';
import { CLI, startNode } from '../support/command.js';
import { numbers } from '../support/crawling.js';
import { scratch } from '../support/scratch.js';
import { after, redirect, send, serve } from '../support/site.js';
import { deadOrigin, hangUp, listen, open } from './support.js';

const loopback = (...last: number[]) => last.map((byte) => ({ address: `127.0.0.${byte}`, family: 4 }));

/** Stands in for the system's resolver, which like the real one does two names at a time. `undefined` never answers. */
function systemResolver(addressesOf: (name: string) => unknown) {
  let stuck = 0;
  const spy = vi.spyOn(dns, 'lookup').mockImplementation(((name, _options, done) => {
    const addresses = addressesOf(name);
    if (addresses === undefined) stuck++;
    else if (stuck < 2) done(null, addresses);
  }) as never);
  onTestFinished(() => spy.mockRestore());
}

/** A name server that gives `good…` the address 127.0.0.1, ignores `silent…`, and knows no other name. */
async function nameServer() {
  const server = createSocket('udp4').on('message', (query, from) => {
    const name = query.toString('latin1', 13).toLowerCase();
    if (name.startsWith('silent')) return;
    const end = query.indexOf(0, 12) + 5;
    const hasAddress = name.startsWith('good') && query[end - 3] === 1;
    const head = Buffer.from([query[0], query[1], 0x81, name.startsWith('good') ? 0x80 : 0x83, 0, 1, 0, +hasAddress]);
    const record = Buffer.from(hasAddress ? 'c00c000100010000003c00047f000001' : '', 'hex');
    server.send([head, Buffer.alloc(4), query.subarray(12, end), record], from.port, from.address);
  });
  await once(server.bind(0, '127.0.0.1'), 'listening');
  const before = dns.getServers();
  dns.setServers([`127.0.0.1:${server.address().port}`]);
  onTestFinished(() => void (dns.setServers(before), server.close()));
}

describe('names', () => {
  test('those that get no answer hold up no other, and what only the system knows is still found', async () => {
    const site = await serve({ '/': 'here' });
    await nameServer();
    systemResolver((name) => (name.startsWith('silent') ? undefined : loopback(1)));
    const at = (name: string) => site.url().replace('127.0.0.1', name);
    const web = open(site.origin, { allowPrivate: true, obeyRobots: false });
    const silent = numbers(10).map((number) => web.failure(at(`silent${number}.test`)));
    const names = [...numbers(50).map((number) => `good${number}.test`), 'in-search-domain.test', 'oneword'];
    expect(await Promise.all(names.map((name) => web.text(at(name))))).toEqual(names.map(() => 'here'));
    await web.downloader.close();
    expect(new Set((await Promise.all(silent)).map(({ code }) => code))).toEqual(new Set(['closed']));
  });

  test('the hosts file comes before the name servers', async () => {
    await nameServer();
    const servers = new NameServers(() => Promise.reject(new Error('the system was asked')));
    expect(await servers.resolve('localhost')).toContainEqual(loopback(1)[0]);
    const hosts = parseHosts('\ufeff127.0.0.2\tA.test b # c\r\n#127.0.0.3 b\r\n\r\n::1 b\r\nbroken line');
    expect([...hosts]).toEqual([
      ['a.test', loopback(2)],
      ['b', [...loopback(2), { address: '::1', family: 6 }]],
    ]);
  });

  test('a slow handshake with the first address outlasts the failure of the next', async () => {
    // With its queue full, a server leaves the handshake to the client's second attempt, a second later.
    const server = startNode([
      '-e',
      `const server = require('http').createServer((_, response) => response.end('far'));
       server.listen({ port: 0, host: '127.0.0.1', backlog: 1 }, () => {
         require('fs').writeSync(1, String(server.address().port));
         Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 700);
       });`,
    ]);
    const port = Number((await once(server.child.stdout, 'data'))[0]);
    const fillers = [1, 2].map(() => net.connect(port, '127.0.0.1').on('error', () => {}));
    await Promise.all(fillers.map((socket) => once(socket, 'connect')));
    systemResolver(() => loopback(1, 2));
    expect(await open(`http://far.test:${port}`, { obeyRobots: false }).text()).toBe('far');
  });
});

test('a failure says whether the request was sent', async () => {
  const dead = await deadOrigin();
  const site = await serve({ '/dropped': hangUp, '/moved': redirect(dead) });
  const web = open(site.origin, { obeyRobots: false });
  const errors = [
    await web.failure(dead),
    await web.failure('/', { proxy: dead }),
    await web.failure('/dropped'),
    await web.failure('/moved', { method: 'POST' }),
  ];
  expect(errors.map(({ code, unsent }) => [code, unsent])).toEqual([
    ['connection-refused', true],
    ['proxy', true],
    ['connection-reset', false],
    ['connection-refused', false],
  ]);
});

test('connections that their servers closed do not push live ones out of the pool', async () => {
  let connections = 0;
  const kept = http.createServer((_request, response) => response.end()).on('connection', () => connections++);
  const closing = await serve({ '*': (_request, response) => void response.setHeader('connection', 'close').end() });
  const port = await listen(kept);
  systemResolver(() => loopback(1));
  const web = open(`http://127.0.0.1:${port}`, { concurrency: 1, allowPrivate: true, obeyRobots: false });
  await web.fetch();
  for (const number of numbers(80)) await web.fetch(closing.url().replace('127.0.0.1', `h${number}.test`));
  await web.fetch();
  expect(connections).toBe(1);
});

describe.runIf(process.platform === 'linux')('with few descriptors', () => {
  const limited = (limit: number, ...args: string[]) =>
    promisify(execFile)('sh', ['-c', `ulimit -n ${limit}; exec "$@"`, 'sh', process.execPath, ...args]);

  test('every host of a broad crawl is fetched', async () => {
    const sites = await Promise.all(numbers(150).map(() => serve({ '/': after(30, '<title>up</title>') })));
    const list = scratch()('urls.txt');
    writeFileSync(list, sites.map((site) => site.url()).join('\n'));
    const { stdout, stderr } = await limited(80, CLI, 'crawl', '-i', list, '--retries', '0');
    expect(stdout.match(/"up"/g)).toHaveLength(150);
    expect(stderr).not.toContain('open files');
  });

  test('a download waits while other code holds them all', async () => {
    const site = await serve({ '*': send(200, { connection: 'close' }, 'up') });
    const script = `
      import { closeSync, openSync } from 'node:fs';
      import { openSession } from 'crawlpipe';
      const session = openSession({ retries: 0 });
      await session.fetch('${site.url()}');
      await new Promise((resolve) => setTimeout(resolve, 50));
      const files = [];
      try { for (;;) files.push(openSync('/dev/null')); } catch {}
      setTimeout(() => files.forEach((file) => closeSync(file)), 300);
      console.log((await session.fetch('${site.url('/later')}')).html);
      await session.close();`;
    const { stdout, stderr } = await limited(100, '--input-type=module', '-e', script);
    expect([stdout, stderr]).toEqual(['up\n', expect.stringContaining('ulimit -n')]);
  });
});
