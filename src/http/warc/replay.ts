import { createWriteStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { CrawlError, messageOf, PageError, toPageError } from '../../model/errors.js';
import type { Request } from '../../model/request.js';
import { Response } from '../../model/response.js';
import { isBodyNeeded, readHeaders } from '../client/exchange.js';
import { finishFile, isGzipFile } from '../client/saved-body.js';
import { bodyTooLarge, closed } from '../failures.js';
import { codingsOf, unpack } from '../unpack.js';
import { ArchiveFile } from './archive-file.js';
import { capturesIn, statusIn } from './captures.js';
import { fieldOf, keyOf, readHead } from './record.js';

/** Answers requests from a WARC file, in place of the network. */
export class Replay {
  readonly #name: string;
  readonly #file: ArchiveFile;
  readonly #maxBodyBytes: number;
  /** Where the answer to each request starts. */
  readonly #offsets = new Map<string, number>();
  #isClosed = false;

  private constructor(name: string, maxBodyBytes: number) {
    this.#name = name;
    this.#file = new ArchiveFile(name);
    this.#maxBodyBytes = maxBodyBytes;
  }

  /** Reads the whole file first, so that a damaged one is refused before any output is touched. */
  static async open(name: string, maxBodyBytes: number): Promise<Replay> {
    let replay: Replay | undefined;
    try {
      replay = new Replay(name, maxBodyBytes);
      const offsets = replay.#offsets;
      // The last answer counts, unless it is an error or a part of a page and there was another.
      for await (const { key, status, record } of capturesIn(replay.#file))
        if (!offsets.has(key) || (status < 400 && status !== 304 && status !== 206)) offsets.set(key, record.offset);
      if (offsets.size === 0) throw new Error('it holds no HTTP response');
      return replay;
    } catch (cause) {
      replay?.close();
      throw new CrawlError('bad-warc', `cannot read the archive ${name}: ${messageOf(cause)}.`, { cause });
    }
  }

  async send(request: Request): Promise<Response> {
    if (this.#isClosed) throw closed();
    const offset = this.#offsets.get(keyOf(request.method, request.url, request.body));
    if (offset !== undefined)
      return this.#answer(request, offset).catch((error: unknown) => Promise.reject(toPageError(error, 'bad-warc')));
    // It only limits what is sent, and nothing is.
    if (request.source === 'robots') return new Response({ request, status: 404 });
    throw new PageError('not-archived', `${this.#name} does not have it`, { unsent: true });
  }

  close(): void {
    if (!this.#isClosed) this.#file.close();
    this.#isClosed = true;
  }

  async #answer(request: Request, offset: number): Promise<Response> {
    const record = await this.#file.recordAt(offset);
    const head = readHead(record.block);
    if (head === undefined) throw new Error('its archived head is not whole');
    const status = statusIn(head.line);
    const headers = readHeaders(head.fields.flat().map((text) => Buffer.from(text, 'latin1')));
    const date = new Date(fieldOf(record.head, 'warc-date') ?? '');
    const fields = { request, status, headers, fetchedAt: Number.isNaN(Number(date)) ? undefined : date };
    const length = Number(fieldOf(record.head, 'content-length')) - head.length;
    const maxBytes = request.maxBodyBytes ?? this.#maxBodyBytes;
    const isChunked = /chunked/i.test(headers['transfer-encoding'] ?? '');
    const codings = codingsOf(headers);
    const rest = () => slice(this.#file.bytesAt(offset), record.head.length + head.length, length);

    try {
      if (length > maxBytes) throw bodyTooLarge(maxBytes);
      const isShort = !isChunked && request.method !== 'HEAD' && length < Number(headers['content-length']);
      if (isShort || fieldOf(record.head, 'warc-truncated')) throw new Error('only a part of it was archived');
      if (request.saveTo !== undefined && status < 300 && !isChunked) {
        const file = createWriteStream(request.saveTo);
        await pipeline(rest(), file, { end: false });
        await finishFile(file, codings, maxBytes, isGzipFile(request, headers));
        return new Response(fields);
      }
      const stored =
        record.block.length === head.length + length ? record.block.subarray(head.length) : await buffer(rest());
      const body = isChunked ? joinChunks(stored) : stored;
      return new Response({ ...fields, body: codings && body.length > 0 ? unpack(body, codings, maxBytes) : body });
    } catch (error) {
      if (isBodyNeeded(request, status)) throw error;
      return new Response(fields);
    }
  }
}

async function* slice(chunks: AsyncIterable<Buffer>, start: number, length: number): AsyncGenerator<Buffer> {
  let at = -start;
  for await (const chunk of chunks) {
    yield chunk.subarray(Math.max(0, -at), Math.max(0, length - at));
    at += chunk.length;
  }
}

/** Undoes the chunked coding. Some writers have undone it already, and left the header. */
function joinChunks(bytes: Buffer): Buffer {
  const chunks: Buffer[] = [];
  for (let at = 0; ;) {
    const frame = /^(?:\r?\n)?([\da-f]+)[ \t]*(?:;[^\n]*)?\r?\n/i.exec(bytes.toString('latin1', at, at + 256));
    if (frame === null && at === 0) return bytes;
    if (frame === null) throw new Error('only a part of it was archived');
    const size = Number.parseInt(frame[1]!, 16);
    if (size === 0) return Buffer.concat(chunks);
    at += frame[0].length + size;
    chunks.push(bytes.subarray(at - size, at));
  }
}
