import { createWriteStream, type WriteStream } from 'node:fs';
import { PageError } from '../../model/errors.js';
import { allocationFor } from '../../model/memory.js';
import type { Request } from '../../model/request.js';
import type { ResponseHeaders } from '../../model/response.js';
import type { Allowance } from '../context.js';
import { bodyTooLarge, codeOf, cutBody, networkFailure } from '../failures.js';
import { trimBlanks } from '../header-text.js';
import type { Download } from '../hosts/turns.js';
import type { Connection } from './connection.js';

const NO_HEADERS: ResponseHeaders = {};
const NO_BODY = Buffer.alloc(0);
/** A redirect's body is read only so that its connection can be kept, which is not worth a long wait. */
const REDIRECT_BODY_MS = 500;
/** A body that is to stay in memory asks for room once it passes this size, and again after as much more. */
const FREE_BYTES = 256 * 2 ** 10;
const TEXT_TYPE = /^\s*(?:text\/|unknown\/|$)|html|xml|json|script/i;
const { nodeTiming } = performance;

export interface ExchangeLimits {
  readonly timeoutMs: number;
  readonly maxBytes: number;
  readonly allowance: (() => Allowance) | undefined;
  /** Whether a large body that is not text is left out. */
  readonly textOnly: boolean;
}

/** One request and its answer on one connection: the handler that undici calls. */
export class Exchange implements Download {
  /** Resolves when the exchange is over, with its `failure` if it has one. */
  readonly ended: Promise<void>;
  readonly connection: Connection;
  readonly startedAt = performance.now();
  deadline: number;
  setIndex = -1;
  /** When the request was written; 0 while connecting. */
  sentAt = 0;
  atMostMs = 0;
  atLeastMs = 0;
  status = 0;
  statusText = '';
  rawHeaders: readonly Buffer[] = [];
  headers = NO_HEADERS;
  failure: PageError | undefined;
  /** Whether the connection can carry another request. */
  isClean = false;
  /** The head or a chunk's frame was refused by the parser, and might pass once mended. */
  isSloppy = false;
  /** The server had closed a kept connection just as it was used again. */
  isStale = false;
  /** Where the body went, if not into memory. */
  file: WriteStream | undefined;
  allowance: Allowance | undefined;
  /** While it waits for memory, its time stands still. */
  isPaused = false;
  pausedMs = 0;

  readonly #request: Request;
  readonly #limits: ExchangeLimits;
  readonly #onSent: ((at: number) => void) | undefined;
  readonly #chunks: Buffer[] = [];
  #bytes = 0;
  #allowedBytes = FREE_BYTES;
  #resume!: () => void;
  #idleAtSend = 0;
  #hasBegun = false;
  #isOver = false;
  #end!: () => void;

