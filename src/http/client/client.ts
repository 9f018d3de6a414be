import { PageError, toPageError } from '../../model/errors.js';
import type { FetchSettings } from '../../model/fetch-options.js';
import type { Request } from '../../model/request.js';
import { Response } from '../../model/response.js';
import { hostOf } from '../../url/parts.js';
import type { FetchContext } from '../context.js';
import { closed } from '../failures.js';
import { isRepeatable } from '../methods.js';
import { pageLoadOf } from '../page-load.js';
import type { Host } from '../hosts/host.js';
import { type PackedBody, PackedResponse, unpackHere, unpackPage } from '../packed-response.js';
import { codingsOf } from '../unpack.js';
import type { Recorder } from '../warc/recorder.js';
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
  recorder: Recorder | undefined;
  readonly #settings: FetchSettings;
  readonly #context: FetchContext;
  readonly #connections: Connections;
  readonly #remedies: Remedies;
  readonly #deadlines = new Deadlines();
  #reading: Promise<void> | undefined;
  #isClosed = false;

  constructor(settings: FetchSettings, context: FetchContext, dialer: Dialer) {
    this.#settings = settings;
    this.#context = context;
    this.#connections = new Connections(dialer, Math.max(MIN_IDLE_CONNECTIONS, IDLE_PER_SLOT * settings.concurrency));
    this.#remedies = new Remedies(this.#connections, dialer, (request) => this.send(request), context.log);
  }

  async send(request: Request): Promise<Response> {
    // Delays are between pages. What is fetched for the sake of one, its robots.txt or scripts, has none of its own.
    const isSpaced = request.source !== 'robots' && pageLoadOf(request) === undefined;
    const { hosts } = this.#context;
    const host = hosts.host(hostOf(request.url));
    const maxBytes = request.maxBodyBytes ?? this.#settings.maxBodyBytes;
    const canRepeat = isRepeatable(request.method);
    let exchange: Exchange;

    // A second pass is for a head that needs mending, a kept connection that the server had just closed, or a remedy.
    for (let isFresh = false; ; isFresh = true) {
      if (this.#isClosed) throw closed();
      const entered = hosts.enter(host, isSpaced);
      const turn = entered instanceof Promise ? await entered : entered;
      const descriptor = this.#connections.enter();
      if (descriptor !== undefined) await descriptor;
      // What cannot be sent twice has its head mended the first time.
      const mends = host.isSloppy || !canRepeat;
      try {
        exchange = turn.download = this.#start(request, host, { mends, isFresh, isSpaced, maxBytes });
        await exchange.ended;
        await this.#afterReads();
        this.#finish(exchange);
        hosts.learn(turn, request);
      } finally {
        this.#connections.leave();
        hosts.leave(turn);
      }
      host.isSloppy ||= exchange.isSloppy && !mends;
      const mayPassAgain = exchange.isSloppy ? !mends : exchange.isStale && canRepeat;
      if (mayPassAgain && exchange.file === undefined) continue;
      if (exchange.failure === undefined && exchange.status !== 505) break;
      if (!(await this.#remedies.apply(request, exchange))) break;
    }

    const { status, headers, failure, file } = exchange;
    const elapsedMs = performance.now() - exchange.startedAt - exchange.pausedMs;
    const codings = codingsOf(headers);
    if (failure === undefined && this.recorder !== undefined) await this.recorder.record(request, exchange);
    if (file !== undefined) {
      const { discardFile, finishFile, isGzipFile } = await import('./saved-body.js');
      await (failure ? discardFile(file) : finishFile(file, codings, maxBytes, isGzipFile(request, headers)));
    }
    if (failure !== undefined) throw failure;
    if (status === 407 && exchange.connection.isForwarded) throw proxyWantsPassword(exchange.connection.proxy!);

    const fields = { request, status, headers, elapsedMs };
    const { body: bytes } = exchange;
    if (codings === undefined || bytes.length === 0) return new Response({ ...fields, body: bytes });
    const packed = { bytes, codings, maxBytes };
    if (
      status === 200 &&
      isPage(request) &&
      !(request.render ?? this.#settings.render) &&
      this.#context.takesPacked?.()
    )
      return new PackedResponse(fields, packed);
    return new Response({ ...fields, body: await this.#unpack(packed, request, status) });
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
    const { timeoutMs, textOnly } = this.#settings;
    const allowance = isPage(request) || request.source === 'sitemap' ? this.#context.allowance : undefined;
    const limits = {
      timeoutMs,
      maxBytes: pass.maxBytes,
      allowance,
      textOnly: textOnly === true && !this.recorder && isPage(request),
    };
    // Delays count from when a request is written, so that time spent connecting does not shorten the next one.
    const onSent = pass.isSpaced ? (at: number): void => void (host.slots.lastStart = at) : undefined;
    const exchange = new Exchange(request, connection, limits, onSent);
    this.#deadlines.watch(exchange);
    signal?.addEventListener('abort', () => exchange.fail(closed()));
    connection.send(request, exchange);
    return exchange;
  }

  /** The answers of one turn of the event loop take each further step together, while its code is in the CPU's cache. */
  #afterReads(): Promise<void> {
    return (this.#reading ??= new Promise((resolve) => setImmediate(() => resolve((this.#reading = undefined)))));
  }

  #finish(exchange: Exchange): void {
    this.#deadlines.forget(exchange);
    exchange.allowance?.release();
    if (exchange.isClean && !this.#isClosed) this.#connections.giveBack(exchange.connection);
    else exchange.connection.destroy();
  }

  async #unpack(packed: PackedBody, request: Request, status: number): Promise<Buffer | undefined> {
    try {
      // A page waits on the other downloads while it holds memory, so those must not wait for any.
      if (isPage(request) || request.source === 'sitemap') return await unpackPage(packed, this.#context);
      return await (this.#context.unpack ?? unpackHere)(packed);
    } catch (error) {
      if (isBodyNeeded(request, status)) throw toPageError(error, 'bad-encoding');
      return undefined;
    }
  }
}

/** Whether it is for a callback, and not for the sake of another request. */
function isPage(request: Request): boolean {
  const { source } = request;
  return (source === 'rule' || source === 'follow' || source === 'start') && pageLoadOf(request) === undefined;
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
