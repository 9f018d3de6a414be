import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { inspect } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { environmentProxy } from '#src/http/proxies/urls';
import { crawled, numbers, titles } from '../support/crawling.js';
import { inTurn, send, serve, tree } from '../support/site.js';
import { certificate, deadOrigin, listen, open } from './support.js';

const LOGIN = `Basic ${btoa('ann:s3cr@t')}`;
const withLogin = (url: string, password = 's3cr%40t') => url.replace('//', `//ann:${password}@`);

function join(
  socket: net.Socket,
  host: string,
  port: number,
  greeting: string | Uint8Array,
  refusal: string | Uint8Array,
) {
  const onward = net.connect(port, host, () => {
    socket.write(greeting);
    socket.pipe(onward).pipe(socket);
  });
  onward.on('error', () => socket.end(refusal));
  socket.on('close', () => onward.destroy());
}

async function httpProxy(login?: string, tls?: https.ServerOptions) {
  const asked: string[] = [];
  const server = (tls ? https.createServer(tls) : http.createServer()).on('request', (request, response) => {
    const { 'proxy-authorization': given, ...headers } = request.headers;
    if (given !== login) return void response.writeHead(407).end();
    asked.push(request.url!);
    http.get(request.url!, { headers, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
  });
  server.on('connect', ({ url, headers }, socket: net.Socket) => {
    if (headers['proxy-authorization'] !== login) return void socket.end('HTTP/1.1 407 No\r\n\r\n');
    asked.push(url!);
    const [host, port] = url!.split(':');
    join(socket, host, Number(port), 'HTTP/1.1 200 OK\r\n\r\n', 'HTTP/1.1 502 No\r\n\r\n');
  });
  if (tls) return { asked, url: `https://127.0.0.1:${await listen(server)}` };
  return { asked, url: `http://127.0.0.3:${await listen(server, '127.0.0.3')}` };
}

/** Wants the password, and takes every target to be on 127.0.0.1. */
async function socksProxy() {
  const asked: string[] = [];
  const server = net.createServer(async (socket) => {
    const exchange = async (...bytes: number[]): Promise<Buffer> => {
      socket.write(Buffer.from(bytes));
      return (await once(socket, 'data').catch(() => [Buffer.alloc(9)]))[0];
    };
    await exchange();
    if (!(await exchange(5, 2)).includes('s3cr@t')) return void socket.end(Buffer.from([1, 1]));
    const wish = await exchange(1, 0);
    asked.push(wish[3] === 3 ? wish.toString('latin1', 5, wish.length - 2) : wish.subarray(4, 8).join('.'));
    const reply = (code: number) => Buffer.from([5, code, 0, 1, 0, 0, 0, 0, 0, 0]);
    join(socket, '127.0.0.1', wish.readUInt16BE(wish.length - 2), reply(0), reply(5));
  });
  return { asked, url: `socks5://127.0.0.3:${await listen(server, '127.0.0.3')}` };
}

test('an HTTP proxy is sent whole URLs, and tunnels HTTPS without passing its password on', async () => {
  const proxy = await httpProxy(LOGIN);
  const site = await serve({ '/': 'plain' });
  const { key, cert } = certificate();
  const port = await listen(
    https.createServer({ key, cert }, ({ headers }, response) => response.end(Object.keys(headers).join())),
  );
  const web = open(site.origin, { proxy: withLogin(proxy.url), ca: cert });
  expect(await web.text()).toBe('plain');
  expect(await web.text(`https://127.0.0.1:${port}/`)).toBe('host,connection,accept,accept-encoding,user-agent');
  expect(proxy.asked).toEqual([site.url('/robots.txt'), site.url(), `127.0.0.1:${port}`]);
  expect(site.hits('/')[0].headers.host).toBe(new URL(site.origin).host);
  expect(await open(site.origin, { proxy: withLogin(proxy.url) }).failure(`https://127.0.0.1:${port}/`)).toMatchObject({
    code: 'tls',
  });
});

test('a SOCKS5 proxy resolves names, and carries HTTPS', async () => {
  const proxy = await socksProxy();
  const site = await serve({ '/': 'plain' });
  const { key, cert } = certificate();
  const port = await listen(https.createServer({ key, cert }, (_request, response) => response.end('secure')));
  const web = open(site.origin, { proxy: withLogin(proxy.url).replace('socks5', 'socks5h'), ca: cert });
  expect(await web.text(site.url().replace('127.0.0.1', 'far.test'))).toBe('plain');
  expect(await web.text('/', { method: 'POST' })).toBe('plain');
  expect(await web.text(`https://127.0.0.1:${port}/`)).toBe('secure');
  expect(new Set(proxy.asked)).toEqual(new Set(['far.test', '127.0.0.1']));
});

test("a proxy's failure is told from its target's, and never shows the password", async () => {
  const dead = (await deadOrigin()).replace('http', 'https');
  const mute = `http://127.0.0.1:${await listen(net.createServer())}`;
  const [viaHttp, viaSocks] = [(await httpProxy(LOGIN)).url, (await socksProxy()).url];
  for (const [proxy, url, code] of [
    [withLogin(await deadOrigin()), dead, 'proxy'],
    [withLogin(viaHttp, 's3cr-wrong'), dead, 'proxy'],
    [withLogin(viaHttp, 's3cr-wrong'), dead.replace('https', 'http'), 'proxy'],
    [withLogin(viaSocks, 's3cr-wrong'), dead, 'proxy'],
    [withLogin(viaHttp), dead, 'proxy-tunnel'],
    [withLogin(viaSocks), dead, 'proxy-tunnel'],
    [mute, dead, 'proxy-tunnel'],
  ]) {
    const web = open(url, { proxy, timeoutMs: proxy.endsWith(mute.slice(4)) ? 400 : 30_000 });
    const error = await web.failure();
    expect([proxy, error.code, error.retryInMs > 0]).toEqual([proxy, code, true]);
    expect(inspect(error, { depth: 9 })).not.toContain('s3cr');
  }
});

test('a list is taken in turn, a retry changes proxy, and a dead one costs no try', async () => {
  const [a, b] = [await httpProxy(), await httpProxy()];
  const site = await serve({ '/busy': inTurn(send(408), 'now'), '*': 'page' });
  const web = open(site.origin, { proxy: [await deadOrigin(), a.url, b.url], obeyRobots: false });
  for (const url of ['/1', '/2', '/3', '/4']) expect(await web.text(url, { retries: 0 })).toBe('page');
  expect([a.asked.length, b.asked.length, web.warnings.length, web.pace().limit]).toEqual([2, 2, 1, 8]);
  await web.failure('/busy');
  await web.fetch('/5');
  expect(await web.text('/busy', { attempt: 1 })).toBe('now');
  expect([a, b].map(({ asked }) => asked.filter((url) => url.endsWith('/busy')).length)).toEqual([1, 1]);
});

test("a request's proxy wins over the function's, and that over the environment's", async () => {
  const [own, chosen, ambient] = [await httpProxy(), await httpProxy(), await httpProxy()];
  const site = await serve({ '*': 'page' });
  vi.stubEnv('http_proxy', ambient.url).stubEnv('no_proxy', 'example.com');
  onTestFinished(() => void vi.unstubAllEnvs());
  const web = open(site.origin, {
    obeyRobots: false,
    proxy: async ({ url }) => (url.endsWith('/b') ? chosen.url : undefined),
  });
  await Promise.all([
    web.fetch('/a', { proxy: own.url }),
    web.fetch('/b'),
    web.fetch('/b', { proxy: false }),
    web.fetch('/c'),
  ]);
  await open(site.origin, { obeyRobots: false, proxy: undefined }).fetch('/d');
  await open(site.origin, { obeyRobots: false, proxy: false }).fetch('/e');
  expect([own.asked, chosen.asked, ambient.asked]).toEqual([[site.url('/a')], [site.url('/b')], [site.url('/d')]]);
});

test('a private target is refused through a proxy too', async () => {
  const proxy = await httpProxy();
  const web = open('http://127.0.0.1/', { proxy: proxy.url });
  for (const url of ['http://127.0.0.2:9/', 'https://localhost:9/'])
    expect(await web.failure(url)).toMatchObject({ code: 'private-address' });
  expect(proxy.asked).toEqual([]);
});

test('no_proxy takes domains, ports, addresses and ranges', () => {
  const choose = environmentProxy({
    HTTPS_PROXY: 'a:1',
    all_proxy: 'socks5://b:2',
    NO_PROXY: '.x.test, y.test:443,10.0.0.0/8 ::1',
  })!;
  const direct = ['http://x.test/', 'http://a.x.test:1/', 'https://y.test/', 'http://10.1.1.1/', 'http://[::1]:1/'];
  expect(direct.filter(choose)).toEqual([]);
  expect(['https://ax.test/', 'http://y.test/'].map(choose)).toEqual(['http://a:1/', 'socks5://b:2']);
  expect(environmentProxy({})).toBeUndefined();
});

test('an HTTPS proxy carries both schemes, and its own certificate is verified', async () => {
  const tls = certificate();
  const proxy = await httpProxy(LOGIN, tls);
  const site = await serve({ '/': 'plain' });
  const port = await listen(https.createServer(tls, (_request, response) => response.end('secret')));
  const web = open(site.origin, { proxy: withLogin(proxy.url), ca: tls.cert, obeyRobots: false });
  expect([await web.text(), await web.text(`https://127.0.0.1:${port}/`)]).toEqual(['plain', 'secret']);
  expect(proxy.asked).toEqual([`${site.origin}/`, `127.0.0.1:${port}`]);
  const wary = open(site.origin, { proxy: withLogin(proxy.url), obeyRobots: false });
  expect(await wary.failure()).toMatchObject({ code: 'proxy', message: expect.stringContaining('certificate') });
});

describe('bad proxies in a list', () => {
  async function badProxy(status?: number) {
    const asked: string[] = [];
    const server = http.createServer((request, response) => {
      asked.push(request.url!);
      if (status) response.writeHead(status).end();
    });
    return { asked, url: `http://127.0.0.1:${await listen(server)}` };
  }

  test('cost no page and no try, and get few requests', async () => {
    const bad = [await badProxy(), await badProxy(502), await badProxy(403), await badProxy(500)];
    const good = [await httpProxy(), await httpProxy()];
    const site = await serve({ ...tree(200), '/robots.txt': 'User-agent: *\nDisallow: /199' });
    const proxy = [...bad, ...good].map(({ url }) => url);
    const { stats, warnings } = await crawled(titles(site.url('/0')), { proxy, retries: 0, timeoutMs: 4000 });
    expect([stats.pages, stats.failed, site.hits('/199')]).toEqual([199, 0, []]);
    expect(Math.max(...bad.map(({ asked }) => asked.length))).toBeLessThanOrEqual(25);
    expect(warnings).toHaveLength(4);
    const counted = ({ url }, result: string) => stats.counts[`proxy/${new URL(url).host}/${result}`];
    expect(good.map((one) => counted(one, 'ok'))).toEqual(good.map(({ asked }) => asked.length));
    expect(counted(bad[1], 'failed')).toBe(bad[1].asked.length);
  });

  test('one that alone keeps answering 429 is left out', async () => {
    const [bad, good] = [await badProxy(429), await httpProxy()];
    const site = await serve({ '*': 'page' });
    const web = open(site.origin, { proxy: [bad.url, good.url], obeyRobots: false, retries: 0, throttle: false });
    for (const name of numbers(12)) await web.fetch(`/${name}`);
    expect([bad.asked.length, web.warnings]).toEqual([3, [expect.stringContaining('429')]]);
  });

  test("a host's own refusals rest no proxy, and are not sent through all of them", async () => {
    const proxies = await Promise.all(numbers(6).map(() => httpProxy()));
    const site = await serve({ '/': 'page', '/slow-down': send(429), '*': send(403) });
    const web = open(site.origin, { proxy: proxies.map(({ url }) => url), obeyRobots: false, retries: 0 });
    for (const _ of proxies) await web.fetch();
    expect((await web.fetch('/form', { method: 'POST' })).status).toBe(403);
    for (const url of ['/1', '/2', '/3']) expect((await web.fetch(url)).status).toBe(403);
    await web.fetch('/slow-down');
    const hits = ['/form', '/1', '/2', '/3', '/slow-down'].map((url) => site.hits(url).length);
    expect([hits, web.warnings]).toEqual([[1, 3, 1, 1, 1], []]);
  });
});