  constructor(request: Request, connection: Connection, limits: ExchangeLimits, onSent?: (at: number) => void) {
    this.#request = request;
    this.#limits = limits;
    this.#onSent = onSent;
    this.connection = connection;
    this.deadline = this.startedAt + (request.firstByteMs ?? limits.timeoutMs);
    this.ended = new Promise((resolve) => (this.#end = resolve));
  }

  get body(): Buffer {
    if (this.#chunks.length < 2) return this.#chunks[0] ?? NO_BODY;
    const body = Buffer.allocUnsafe(allocationFor(this.#bytes)).subarray(0, this.#bytes);
    this.#chunks.reduce((offset, chunk) => offset + chunk.copy(body, offset), 0);
    this.#chunks.splice(0, Infinity, body);
    return body;
  }

  get progress(): number {
    return this.status + this.#bytes;
  }

  onConnect(): void {
    this.sentAt = performance.now();
    this.#idleAtSend = nodeTiming.idleTime;
    this.#onSent?.(this.sentAt);
  }

  onResponseStarted(): void {
    this.#hasBegun = true;
    if (this.#request.firstByteMs !== undefined) this.deadline = this.startedAt + this.#limits.timeoutMs;
  }

  onHeaders(status: number, raw: Buffer[], resume: () => void, statusText: string): boolean {
    if (status < 200 || this.#isOver) return true;
    this.atMostMs = performance.now() - this.sentAt;
    this.atLeastMs = nodeTiming.idleTime - this.#idleAtSend;
    this.status = status;
    this.statusText = statusText;
    this.rawHeaders = raw;
    this.#resume = resume;
    this.headers = readHeaders(raw);
    const { saveTo, method } = this.#request;
    if (status < 400 && !isBodyNeeded(this.#request, status))
      setTimeout(() => this.fail(undefined), REDIRECT_BODY_MS).unref();
    const hasBody = method !== 'HEAD' && status !== 204 && status !== 304;
    if (hasBody && Number(this.headers['content-length']) > this.#limits.maxBytes) this.#overflow();
    else if (saveTo !== undefined && status < 300) this.#open(saveTo, resume);
    return true;
  }

  onData(chunk: Buffer): boolean {
    if (this.#isOver) return true;
    this.#bytes += chunk.length;
    if (this.#bytes > this.#limits.maxBytes) this.#overflow();
    else if (this.file === undefined) {
      this.#chunks.push(chunk);
      if (this.#bytes > this.#allowedBytes) return this.#mayGrow();
    } else {
      if (!this.#request.timeWhole) this.deadline = performance.now() + this.#limits.timeoutMs;
      // Paused on its last byte, the parser would take a connection that then closes for a cut body.
      return this.file.write(chunk) || this.#bytes === Number(this.headers['content-length']);
    }
    return true;
  }

  onComplete(): void {
    if (this.#isOver) return;
    const isFramed = this.headers['content-length'] !== undefined || this.headers['transfer-encoding'] !== undefined;
    if (!isFramed && this.connection.isBroken) return this.#loseBody(cutBody());
    if (this.status === 206 && isUnaskedPart(this.#request, this.headers)) return this.#loseBody(cutBody());
    this.isClean = this.#isOver = true;
    this.#end();
  }

  onError(error: Error): void {
    if (this.#isOver) return;
    const failure = networkFailure(error);
    if (this.status !== 0) {
      const isChunked = this.headers['transfer-encoding'] !== undefined;
      this.isSloppy = isChunked && failure.code === 'bad-response' && !failure.message.includes('EOF');
      return this.#loseBody(cutBody(error));
    }
    // undici refuses an unasked `100 Continue` with a socket error.
    const isInterim = this.#hasBegun && codeOf(error) === 'UND_ERR_SOCKET' && error.message === 'bad response';
    this.isSloppy = failure.code === 'bad-response' || isInterim;
    this.isStale = failure.code === 'connection-reset' && this.connection.isUsed && !this.#hasBegun;
    this.fail(failure);
  }

  expire(): void {
    const { proxy, isProxyReached } = this.connection;
    const firstByteMs = this.#hasBegun ? undefined : this.#request.firstByteMs;
    const limit = firstByteMs ? `${firstByteMs} ms` : `the limit of ${this.#limits.timeoutMs} ms (timeoutMs)`;
    if (proxy && !isProxyReached)
      this.fail(new PageError('proxy', `the proxy ${proxy.host} did not answer within ${limit}`));
    else if (proxy && this.sentAt === 0)
      this.fail(new PageError('proxy-tunnel', `the proxy ${proxy.host} did not reach the host within ${limit}`));
    else if (this.file && !this.#request.timeWhole)
      this.fail(new PageError('timeout', `the download stood still for ${limit}`));
    else this.fail(new PageError('timeout', `${this.sentAt ? 'the download' : 'connecting'} took more than ${limit}`));
  }

  fail(failure: PageError | undefined): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.failure = this.sentAt === 0 ? failure?.with({ unsent: true }) : failure;
    this.#chunks.length = 0;
    this.#end();
  }

  /** False pauses the socket, until the crawl has memory for the rest of the body. */
  #mayGrow(): boolean {
    const { headers } = this;
    if (this.#limits.textOnly && !TEXT_TYPE.test(headers['content-type'] ?? '')) {
      this.#loseBody(new PageError('not-text', `its type is ${headers['content-type']}`, { dropped: true }));
      return true;
    }
    if (this.#bytes === Number(headers['content-length'])) return true;
    this.#allowedBytes = this.#bytes + FREE_BYTES;
    const room = (this.allowance ??= this.#limits.allowance?.())?.reserve(this.#allowedBytes);
    if (room === undefined) return true;
    const pausedAt = performance.now();
    this.isPaused = true;
    void room.then(() => {
      this.isPaused = false;
      this.pausedMs += performance.now() - pausedAt;
      this.deadline += performance.now() - pausedAt;
      if (!this.#isOver) this.#resume();
    });
    return false;
  }

  #overflow(): void {
    this.#loseBody(bodyTooLarge(this.#limits.maxBytes));
  }

  #loseBody(failure: PageError): void {
    this.fail(isBodyNeeded(this.#request, this.status) ? failure : undefined);
  }

  #open(path: string, resume: () => void): void {
    this.file = createWriteStream(path, { highWaterMark: 256 * 1024 });
    this.file.on('drain', () => this.#isOver || resume());
    this.file.on('error', (error) => this.fail(unsaved(error)));
  }
}

/** A redirect or an error says all that it has to in its head, so a fault in its body does not hide its status. */
export function isBodyNeeded(request: Request, status: number): boolean {
  if (status === 204 || status === 304) return false;
  return status < 300 || request.acceptStatus?.includes(status) === true;
}

function isUnaskedPart(request: Request, headers: ResponseHeaders): boolean {
  const [, first, last, size] = /(\d+)-(\d+)\/(\d+)/.exec(headers['content-range'] ?? '') ?? [];
  return request.headers.range === undefined && (Number(first) > 0 || Number(last) + 1 < Number(size));
}

export function unsaved(cause: Error): PageError {
  return new PageError('disk', `the body could not be saved: ${cause.message}`, { cause });
}

export function readHeaders(raw: readonly Buffer[]): ResponseHeaders {
  const headers: Record<string, string | string[]> = {};
  for (let index = 0; index < raw.length; index += 2) {
    const name = raw[index]!.toString('latin1').toLowerCase();
    const value = trimBlanks(raw[index + 1]!.toString('latin1'));
    const known = headers[name];
    if (name === 'set-cookie') ((headers[name] ??= []) as string[]).push(value);
    else if (typeof known !== 'string') headers[name] = value;
    // Joined, two Locations would make a URL that neither meant.
    else if (name !== 'location') headers[name] = `${known}, ${value}`;
  }
  return headers as ResponseHeaders;
}
