import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { CrawlError, messageOf } from '../model/errors.js';
import type { Logger } from '../model/logger.js';
import { metricsAddress } from '../model/metrics-address.js';
import { CrawlMetrics, type Reading } from './crawl-metrics.js';
import { exposition } from './exposition.js';

/** Crawls that have ended are shown for as long as others run, up to this many. */
const MOST_CRAWLS = 500;

/** By address. A port belongs to the whole process, so its crawls share one server. */
const servers = new Map<string, MetricsServer>();

/** A crawl's place on a metrics server. */
export interface ServedMetrics {
  noteLatency(elapsedMs: number): void;
  close(): void;
}

/** Serves a crawl's metrics at the address of the `metrics` option. The server closes with the last of its crawls. */
export async function serveMetrics(
  option: number | string,
  spider: string | undefined,
  read: () => Reading,
  log: Logger,
): Promise<ServedMetrics> {
  const { host, port } = metricsAddress(option)!;
  const address = `${host}:${port}`;
  const server = servers.get(address) ?? new MetricsServer(host, port, log);
  servers.set(address, server);
  const metrics = new CrawlMetrics(read);
  server.add(spider, metrics);
  function close(): void {
    metrics.end();
    if (server.isInUse) return;
    servers.delete(address);
    server.close();
  }
  try {
    await server.listening;
  } catch (cause) {
    close();
    const message = `cannot serve metrics on ${address}: ${messageOf(cause)}. Give --metrics another address.`;
    throw new CrawlError('metrics', message, { cause });
  }
  return { noteLatency: (elapsedMs) => metrics.noteLatency(elapsedMs), close };
}

class MetricsServer {
  readonly listening: Promise<void>;
  /** By the value of their `spider` label. */
  readonly #crawls = new Map<string | undefined, CrawlMetrics>();
  readonly #server = createServer((request, response) => this.#answer(request, response));

  constructor(host: string, port: number, log: Logger) {
    // Neither it nor a scraper's connection may keep the process alive.
    this.#server.unref().on('connection', (socket) => socket.unref());
    this.listening = once(this.#server.listen(port, host), 'listening').then(() => {
      this.#server.on('error', (error) => log.warn(`the metrics server failed: ${messageOf(error)}`));
      const bound = (this.#server.address() as AddressInfo).port;
      log.info(`Metrics are at http://${host.includes(':') ? `[${host}]` : host}:${bound}/metrics`);
    });
  }

  get isInUse(): boolean {
    return [...this.#crawls.values()].some(({ isRunning }) => isRunning);
  }

  /** A crawl replaces an ended one of the same name, and gets a number beside one that still runs. */
  add(spider: string | undefined, metrics: CrawlMetrics): void {
    let name = spider;
    for (let number = 2; this.#crawls.get(name)?.isRunning; number++) name = `${spider ?? 'crawl'}-${number}`;
    this.#crawls.set(name, metrics);
    for (const [other, { isRunning }] of this.#crawls)
      if (!isRunning && this.#crawls.size > MOST_CRAWLS) this.#crawls.delete(other);
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  #answer({ url = '' }: IncomingMessage, response: ServerResponse): void {
    if (url.split('?')[0] !== '/metrics') return void response.writeHead(404).end('The metrics are at /metrics.\n');
    const families = [...this.#crawls].flatMap(([spider, metrics]) =>
      metrics.families().map((family) => ({
        ...family,
        samples: family.samples.map((sample) => ({ ...sample, labels: { spider, ...sample.labels } })),
      })),
    );
    response.writeHead(200, { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' }).end(exposition(families));
  }
}
