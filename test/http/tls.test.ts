import { X509Certificate } from 'node:crypto';
import { statSync, writeFileSync } from 'node:fs';
import http2 from 'node:http2';
import https from 'node:https';
import net from 'node:net';
import { describe, expect, test } from 'vitest';
import { command } from '../support/command.js';
import { scratch } from '../support/scratch.js';
import { redirect, send, serve } from '../support/site.js';
import { issue } from './authority.js';
import { certificate, listen, open } from './support.js';

test('certificates are verified, against `ca` too, unless `insecure` is set', async () => {
  const { key, cert } = certificate();
  const handle = (request, response) => response.end(request.url);
  const origin = `https://127.0.0.1:${await listen(https.createServer({ key, cert }, handle))}`;
  const misnamed = `https://127.0.0.2:${await listen(https.createServer({ key, cert }, handle), '127.0.0.2')}`;

  expect(await open(origin).failure()).toMatchObject({ code: 'tls', retryInMs: undefined });
  expect(await open(origin, { ca: cert }).text('/a')).toBe('/a');
  expect(await open(origin, { insecure: true }).text('/a')).toBe('/a');
  const web = open(misnamed, { ca: cert, obeyRobots: false });
  for (const _ of [1, 2]) expect(await web.failure()).toMatchObject({ code: 'tls' });
});

test('a server that speaks no TLS fails the handshake', async () => {
  const { origin } = await serve({});
  expect(await open(origin.replace('http', 'https')).failure()).toMatchObject({ code: 'tls' });
});

const IP = '127.0.0.1';
const echo = (request, response) => response.end(request.url);
const secureOrigin = async (options, handle = echo) =>
  `https://${IP}:${await listen(https.createServer(options, handle))}`;
const der = ({ cert }) => new X509Certificate(cert).raw;

test('intermediate certificates that a server leaves out are fetched, once and without credentials', async () => {
  const issuers = await serve({});
  const root = issue('root');
  const upper = issue('upper', { by: root });
  const lower = issue('lower', { by: upper, issuerAt: issuers.url('/upper.pem') });
  // A bundle has other bytes around its certificates.
  const bundle = Buffer.concat([Buffer.from('30820400060900', 'hex'), der(lower), Buffer.from([0x31, 0])]);
  Object.assign(issuers.routes, { '/upper.pem': upper.cert, '/old': redirect('/p7c'), '/p7c': send(200, {}, bundle) });
  const origin = await secureOrigin(issue('leaf', { by: lower, ip: IP, issuerAt: issuers.url('/old') }));

  const web = open(origin, { ca: root.cert, obeyRobots: false, concurrency: 1, headers: { cookie: 'a=1' } });
  expect(await Promise.all([web.text('/a'), web.text('/b', { method: 'POST' })])).toEqual(['/a', '/b']);
  expect(issuers.log.map(({ target, headers }) => [target, headers.cookie])).toEqual(
    ['/old', '/p7c', '/upper.pem'].map((target) => [target, undefined]),
  );
});

test('a server cannot bring its own authority, nor send us to a private address for one', async () => {
  const rogue = issue('rogue');
  const [named, unnamed] = [await serve({ '*': send(200, {}, der(rogue)) }), await serve({}, '127.0.0.2')];
  for (const issuers of [named, unnamed]) {
    const origin = await secureOrigin(issue('leaf', { by: rogue, ip: IP, issuerAt: issuers.url('/ca') }));
    const error = await open(origin).failure();
    expect([error.code, error.unsent, error.message]).toEqual(['tls', true, expect.stringContaining('issuer "rogue"')]);
  }
  expect([named.targets(), unnamed.log]).toEqual([['/ca'], []]);
});

test('each failure names its cause', async () => {
  const root = issue('root');
  const good = issue('leaf', { by: root, ip: IP });
  const stranger = issue('stranger');
  const chained = issue('leaf', { by: stranger, ip: IP });
  for (const [server, cause] of [
    [issue('leaf', { by: root, ip: IP, days: -1 }), /certificate expired on/],
    [issue('leaf', { by: root, ip: '127.0.0.9' }), /is for 127.0.0.9, not for 127.0.0.1/],
    [issue('leaf', { ip: IP }), /self-signed/],
    [{ ...chained, cert: chained.cert + stranger.cert }, /unknown authority "stranger"/],
    [{ ...good, requestCert: true }, /wants a client certificate/],
    [{ ...good, minVersion: 'TLSv1', maxVersion: 'TLSv1.1', ciphers: 'ALL@SECLEVEL=0' }, /older than 1.2/],
    [{ ...good, ALPNProtocols: ['other'] }, /neither HTTP\/1.1 nor HTTP\/2/],
  ] as const) {
    const error = await open(await secureOrigin(server), { ca: root.cert }).failure();
    expect([error.code, error.message]).toEqual(['tls', expect.stringMatching(cause)]);
  }
  const plain = (await serve({})).origin.replace('http', 'https');
  expect((await open(plain).failure()).message).toContain('does not speak TLS');
});

