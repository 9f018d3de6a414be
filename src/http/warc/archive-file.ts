import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { crc32, createInflateRaw, inflateRawSync, type Zlib } from 'node:zlib';
import { gzipDataStart } from '../unpack.js';
import { BLANK_LINE, fieldOf, type Head, readHead } from './record.js';

const READ_BYTES = 64 * 1024;
/** A record that unpacks to no more than this is unpacked in one call, which costs far less than a stream. */
const SMALL_BYTES = 4 * 1024 * 1024;
const GZIP_TRAILER_BYTES = 8;

/** The file is not whole at `offset`, where a record starts. */
export class Damage extends Error {
  readonly offset: number;

  constructor(offset: number, reason: string) {
    super(`the record at byte ${offset} ${reason}`);
    this.offset = offset;
  }
}

export interface WarcRecord {
  readonly offset: number;
  /** Where the next one starts. */
  readonly end: number;
  readonly head: Head;
  /** Its block, or the first megabytes of a large one. */
  readonly block: Buffer;
}

/** Reads a WARC file, plain or with a gzip member for each record. */
export class ArchiveFile {
  readonly size: number;
  readonly #fd: number;
  readonly isGzip: boolean;

  constructor(path: string) {
    this.#fd = openSync(path, 'r');
    this.size = fstatSync(this.#fd).size;
    this.isGzip = this.#read(0, 1)[0] === 0x1f;
  }

  /** Every record, in order. Throws `Damage` at the first that is not whole. */
  async *records(): AsyncGenerator<WarcRecord> {
    for (let offset = 0; offset < this.size;) {
      const record = await this.recordAt(offset);
      yield record;
      offset = record.end;
    }
  }

  async recordAt(offset: number): Promise<WarcRecord> {
    const kept: Buffer[] = [];
    const chunks = this.bytesAt(offset);
    let length = 0;
    let next = await chunks.next();
    for (; !next.done; next = await chunks.next()) {
      if (length <= SMALL_BYTES) kept.push(next.value);
      length += next.value.length;
    }
    const bytes = kept.length === 1 ? kept[0]! : Buffer.concat(kept);
    const { head, blockLength } = headAt(offset, bytes);
    if (length < head.length + blockLength) throw new Damage(offset, 'is cut off');
    if (length > head.length + blockLength + 2 * BLANK_LINE.length)
      throw new Damage(offset, 'shares its gzip member with others. Unpack the file with gunzip first');
    return { offset, end: next.value, head, block: bytes.subarray(head.length, head.length + blockLength) };
  }

  /** The bytes of a record, unpacked. Returns where the next one starts. */
  async *bytesAt(offset: number): AsyncGenerator<Buffer, number> {
    if (this.isGzip) return yield* this.#memberAt(offset);
    const { head, blockLength } = headAt(offset, this.#read(offset, READ_BYTES));
    const end = offset + head.length + blockLength + BLANK_LINE.length;
    if (this.#read(end - BLANK_LINE.length, BLANK_LINE.length).toString() !== BLANK_LINE)
      throw new Damage(offset, end > this.size ? 'is cut off' : 'is not as long as it says');
    for (let at = offset; at < end; at += READ_BYTES) yield this.#read(at, Math.min(READ_BYTES, end - at));
    return end;
  }

  close(): void {
    closeSync(this.#fd);
  }

  /** Gunzip would run on into the next member, and not say where this one ended. */
  async *#memberAt(offset: number): AsyncGenerator<Buffer, number> {
    const first = this.#read(offset, READ_BYTES);
    const start = gzipDataStart(first);
    if (start === undefined) throw new Damage(offset, first.length < READ_BYTES ? 'is cut off' : 'is not gzip');
    let crc = 0;
    let end = offset + start;
    const whole = inflateAtOnce(first.subarray(start));
    if (whole !== undefined) {
      yield whole.buffer;
      crc = crc32(whole.buffer);
      end += whole.engine.bytesWritten;
    } else {
      const inflate = createInflateRaw({ chunkSize: READ_BYTES });
      const feed = (at: number): void => {
        // Input that it leaves unread belongs to the trailer.
        if (inflate.destroyed || inflate.bytesWritten < at - offset - start) return;
        if (at >= this.size) inflate.end();
        else inflate.write(this.#read(at, READ_BYTES), () => feed(Math.min(at + READ_BYTES, this.size)));
      };
      feed(end);
      try {
        for await (const chunk of inflate as AsyncIterable<Buffer>) {
          crc = crc32(chunk, crc);
          yield chunk;
        }
      } catch (error) {
        throw new Damage(offset, (error as NodeJS.ErrnoException).code === 'Z_BUF_ERROR' ? 'is cut off' : 'is damaged');
      }
      end += inflate.bytesWritten;
    }
    const trailer = this.#read(end, GZIP_TRAILER_BYTES);
    if (trailer.length < GZIP_TRAILER_BYTES) throw new Damage(offset, 'is cut off');
    if (trailer.readUInt32LE() !== crc) throw new Damage(offset, 'is damaged');
    return end + GZIP_TRAILER_BYTES;
  }

  #read(at: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(this.#fd, bytes, 0, length, at));
  }
}

/** `undefined` if the data go on past these bytes, are large, or are damaged. */
function inflateAtOnce(bytes: Buffer): { buffer: Buffer; engine: Zlib } | undefined {
  try {
    return inflateRawSync(bytes, { info: true, maxOutputLength: SMALL_BYTES }) as never;
  } catch {
    return undefined;
  }
}

function headAt(offset: number, bytes: Buffer): { head: Head; blockLength: number } {
  if (!'WARC/1.'.startsWith(bytes.toString('latin1', 0, 7))) throw new Damage(offset, 'is not a WARC record');
  const head = readHead(bytes);
  if (head === undefined) throw new Damage(offset, 'is cut off');
  const length = fieldOf(head, 'content-length') ?? '';
  if (!/^\d{1,15}\s*$/.test(length)) throw new Damage(offset, 'has no length');
  return { head, blockLength: Number(length) };
}
