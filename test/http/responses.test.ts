import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import zlib, { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { mendHead } from '#src/http/client/mend-head';
import { HAS_ZSTD, unpack } from '#src/http/unpack';
import { scratch } from '../support/scratch.js';
import { inTurn, redirect, send, serve } from '../support/site.js';
import { hangUp, open, raw, silence } from './support.js';

const TEXT = Array.from({ length: 3000 }, (_, index) => `<p>${index * index}`).join('');
const OK = 'HTTP/1.1 200 OK\r\n';
const half = (bytes: Buffer) => bytes.subarray(0, bytes.length >> 1);
const coded = (coding: string, body: Uint8Array | string) => send(200, { 'content-encoding': coding }, body);

const CODED: [string, string, Buffer][] = [
  ['gzip', 'gzip', gzipSync(TEXT)],
  ['an old name in capitals', 'X-GZIP', gzipSync(TEXT)],
  ['deflate', 'deflate', deflateSync(TEXT)],
  ['deflate with no wrapper', 'deflate', deflateRawSync(TEXT)],
  ['brotli', 'br', brotliCompressSync(TEXT)],
  ['two codings', 'deflate, identity,gzip', gzipSync(deflateSync(TEXT))],
  ['two gzip members', 'gzip', Buffer.concat([gzipSync(TEXT.slice(0, 99)), gzipSync(TEXT.slice(99))])],
  ['junk after gzip', 'gzip', Buffer.concat([gzipSync(TEXT), Buffer.from('\n<!-- 3 ms -->')])],
  ['junk after deflate', 'deflate', Buffer.concat([deflateSync(TEXT), Buffer.from('\n<!-- 3 ms -->')])],
  ['much junk after gzip', 'gzip', Buffer.concat([gzipSync(TEXT), Buffer.alloc(2e6, 'junk')])],
  ['much junk after deflate', 'deflate', Buffer.concat([deflateSync(TEXT), Buffer.alloc(2e6, 'junk')])],
  ['a name that is no coding', 'utf-8', Buffer.from(TEXT)],
];

describe('content codings', () => {
  test.each(CODED)('%s is undone, in memory and on disk', async (_name, coding, body) => {
    const web = open((await serve({ '/': coded(coding, body) })).origin);
    const path = scratch();
    expect(await web.text()).toBe(TEXT);
    expect(await web.text('/', { saveTo: path('body') })).toBe('');
    expect(readFileSync(path('body'), 'utf8')).toBe(TEXT);
    expect(readdirSync(path())).toEqual(['body']);
  });

  test('a transfer coding is undone too', async () => {
    const headers = { 'content-encoding': 'br', 'transfer-encoding': 'gzip, chunked' };
    const reply = (_, response) => void response.writeHead(200, headers).end(gzipSync(brotliCompressSync(TEXT)));
    expect(await open((await serve({ '/': reply })).origin).text()).toBe(TEXT);
  });

  test('a saved .gz file is gzip exactly once, whether its own gzip is called a coding or another is added', async () => {
    const archive = gzipSync(TEXT);
    const web = open(
      (await serve({ '/a.gz': coded('gzip', archive), '/b.tgz': coded('gzip', gzipSync(archive)) })).origin,
    );
    const path = scratch();
    for (const name of ['a.gz', 'b.tgz']) {
      await web.fetch(`/${name}`, { saveTo: path(name) });
      expect(readFileSync(path(name))).toEqual(archive);
    }
  });

  test('zstd is offered only where it can be undone', async () => {
    const site = await serve({ '/': 'home' });
    await open(site.origin, { headers: { 'Accept-Encoding': 'gzip, zstd' } }).fetch();
    expect(site.hits('/')[0].headers['accept-encoding'].includes('zstd')).toBe(HAS_ZSTD);
  });

  test.runIf(HAS_ZSTD)('zstd is undone whole, or fails', async () => {
    const packed = zlib.zstdCompressSync(TEXT);
    const frames = Buffer.concat([zlib.zstdCompressSync(TEXT.slice(0, 99)), zlib.zstdCompressSync(TEXT.slice(99))]);
    const cut = packed.subarray(0, -5);
    const site = await serve({ '/': coded('zstd', packed), '/two': coded('zstd', frames), '/cut': coded('zstd', cut) });
    const web = open(site.origin);
    const path = scratch();
    for (const url of ['/', '/two']) {
      expect(await web.text(url)).toBe(TEXT);
      await web.fetch(url, { saveTo: path('body') });
      expect(readFileSync(path('body'), 'utf8')).toBe(TEXT);
    }
    for (const saveTo of [undefined, path('cut')]) {
      expect(await web.failure('/cut', { saveTo })).toMatchObject({ code: 'cut-body' });
    }
    expect(await web.failure('/', { maxBodyBytes: TEXT.length - 1 })).toMatchObject({ code: 'body-too-large' });
  });

  test('gzip may lack its trailer, but not have a wrong checksum', () => {
    const packed = gzipSync(TEXT);
    expect(unpack(packed.subarray(0, -8), 'gzip', 1e6).toString()).toBe(TEXT);
    packed[packed.length - 8] ^= 1;
    expect(() => unpack(packed, 'gzip', 1e6)).toThrow(expect.objectContaining({ code: 'bad-encoding' }));
  });

  test('a stream that is cut anywhere gives the whole text or an error', () => {
    const streams = CODED.filter(([name]) => /^(gzip|deflate|brotli)/.test(name));
    const property = fc.property(fc.constantFrom(...streams), fc.nat(), ([, coding, body], at) => {
      let text;
      try {
        text = unpack(body.subarray(0, 1 + (at % body.length)), coding, 1e6).toString();
      } catch (error) {
        return error.name === 'PageError';
      }
      return text === TEXT;
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe('sloppy heads', () => {
  test.each([
    ['bare line feeds', 'HTTP/1.1 200 OK\nX-A: 1 2\n\nbody'],
    ['a folded line', `${OK}X-A: 1\r\n\t2\r\n\r\nbody`],
    ['a line with no colon', `${OK}oops\r\nX-A: 1 2\r\n\r\nbody`],
    ['odd names', `${OK}X B: 0\r\n: 0\r\nX-A : 1 2\r\n\r\nbody`],
    ['a control character', `${OK}X-A: 1\x012\r\n\r\nbody`],
    ['equal lengths', `${OK}Content-Length: 4\r\nContent-Length: 4, 4\r\nX-A: 1 2\r\n\r\nbody`],
    ['a length that is no number', `${OK}Content-Length: -1\r\nX-A: 1 2\r\n\r\nbody`],
    [
      'a length and chunks',
      `${OK}Content-Length: 9\r\nTransfer-Encoding: chunked\r\nX-A: 1 2\r\n\r\n4\r\nbody\r\n0\r\n\r\n`,
    ],
    ['padded chunk sizes', `${OK}Transfer-Encoding: chunked\r\nX-A: 1 2\r\n\r\n04  \r\nbody\r\n0 \r\n\r\n`],
    ['chunks with bare line feeds', `${OK}Transfer-Encoding: chunked\r\nX-A: 1 2\r\n\r\n1;a\nb\n3\nody\n0\nX: y\n\n`],
    ['an untidy status line', '\r\n\r\nhttp/1.1  200\r\nX-A: 1 2\r\n\r\nbody'],
    ['interim answers', `HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nX-A: 0\r\n\r\n${OK}X-A: 1 2\r\n\r\nbody`],
    ['a large head', `${OK}X-Pad: ${'a'.repeat(100_000)}\r\nX-A: 1 2\r\n\r\nbody`],
  ])('%s', async (_name, answer) => {
    const site = await serve({ '/': raw(answer) });
    const web = open(site.origin, { retries: 0 });
    for (const method of ['POST', 'GET', 'GET']) {
      const { status, headers, body } = await web.fetch('/', { method });
      expect([status, headers['x-a'].replace(/\s+/, ' '), body.toString()]).toEqual([200, '1 2', 'body']);
    }
    expect(site.hits('/').filter((hit) => hit.method === 'POST')).toHaveLength(1);
  });

  test('a head that arrives byte by byte is mended too', async () => {
    const site = await serve({
      async '/'({ socket }) {
        for (const byte of 'HTTP/1.1 200 OK\nA\nTransfer-Encoding: chunked\n\r\n4 \r\nbody\n0\n\n')
          await sleep(1, socket.write(byte));
        socket.end();
      },
    });
    expect(await open(site.origin).text()).toBe('body');
  });

  test('mended connections are kept, and carry large bodies both ways', async () => {
    const body = randomBytes(1 << 20);
    const ports = new Set();
    const site = await serve({ '/': ({ socket }) => (ports.add(socket.remotePort), send(200, {}, body)) });
    const web = open(site.origin);
    for (const _ of [1, 2, 3]) expect((await web.fetch('/', { method: 'POST', body })).body.equals(body)).toBe(true);
    expect([ports.size, site.hits('/')[2].body.equals(body)]).toEqual([1, true]);
  });

  test.each([
    ['bad-response', 'SSH-2.0-OpenSSH\r\n\r\n'],
    ['bad-response', `${OK}Content-Length: 2\r\nContent-Length: 4\r\n\r\nbody`],
    ['head-too-large', `${OK}X-Pad: ${'a'.repeat(300_000)}\r\n\r\n`],
  ])('what no browser takes is %s', async (code, answer) => {
    expect(await open((await serve({ '/': raw(answer) })).origin).failure()).toMatchObject({ code });
  });

  test('whatever the lines, a mended head is well formed', () => {
    const piece = fc.constantFrom('\n', '\r', ' ', ':', 'a', '\0', '\xff', 'content-length', '7');
    const property = fc.property(fc.string({ unit: piece, maxLength: 30 }), (lines) =>
      /^HTTP\/1\.1 200 \r\n([\w-]+: [^\0-\x1f]*\r\n)*\r\n$/.test(mendHead(`${OK}${lines}\n\n`)),
    );
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test('repeated headers are joined, and odd names are only names', async () => {
    const lines = 'A: 1\r\nA: 2\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\nConstructor: c\r\n__proto__: d\r\n\r\n';
    const { headers } = await open((await serve({ '/': raw(OK, lines) })).origin).fetch();
    expect({ ...headers }).toEqual({ a: '1, 2', 'set-cookie': ['a=1', 'b=2'], constructor: 'c' });
  });
});

test('a redirect is followed although its body never ends', async () => {
  const site = await serve({
    '/': (_request, response) => void response.writeHead(302, { location: '/next' }).write('Moved'),
    '/next': 'there',
  });
  expect(await open(site.origin).text()).toBe('there');
});

test('no answer, however odd, crashes or hangs', async () => {
  const piece = fc.constantFrom(
    OK,
    OK,
    'HTTP/1.0 204\n',
    'HTTP/1.1 100 Go\r\n\r\n',
    'HTTP/1.1 101 Go\r\n',
    'HTTP/1.1 099 Low\r\n',
    'HTTP/1.1 999 Hi\r\n',
    'Content-Length: 2\r\n',
    'Content-Length: 0\r\n',
    'Transfer-Encoding: chunked\r\n',
    'Content-Encoding: gzip\r\n',
    'Connection: close\r\n',
    'Connection: upgrade\r\nUpgrade: x\r\n',
    'Keep-Alive: timeout=0\r\n',
    'Set-Cookie: =\r\n',
    'X:\r\n',
    '\r\n',
    '\r\n',
    '\r\n',
    '\n',
    '2\r\nab\r\n',
    '0\r\n',
    'ab',
    '\0',
    ' ',
  );
  const answers = fc.sample(fc.tuple(fc.constantFrom(OK, ''), fc.string({ unit: piece, maxLength: 8 })), {
    seed: 1,
    numRuns: 300,
  });
  const site = await serve({ '*': ({ url }) => raw(...answers[Number(url!.slice(1))]) });
  const path = scratch();
  const outcomes = new Set();
  for (const index of answers.keys()) {
    const web = open(site.origin, { obeyRobots: false });
    const fields = { saveTo: index % 3 ? undefined : path('body'), method: index % 7 ? 'GET' : 'HEAD' };
    outcomes.add(
      await web.fetch(`/${index}`, fields).then(
        () => 'answer',
        ({ code }) => code,
      ),
    );
  }
  const expected = ['answer', 'bad-response', 'bad-encoding', 'connection-reset', 'cut-body'];
  expect(expected).toEqual(expect.arrayContaining([...outcomes]));
});

describe('cut bodies', () => {
  test.each([
    ['short of its length', raw(OK, 'Content-Length: 99\r\n\r\nhalf')],
    ['short of its length, on a closing connection', raw(OK, 'Connection: close\r\nContent-Length: 99\r\n\r\nhalf')],
    ['with no last chunk', raw(OK, 'Connection: close\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n')],
    [
      'ended by a reset',
      ({ socket }) => void socket.write(`${OK}\r\nhalf`, () => setTimeout(() => socket.resetAndDestroy(), 100)),
    ],
    ['half a gzip stream', coded('gzip', half(gzipSync(TEXT)))],
    ['half a brotli stream', coded('br', half(brotliCompressSync(TEXT)))],
  ])('a body %s is retried, and leaves no file', async (_name, reply) => {
    const web = open((await serve({ '/': reply })).origin);
    const path = scratch();
    expect(await web.failure()).toMatchObject({ code: 'cut-body', retryInMs: expect.any(Number) });
    expect(await web.failure('/', { saveTo: path('body') })).toMatchObject({ code: 'cut-body' });
    expect(readdirSync(path())).toEqual([]);
  });

  test('a part is a cut body, unless it was asked for or is the whole', async () => {
    const part = (range: string) => send(206, { 'content-range': `bytes ${range}` }, 'abc');
    const web = open((await serve({ '/start': part('0-2/9'), '/end': part('6-8/9'), '/all': part('0-2/3') })).origin);
    for (const path of ['/start', '/end']) expect((await web.failure(path)).code).toBe('cut-body');
    expect([await web.text('/all'), await web.text('/end', { headers: { range: 'bytes=6-' } })]).toEqual([
      'abc',
      'abc',
    ]);
  });

  test('a broken body does not hide a redirect, an error status or a 304', async () => {
    const site = await serve({
      '/': raw('HTTP/1.1 302 Found\r\nLocation: /gone\r\nContent-Length: 99\r\n\r\n'),
      '/gone': send(410, { 'content-encoding': 'gzip' }, 'plain'),
      '/same': raw('HTTP/1.1 304 Not Modified\r\nContent-Length: 99\r\n\r\n'),
    });
    const web = open(site.origin);
    expect([(await web.fetch()).status, (await web.fetch('/same')).status]).toEqual([410, 304]);
  });

  test('a kept connection that the server has dropped costs no try', async () => {
    const site = await serve({ '/': inTurn('first', hangUp, 'second') });
    const web = open(site.origin, { retries: 0 });
    expect([await web.text(), await web.text()]).toEqual(['first', 'second']);
  });
});

const drip = (pieces: number) => async (_request, response) => {
  for (let piece = 0; piece < pieces && !response.destroyed; piece++) await sleep(40, response.write('.'));
  response.end();
};

describe('limits', () => {
  test('the size limit holds for stated, endless and packed bodies, to the byte', async () => {
    const site = await serve({
      '/stated': raw(OK, 'Content-Length: 99999999999\r\n\r\n'),
      '/endless': (_request, response) => void response.on('drain', () => response.write(TEXT)).write(TEXT.repeat(9)),
      '/packed': coded('gzip', gzipSync(Buffer.alloc(50_001))),
      '/twice': coded('gzip, br', brotliCompressSync(gzipSync(Buffer.alloc(5e6)))),
      '/fits': coded('gzip', gzipSync(Buffer.alloc(50_000))),
    });
    const web = open(site.origin, { maxBodyBytes: 50_000 });
    const path = scratch();
    for (const saveTo of [undefined, path('body')]) {
      for (const url of ['/stated', '/endless', '/packed', '/twice']) {
        const error = await web.failure(url, { saveTo });
        expect([error.code, error.retryInMs]).toEqual(['body-too-large', undefined]);
        expect(error.message).toMatch(/50000 bytes \(maxBodyBytes\)/);
      }
    }
    expect(readdirSync(path())).toEqual([]);
    expect((await web.fetch('/fits')).body).toHaveLength(50_000);
    expect((await web.fetch('/packed', { maxBodyBytes: 60_000 })).body).toHaveLength(50_001);
    expect((await web.fetch('/stated', { method: 'HEAD' })).status).toBe(200);
  });

  test('the deadline is for the whole download, but for gaps when saving', async () => {
    const site = await serve({
      '/drip': drip(25),
      '/silent': silence,
      '/stalls': (_request, response) => void response.write('.'),
    });
    const web = open(site.origin, { timeoutMs: 600 });
    const path = scratch();
    const [drips, silent, stalls] = await Promise.all([
      web.failure('/drip'),
      web.failure('/silent'),
      web.failure('/stalls', { saveTo: path('stalls') }),
      web.fetch('/drip', { saveTo: path('drip') }),
    ]);
    for (const error of [drips, silent, stalls])
      expect(error).toMatchObject({ code: 'timeout', message: expect.stringContaining('600 ms (timeoutMs)') });
    expect(readFileSync(path('drip'))).toHaveLength(25);
  });

  test('only a 2xx body is saved, after redirects, and a path that cannot be written is an error', async () => {
    const body = randomBytes(8 << 20);
    const web = open((await serve({ '/': redirect('/file'), '/file': send(200, {}, body) })).origin);
    const path = scratch();
    await web.fetch('/', { saveTo: path('file') });
    await web.fetch('/missing', { saveTo: path('missing') });
    expect([readFileSync(path('file')).equals(body), existsSync(path('missing'))]).toEqual([true, false]);
    expect(await web.failure('/', { saveTo: path('no', 'folder') })).toMatchObject({ code: 'disk' });
  });
});
