import https from 'node:https';
import { expect, test } from 'vitest';
import { serve } from '../support/site.js';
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
