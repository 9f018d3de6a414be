import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { PageError } from '../../model/errors.js';
import { HEAD_TOO_LARGE, MAX_HEAD_BYTES } from '../failures.js';
import { HEADER_NAME, trimBlanks } from '../header-text.js';
import { ChunkMender } from './mend-chunks.js';

const STATUS_LINE = /^.{0,4}?HTTP(?:\/(\d(?:\.\d)?))?[ \t]+(\d{3})(?!\d)/i;

/** Rewrites a response head that a browser would take into one that a strict parser takes too. */
export function mendHead(head: string): string {
  const [first = '', ...lines] = head
    .trimStart()
    .replaceAll(/\r?\n[ \t]+/g, ' ')
    .split(/[\r\n]+/);
  const [, version, status] = STATUS_LINE.exec(first) ?? [];
  if (status === undefined) throw new PageError('bad-response', 'the answer is not HTTP: it has no status line');

  const fields = lines
    .map((line) => [line.slice(0, Math.max(0, line.indexOf(':'))), line.slice(line.indexOf(':') + 1)] as const)
    .map(([name, value]) => [name.trim().toLowerCase(), trimBlanks(value.replaceAll(/[\0-\x1f\x7f]/g, ' '))] as const)
    .filter(([name]) => HEADER_NAME.test(name));
  const listed = (wanted: string): string[] =>
    fields.flatMap(([name, value]) => (name === wanted ? value.split(',').map((part) => part.trim()) : []));
  const kept = fields.filter(([name]) => name !== 'content-length' && name !== 'transfer-encoding');

  return [
    `HTTP/${Number(version) >= 1.1 ? '1.1' : '1.0'} ${status} `,
    ...kept.map(([name, value]) => `${name}: ${value}`),
    ...framing(listed('transfer-encoding'), listed('content-length')),
    '\r\n',
  ].join('\r\n');
}

/** The one header that says where the body ends (RFC 9112 §6.3). With none, it ends with the connection. */
function framing(codings: readonly string[], lengths: readonly string[]): string[] {
  if (codings.some((coding) => coding.toLowerCase() === 'chunked')) return ['transfer-encoding: chunked'];
  const distinct = new Set(lengths.filter((length) => /^\d{1,15}$/.test(length)).map(Number));
  if (distinct.size > 1) throw new PageError('bad-response', 'the answer has Content-Length headers that differ');
  return [...distinct].map((length) => `content-length: ${length}`);
}

/** A socket whose response heads and chunk framing arrive mended. */
export class MendingSocket extends Duplex {
  readonly #socket: Socket;
  /** The head so far, or `undefined` within a body. */
  #head: string | undefined = '';
  #chunks: ChunkMender | undefined;

  constructor(socket: Socket) {
    super({ allowHalfOpen: false });
    this.#socket = socket;
    socket.on('data', (chunk: Buffer) => {
      try {
        this.#take(chunk);
      } catch (error) {
        this.destroy(error as Error);
      }
    });
    socket.on('end', () => this.push(null));
    socket.on('error', (error) => this.destroy(error));
    socket.resume();
  }

  ref(): void {
    this.#socket.ref();
  }

  unref(): void {
    this.#socket.unref();
  }

  override _read(): void {
    this.#socket.resume();
  }

  /** A request is written in one piece, and only once the last answer has ended: so a head comes next. */
  override _writev(chunks: { chunk: Buffer }[], done: (error?: Error | null) => void): void {
    this.#head ??= '';
    this.#socket.write(Buffer.concat(chunks.map(({ chunk }) => chunk)), done);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.#socket.destroy();
    done(error);
  }

  #take(chunk: Buffer): void {
    while (this.#head !== undefined) {
      const before = this.#head.length;
      const text = this.#head + chunk.toString('latin1');
      const blankLine = /\n\r?\n/g;
      blankLine.lastIndex = Math.max(before - 2, text.search(/\S|$/));
      if (!blankLine.test(text)) {
        if (text.length > MAX_HEAD_BYTES) throw new PageError('head-too-large', HEAD_TOO_LARGE);
        this.#head = text;
        return;
      }
      const head = mendHead(text.slice(0, blankLine.lastIndex));
      const isInterim = head.startsWith('1', 'HTTP/1.1 '.length);
      chunk = chunk.subarray(blankLine.lastIndex - before);
      this.#head = isInterim ? '' : undefined;
      this.#chunks = head.endsWith('\ntransfer-encoding: chunked\r\n\r\n') ? new ChunkMender() : undefined;
      if (!isInterim) this.push(head, 'latin1');
    }
    chunk = this.#chunks?.mend(chunk) ?? chunk;
    if (chunk.length > 0 && !this.push(chunk)) this.#socket.pause();
  }
}
