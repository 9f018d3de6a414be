import { constants, crc32, deflateRawSync } from 'node:zlib';

/** The checksum and length of the text in the gzip member that is being written. */
export type Member = { readonly crc: number; readonly length: number };

/** Turns text into a file's bytes. All its bytes so far, followed by a trailer, are a whole file. */
export interface Packer {
  readonly member: Member | null;
  pack(text: Buffer): Buffer;
  /** The bytes that end the file after `ending`. The next `pack` goes in their place. */
  trailer(ending: string): Buffer;
}

export function packerFor(gzip: boolean, member: Member | null = null): Packer {
  return gzip ? new GzipPacker(member) : { member, pack: (text) => text, trailer: (ending) => Buffer.from(ending) };
}

const GZIP_HEADER = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff]);
const HISTORY_BYTES = 16 * 1024;

/**
 * Keeps one gzip member going from batch to batch. A polite crawl's batch is a single row, and a member of its own
 * for each would be larger than the text.
 */
class GzipPacker implements Packer {
  member: Member | null;
  #history = Buffer.alloc(0);

  constructor(member: Member | null) {
    this.member = member;
  }

  pack(text: Buffer): Buffer {
    const blocks = deflateRawSync(text, { finishFlush: constants.Z_SYNC_FLUSH, dictionary: this.#history });
    const bytes = this.#withHeader(blocks);
    this.member = this.#memberAfter(text);
    this.#history = Buffer.concat([this.#history, text.subarray(-HISTORY_BYTES)]).subarray(-HISTORY_BYTES);
    return bytes;
  }

  trailer(ending: string): Buffer {
    const text = Buffer.from(ending);
    const { crc, length } = this.#memberAfter(text);
    // The last block is a stored one: a flag, its length and that length's complement, then the text as it is.
    const bytes = Buffer.concat([Buffer.of(1, 0, 0, 0, 0), text, Buffer.alloc(8)]);
    bytes.writeUInt16LE(text.length, 1);
    bytes.writeUInt16LE(text.length ^ 0xffff, 3);
    bytes.writeUInt32LE(crc, bytes.length - 8);
    bytes.writeUInt32LE(length, bytes.length - 4);
    return this.#withHeader(bytes);
  }

  #withHeader(bytes: Buffer): Buffer {
    return this.member === null ? Buffer.concat([GZIP_HEADER, bytes]) : bytes;
  }

  #memberAfter(text: Buffer): Member {
    const { crc, length } = this.member ?? { crc: 0, length: 0 };
    return { crc: extendCrc(crc, text), length: (length + text.length) % 2 ** 32 };
  }
}

/** zlib answers 0 for an empty buffer that has no memory behind it, whatever the checksum so far. */
export function extendCrc(crc: number, bytes: Buffer): number {
  return bytes.length === 0 ? crc : crc32(bytes, crc);
}
