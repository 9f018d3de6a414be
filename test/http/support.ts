import { once } from 'node:events';
import net from 'node:net';
import { onTestFinished } from 'vitest';
import { Request } from 'crawlpipe';
import { Downloader } from '#src/http/downloader';
import { HostTable } from '#src/http/hosts/host-table';
import { FETCH_DEFAULTS } from '#src/model/fetch-options';
import { JobMetadata } from '#src/model/job-metadata';
import { Scope } from '#src/url/scope';
import type { Reply } from '../support/site.js';
import { issue } from './authority.js';

/** A Downloader whose start URL is `start`, closed when the test ends. Paths are taken as relative to `start`. */
export function open(start: string, { allowedDomains, ...options }: Record<string, unknown> = {}, extra = {}) {
  const { metadata = new JobMetadata() } = extra as { metadata?: JobMetadata };
  const scope = new Scope(allowedDomains as string[] | undefined, metadata);
  scope.addStart(new URL(start).href);
  const counts: Record<string, number> = {};
  const warnings: string[] = [];
  const log = { debug() {}, info() {}, warn: (message: string) => void warnings.push(message) };
  const count = (name: string, amount = 1) => void (counts[name] = (counts[name] ?? 0) + amount);
  const settings = { ...FETCH_DEFAULTS, proxy: false as const, ...options };
  const hosts = new HostTable(settings, { log, count });
  const downloader = new Downloader(settings, { scope, metadata, hosts, log, count, ...extra });
  onTestFinished(() => downloader.close());

  const request = (url: string, fields = {}) => new Request({ url: new URL(url, start).href, ...fields });
  const fetch = (url = '/', fields = {}) => downloader.fetch(request(url, fields));
  return {
    downloader,
    hosts,
    scope,
    metadata,
    counts,
    warnings,
    request,
    fetch,
    download: (url = '/', fields = {}) => downloader.download(request(url, fields)),
    text: async (url = '/', fields = {}) => (await fetch(url, fields)).body.toString(),
    pace: () => hosts.paceOf(new URL(start).host),
    /** The error that a fetch must end with. */
    failure: (url = '/', fields = {}) =>
      fetch(url, fields).then(
        ({ status }) => Promise.reject(new Error(`${url} answered ${status} instead of failing`)),
        (error) => error,
      ),
  };
}

/** Writes exactly these bytes, each character one byte, and closes the socket. */
export const raw =
  (...parts: string[]): Reply =>
  (request) =>
    void request.socket.end(parts.join(''), 'latin1');

export const hangUp: Reply = (request) => void request.socket.destroy();
export const silence: Reply = () => {};

/** Runs `server` on a loopback port until the test ends, and gives that port. */
export async function listen(server: net.Server, host = '127.0.0.1'): Promise<number> {
  const sockets = new Set<net.Socket>();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await once(server.listen(0, host), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return (server.address() as net.AddressInfo).port;
}

/** The origin of a server that has just stopped. */
export async function deadOrigin(): Promise<string> {
  const server = net.createServer();
  const port = await listen(server);
  await once(server.close(), 'close');
  return `http://127.0.0.1:${port}`;
}

/** A new self-signed certificate for 127.0.0.1. */
export const certificate = () => issue('test', { ip: '127.0.0.1' });
