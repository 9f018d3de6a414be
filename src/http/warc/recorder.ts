import * as fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { finished, pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';
import { createGzip, gzip, gzipSync } from 'node:zlib';
import { syncToDisk } from '../../files/disk-sync.js';
import { checkSameFile, lockFile } from '../../files/lock.js';
import { fillName } from '../../files/names.js';
import { CrawlError, messageOf } from '../../model/errors.js';
import type { Request } from '../../model/request.js';
import { closed } from '../failures.js';
import { bytesOf, type Pieces, recordOf, recordsOf, type WireAnswer } from './exchange-records.js';
import { keyOf, newRecordId } from './record.js';
import { type ArchiveContext, captureId, findStart, isGzipName, nameNote, sizeNote, type Start } from './start.js';

/** Smaller records are packed on this thread: the trip to the thread pool would cost more. */
const PACK_HERE_BYTES = 8 * 1024;
const INFO = Buffer.from('software: crawlpipe\r\nformat: WARC File Format 1.1\r\n');

/** Writes each exchange to a WARC file before its page is read, so that the archive has every page that gave a row. */
export class Recorder {
  readonly #name: string;
  readonly #path: string;
  readonly #context: ArchiveContext;
  readonly #unlock: () => void;
  readonly #start: Start;
  readonly #id: string;
  #fd: number | undefined;
  #opened!: fs.BigIntStats;
  #onFailure!: (error: CrawlError) => void;
  #size: number;
  #syncedSize = 0;
  /** The last of the steps that touch the file, which take turns. */
  #last: Promise<unknown> = Promise.resolve();
  #isClosed = false;

  private constructor(name: string, context: ArchiveContext, start: Start, unlock: () => void) {
    this.#name = name;
    this.#path = resolve(name);
    this.#context = context;
    this.#unlock = unlock;
    this.#start = start;
    this.#id = start.id ?? newRecordId();
    this.#size = start.size;
  }

  /** Takes the file's lock, and throws if the file cannot be used. Leaves its content as it is. */
  static async check(template: string, context: ArchiveContext): Promise<Recorder> {
    const name = fillName(template, context);
    let unlock: (() => void) | undefined;
    try {
      fs.mkdirSync(dirname(name), { recursive: true });
      fs.accessSync(fs.existsSync(name) ? name : dirname(name), fs.constants.W_OK);
      unlock = await lockFile(resolve(name), name);
      return new Recorder(name, context, await findStart(name, context), unlock);
    } catch (error) {
      unlock?.();
      throw cannotWrite(name, error);
    }
  }

  /** Opens the file. `onFailure` must end the crawl, which would otherwise go on with pages that the archive lacks. */
  async start(onFailure: (error: CrawlError) => void): Promise<void> {
    const { metadata, durable } = this.#context;
    this.#onFailure = onFailure;
    await this.#inTurn(async () => {
      this.#fd = fs.openSync(this.#path, 'a');
      this.#opened = fs.fstatSync(this.#fd, { bigint: true });
      fs.truncateSync(this.#path, this.#size);
      if (durable) await syncToDisk(dirname(this.#path));
    });
    if (this.#start.id !== undefined) return;
    await this.#add([
      recordOf('warcinfo', this.#id, [['Content-Type', 'application/warc-fields']], [INFO], INFO.length),
    ]);
    if (durable) metadata.set(nameNote(this.#name), this.#id);
  }

  /** With a job, resolves once the records are on disk. What `setup` fetches is left out: all of a login is secret. */
  async record(request: Request, answer: WireAnswer): Promise<void> {
    if (request.source === 'setup') return;
    const { known } = this.#start;
    try {
      if (answer.file !== undefined) await finished(answer.file.end());
      const { records, payloadDigest } = await recordsOf(request, answer);
      const id =
        known.size > 0 && captureId(keyOf(request.method, request.url, request.body), answer.status, payloadDigest);
      // What a killed run wrote may still need its sync.
      await this.#add(id && known.has(id) ? [] : records);
    } catch (error) {
      if (!this.#isClosed) this.#onFailure(cannotWrite(this.#name, error));
      throw closed();
    }
  }

  async close(): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    await this.#last;
    try {
      if (this.#fd !== undefined) checkSameFile(this.#path, this.#opened, this.#size);
    } finally {
      if (this.#fd !== undefined) fs.closeSync(this.#fd);
      this.#unlock();
    }
  }

  async #add(records: readonly Pieces[]): Promise<void> {
    const packed = await Promise.all(records.map((pieces) => this.#pack(pieces)));
    const size = await this.#inTurn(() => this.#append(packed));
    // One sync serves all the records that were written while it waited for its turn.
    if (this.#context.durable) await this.#inTurn(async () => (this.#syncedSize < size ? this.#sync() : undefined));
  }

  /** A record whose body is in a file stays as it is, to be packed as it is written. */
  async #pack(pieces: Pieces): Promise<Buffer | Pieces> {
    if (!pieces.every((piece) => typeof piece !== 'string')) return pieces;
    const bytes = Buffer.concat(pieces);
    if (!isGzipName(this.#name)) return bytes;
    return bytes.length < PACK_HERE_BYTES ? gzipSync(bytes) : promisify(gzip)(bytes);
  }

  /** All or nothing. Resolves to the file's new size. */
  async #append(records: readonly (Buffer | Pieces)[]): Promise<number> {
    checkSameFile(this.#path, this.#opened, this.#size);
    let size = this.#size;
    const write = (bytes: Buffer): void => {
      fs.appendFileSync(this.#fd!, bytes);
      size += bytes.length;
    };
    const writeAll = async (chunks: AsyncIterable<Buffer>): Promise<void> => {
      for await (const chunk of chunks) write(chunk);
    };
    try {
      for (const record of records) {
        if (Buffer.isBuffer(record)) write(record);
        // Media are packed already, so more effort would gain nothing.
        else if (isGzipName(this.#name)) await pipeline(bytesOf(record), createGzip({ level: 1 }), writeAll);
        else await writeAll(bytesOf(record));
      }
    } catch (error) {
      fs.truncateSync(this.#path, this.#size);
      throw error;
    }
    return (this.#size = size);
  }

  async #sync(): Promise<void> {
    await promisify(fs.fdatasync)(this.#fd!);
    this.#syncedSize = this.#size;
    this.#context.metadata.set(sizeNote(this.#id), String(this.#size));
  }

  #inTurn<T>(step: () => Promise<T>): Promise<T> {
    if (this.#isClosed) return Promise.reject(closed());
    const result = this.#last.then(step).catch((error: unknown) => Promise.reject(cannotWrite(this.#name, error)));
    this.#last = result.catch(() => {});
    return result;
  }
}

function cannotWrite(name: string, cause: unknown): CrawlError {
  if (cause instanceof CrawlError) return cause;
  return new CrawlError('output-failed', `cannot write to ${name}: ${messageOf(cause)}.`, { cause });
}
