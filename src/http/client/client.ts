import { PageError, toPageError } from '../../model/errors.js';
import type { FetchSettings } from '../../model/fetch-options.js';
import type { Request } from '../../model/request.js';
import { Response } from '../../model/response.js';
import { hostOf } from '../../url/parts.js';
import type { FetchContext } from '../context.js';
import { closed } from '../failures.js';
import { isRepeatable } from '../methods.js';
import { pageLoadOf } from '../page-load.js';
import type { Gate, Host } from '../politeness/gate.js';
import { MAX_RETRY_AFTER_MS, retryAfterMs } from '../politeness/retry-after.js';
import { codingsOf, unpack } from '../unpack.js';
import { Connections } from './connections.js';
import { Deadlines } from './deadlines.js';
import type { Dialer } from './dialer.js';
import { Exchange, isBodyNeeded } from './exchange.js';
import { Remedies } from './remedies.js';

/** Hosts take turns, so a broad crawl reuses a connection only if many are kept. By default all stay under 1,024. */
const IDLE_PER_SLOT = 6;
const MIN_IDLE_CONNECTIONS = 64;

/** The end of the middleware: sends one request as it stands, at its host's pace, and reads one whole answer. */
export class Client {
  readonly #settings: FetchSettings;
  readonly #context: FetchContext;
  readonly #gate: Gate;
  readonly #connections: Connections;
  readonly #remedies: Remedies;
  readonly #deadlines = new Deadlines();
  #isClosed = false;

  constructor(settings: FetchSettings, context: FetchContext, gate: Gate, dialer: Dialer) {
    this.#settings = settings;
    this.#context = context;
    this.#gate = gate;
    this.#connections = new Connections(dialer, Math.max(MIN_IDLE_CONNECTIONS, IDLE_PER_SLOT * settings.concurrency));
    this.#remedies = new Remedies(this.#connections, dialer, (request) => this.send(request), context.log);
  }

  async send(request: Request): Promise<Response> {
    // Delays are between pages. What is fetched for the sake of one, its robots.txt or scripts, has none of its own.
    const isSpaced = request.source !== 'robots' && pageLoadOf(request) === undefined;
    const host = this.#gate.host(hostOf(request.url));
    const maxBytes = request.maxBodyBytes ?? this.#settings.maxBodyBytes;
    const canRepeat = isRepeatable(request.method);
    let exchange: Exchange;

    // A second pass is for a head that needs mending, a kept connection that the server had just closed, or a remedy.
    for (let isFresh = false; ; isFresh = true) {
      if (this.#isClosed) throw closed();
      const turn = this.#gate.enter(host, isSpaced);
      if (turn !== undefined) await turn;
      const descriptor = this.#connections.enter();
      if (descriptor !== undefined) await descriptor;
      const { round } = host.throttle;
      // What cannot be sent twice has its head mended the first time.
      const mends = host.isSloppy || !canRepeat;
      try {
        exchange = this.#start(request, host, { mends, isFresh, isSpaced, maxBytes });
        await exchange.ended;
        this.#finish(exchange);
        this.#learn(request, exchange, host, round);
      } finally {
        this.#connections.leave();
        this.#gate.leave(host);
      }
      host.isSloppy ||= exchange.isSloppy && !mends;
      const mayPassAgain = exchange.isSloppy ? !mends : exchange.isStale && canRepeat;
      if (mayPassAgain && exchange.file === undefined) continue;
      if (exchange.failure === undefined && exchange.status !== 505) break;
      if (!(await this.#remedies.apply(request, exchange))) break;
    }

    const { status, headers, failure, file } = exchange;
    const elapsedMs = performance.now() - exchange.startedAt;
    const codings = codingsOf(headers);
    if (file !== undefined) {
      const { discardFile, finishFile, isGzipFile } = await import('./saved-body.js');
      await (failure ? discardFile(file) : finishFile(file, codings, maxBytes, isGzipFile(request.url, headers)));
    }
    if (failure !== undefined) throw failure;
    if (status === 407 && exchange.connection.isForwarded) throw proxyWantsPassword(exchange.connection.proxy!);

    let body: Buffer | undefined = exchange.body;
    if (codings !== undefined && body.length > 0) {
      try {
        const unpacked = (this.#context.unpack ?? unpack)(body, codings, maxBytes);
        body = unpacked instanceof Promise ? await unpacked : unpacked;
      } catch (error) {
        if (isBodyNeeded(request, status)) throw toPageError(error, 'bad-encoding');
        body = undefined;
      }
    }
    return new Response({ request, status, headers, body, elapsedMs });
  }

  close(): void {
    this.#isClosed = true;
    this.#deadlines.close();
    this.#connections.close();
  }

  #start(request: Request, host: Host, pass: Pass): Exchange {
    const signal = pageLoadOf(request)?.signal;
    if (this.#isClosed || signal?.aborted) throw closed();
    const connection = this.#connections.take(request, pass.mends, pass.isFresh);
    const limits = { timeoutMs: this.#settings.timeoutMs, maxBytes: pass.maxBytes };
    // Delays count from when a request is written, so that time spent connecting does not shorten the next one.
    const onSent = pass.isSpaced ? (at: number): void => void (host.startedAt = at) : undefined;
    const exchange = new Exchange(request, connection, limits, onSent);
    this.#deadlines.watch(exchange);
    signal?.addEventListener('abort', () => exchange.fail(closed()));
    connection.send(request, exchange);
    return exchange;
  }

  #finish(exchange: Exchange): void {
    this.#deadlines.forget(exchange);
    if (exchange.isClean && !this.#isClosed) this.#connections.giveBack(exchange.connection);
    else exchange.connection.destroy();
  }

  /** Adjusts the host's pace, before the slot is freed for the next request. */
  #learn(request: Request, exchange: Exchange, host: Host, round: number): void {
    const { status, failure, connection } = exchange;
    const pauseMs = retryAfterMs(exchange);
    if (pauseMs > 0 && pauseMs <= MAX_RETRY_AFTER_MS) {
      if (pauseMs >= 10_000 && host.pausedUntil < performance.now())
        this.#context.log.warn(`${hostOf(request.url)} asks for a pause of ${Math.ceil(pauseMs / 1000)} s; waiting.`);
      host.pausedUntil = Math.max(host.pausedUntil, performance.now() + pauseMs);
    }
    if (!this.#settings.throttle || request.source === 'robots') return;

    const { throttle } = host;
    const before = throttle.round;
    // Silence behind a proxy may be the proxy's, and media differ too much from pages to be timed with them.
    const isSilent = failure?.code === 'timeout' && connection.proxy === undefined;
    const isTimed = request.source !== 'media' && connection.proxy === undefined;
    if (status === 429) throttle.noteTrouble('refused', request.url, round);
    else if (status === 503 || isSilent) throttle.noteTrouble('failing', request.url, round);
    else if (failure === undefined) throttle.noteAnswer(isTimed ? exchange : undefined, round);
    if (throttle.round === before) return;
    this.#context.count('throttled');
    this.#context.log.debug(`slowing ${hostOf(request.url)}: ${throttle.limit} at once, ${throttle.delayMs} ms apart`);
  }
}

interface Pass {
  readonly mends: boolean;
  readonly isFresh: boolean;
  readonly isSpaced: boolean;
  readonly maxBytes: number;
}

function proxyWantsPassword(proxy: URL): PageError {
  return new PageError('proxy', `the proxy ${proxy.host} failed: it wants another user name or password (407)`, {
    unsent: true,
  });
}