test('a client certificate is shown only where credentials may go', async () => {
  const root = issue('root');
  const server = {
    ...issue('leaf', { by: root, ip: IP }),
    ca: root.cert,
    requestCert: true,
    rejectUnauthorized: false,
  };
  const who = ({ socket }, response) => response.end(socket.getPeerCertificate().subject?.CN ?? 'nobody');
  const [own, other] = [await secureOrigin(server, who), await secureOrigin(server, who)];
  const clientCertificate = issue('ann', { by: root, ip: IP });
  const web = open(own, { ca: root.cert, clientCertificate });
  expect([await web.text(), await web.text(other)]).toEqual(['ann', 'nobody']);
  expect(() => open(own, { clientCertificate: { ...clientCertificate, key: root.key } })).toThrow(/not the one/);
  expect(() => open(own, { clientCertificate: { cert: 'a.pem', key: 'a.key' } })).toThrow(/as PEM text/);
});

test('--ca adds to the authorities that Node was given, and --client-cert takes one file', async () => {
  const [given, own] = [issue('leaf', { ip: IP }), issue('other', { ip: IP })];
  const path = scratch();
  writeFileSync(path('given'), given.cert);
  writeFileSync(path('own'), own.cert + own.key);
  const urls = [await secureOrigin(given), await secureOrigin({ ...own, ca: own.cert, requestCert: true })];
  const { stderr } = await command(['crawl', ...urls, '--ca', path('own'), '--client-cert', path('own')], {
    env: { NODE_EXTRA_CA_CERTS: path('given') },
  });
  expect(stderr).toMatch(/2 pages.* 0 failed/);
});

test('the handshake goes on with a server that lacks secure renegotiation', async () => {
  const identity = issue('leaf', { ip: IP });
  const { port } = new URL(await secureOrigin({ ...identity, maxVersion: 'TLSv1.2' }));
  let secondFlight;
  // It takes renegotiation_info out of the server's hello, as if an old server had answered.
  const relay = net.createServer((client) => {
    const server = net.connect(Number(port), IP).on('error', () => {});
    client.once('data', (hello) => server.write(hello));
    server.once('data', (answer: Buffer) => {
      const at = answer.indexOf('ff01000100', 0, 'hex');
      const cut = Buffer.concat([answer.subarray(0, at), answer.subarray(at + 5)]);
      // The lengths of the record, the message and the extensions.
      for (const place of [3, 7, 47 + cut[43]]) cut.writeUInt16BE(cut.readUInt16BE(place) - 5, place);
      client.once('data', (flight) => ((secondFlight = flight[0]), client.destroy(), server.destroy())).write(cut);
    });
  });
  await open(`https://${IP}:${await listen(relay)}`, { ca: identity.cert }).failure();
  const HANDSHAKE_RECORD = 22;
  expect(secondFlight).toBe(HANDSHAKE_RECORD);
});

describe('a server that speaks only HTTP/2', () => {
  async function site(routes) {
    const identity = issue('leaf', { ip: IP });
    const server = http2.createSecureServer(identity, (request, response) => routes[request.url](request, response));
    let sessions = 0;
    server.on('session', () => sessions++);
    const origin = `https://${IP}:${await listen(server)}`;
    return { web: open(origin, { ca: identity.cert, obeyRobots: false }), sessions: () => sessions };
  }

  test('takes bodies, headers and cookies on one connection for POSTs and one for the rest', async () => {
    const { web, sessions } = await site({
      '/echo': (request, response) =>
        request.pipe(response.writeHead(200, { 'set-cookie': ['a=\xe4\xb8\xad', 'b=2'] })),
      '/cookie': (request, response) => response.end(request.headers.cookie, 'latin1'),
      '/large': (_request, response) => response.end(Buffer.alloc(6_000_000)),
    });
    expect(await web.text('/echo', { method: 'POST', body: Buffer.from('sent') })).toBe('sent');
    expect(await web.text('/cookie', { headers: { connection: 'keep-alive' } })).toBe('a=中; b=2');
    const saveTo = scratch()('large');
    await web.fetch('/large', { saveTo });
    expect([statSync(saveTo).size, sessions()]).toEqual([6_000_000, 2]);
  });

  test.each([
    ['is cancelled', ({ stream }) => stream.destroy(new Error('gone'))],
    ['loses its connection', ({ stream }) => stream.session.destroy()],
  ])('does not pass off a body that %s as whole', async (_name, cut) => {
    const { web } = await site({
      '/': (request, response) => response.write('half', () => setTimeout(cut, 20, request)),
    });
    expect(await web.failure()).toMatchObject({ code: 'cut-body' });
  });
});
