import { constants as limits } from 'node:buffer';
import zlib from 'node:zlib';
import { messageOf, PageError } from '../model/errors.js';
import { allocationFor, LARGE_PAGE_BYTES } from '../model/memory.js';
import type { ResponseHeaders } from '../model/response.js';
import { bodyTooLarge, codeOf, cutBody } from './failures.js';

export type Coding = 'gzip' | 'deflate' | 'br' | 'zstd';
type Decode = (body: Buffer, options: { maxOutputLength: number; chunkSize?: number }) => Buffer;

const MAX_CODINGS = 5;
/** No deflate stream expands more than this. */
const MAX_RATIO = 1032;
/** Few pages expand more than this. */
const HIGH_RATIO = 64;
const unzstd = (zlib as { zstdDecompressSync?: Decode }).zstdDecompressSync;

export const HAS_ZSTD = unzstd !== undefined && isSound(unzstd);
export const ACCEPT_ENCODING = HAS_ZSTD ? 'gzip, deflate, br, zstd' : 'gzip, deflate, br';

const DECODERS: Readonly<Record<Coding, Decode>> = {
  gzip: gunzip,
  deflate: (body, options) => (hasZlibWrapper(body) ? zlib.inflateSync : zlib.inflateRawSync)(body, options),
  br: zlib.brotliDecompressSync,
  zstd: HAS_ZSTD ? unzstd! : missingZstd,
};

/** Undoes the codings of a `Content-Encoding` header. A stream that is cut, corrupt or too large is a PageError. */
export function unpack(body: Buffer, codings: string, maxBytes: number): Buffer {
  const mayBeLarge = Math.min(maxBytes, body.length * HIGH_RATIO) >= LARGE_PAGE_BYTES;
  const chunkSize = mayBeLarge ? allocationFor(LARGE_PAGE_BYTES) : zlib.constants.Z_DEFAULT_CHUNK;
  const options = { maxOutputLength: Math.min(maxBytes, limits.MAX_LENGTH), chunkSize };
  try {
    for (const coding of codingsToUndo(codings)) if (body.length > 0) body = DECODERS[coding](body, options);
    return body;
  } catch (error) {
    throw unpackFailure(error, codings, maxBytes);
  }
}

/** The codings of a body, in the order applied. The parser undoes `chunked`, but no other transfer coding. */
export function codingsOf(headers: ResponseHeaders): string | undefined {
  const { 'content-encoding': content, 'transfer-encoding': transfer } = headers;
  if (transfer === undefined || transfer === 'chunked') return content;
  return content === undefined ? transfer : `${content}, ${transfer}`;
}

/** The codings in a header, last applied first. Names that are no coding, such as `none` or `utf-8`, are left out. */
export function codingsToUndo(header: string): Coding[] {
  if (header === 'gzip') return ['gzip'];
  const names = header.toLowerCase().replaceAll('x-gzip', 'gzip').split(',');
  const codings = names.map((name) => name.trim()).filter((name): name is Coding => Object.hasOwn(DECODERS, name));
  if (codings.length <= MAX_CODINGS) return codings.reverse();
  throw new PageError('bad-encoding', `the body has more than the limit of ${MAX_CODINGS} content codings`);
}

export function unpackFailure(error: unknown, codings: string, maxBytes: number): PageError {
  if (error instanceof PageError) return error;
  if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') return bodyTooLarge(maxBytes);
  if (codeOf(error) === 'Z_BUF_ERROR') return cutBody(error);
  return new PageError('bad-encoding', `the body is not valid ${codings}: ${messageOf(error)}`, { cause: error });
}

/** Servers send `deflate` both with and without the wrapper that the standard asks for. */
export function hasZlibWrapper(start: Buffer): boolean {
  return start.length >= 2 && (start[0]! & 0x8f) === 8 && start.readUInt16BE(0) % 31 === 0;
}

export function missingZstd(): never {
  throw new Error('this version of Node has no zstd that reads whole bodies; use the latest Node');
}

/** Node's first zstd stops after one frame and takes a cut frame for a whole one, both without an error. */
function isSound(decode: Decode): boolean {
  const frame = Buffer.from('28b52ffd200109000061', 'hex');
  const lengthOf = (body: Buffer): number | undefined => {
    try {
      return decode(body, { maxOutputLength: 64 }).length;
    } catch {
      return undefined;
    }
  };
  return lengthOf(Buffer.concat([frame, frame])) === 2 && lengthOf(frame.subarray(0, -1)) === undefined;
}

function gunzip(body: Buffer, { maxOutputLength }: { maxOutputLength: number }): Buffer {
  // The trailer states the size, so the output can be one buffer that is never joined or copied.
  const stated = body.length > 4 ? body.readUInt32LE(body.length - 4) : 0;
  const isLikely = stated >= body.length / 2 && stated <= Math.min(maxOutputLength, body.length * MAX_RATIO);
  try {
    return zlib.gunzipSync(body, { maxOutputLength, chunkSize: isLikely ? allocationFor(stated + 64) : 16_384 });
  } catch (error) {
    if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') throw error;
    return gunzipUntidy(body, maxOutputLength, error);
  }
}

/** Browsers also take a whole stream that has junk after it or lacks its trailer, where zlib gives nothing. */
function gunzipUntidy(body: Buffer, maxOutputLength: number, refusal: unknown): Buffer {
  const start = gzipDataStart(body);
  if (start === undefined) throw refusal;
  const inflated: unknown = zlib.inflateRawSync(body.subarray(start), { maxOutputLength, info: true });
  const { buffer, engine } = inflated as { buffer: Buffer; engine: zlib.Zlib };
  const trailer = body.subarray(start + engine.bytesWritten);
  const isCorrupt = trailer.length >= 4 && trailer.readUInt32LE(0) !== zlib.crc32(buffer);
  if (isCorrupt || gzipDataStart(trailer.subarray(8)) !== undefined) throw refusal;
  return buffer;
}

/** Where the deflate data starts after a gzip header (RFC 1952 §2.3), if `body` has one. */
export function gzipDataStart(body: Buffer): number | undefined {
  if (body.length < 12 || body.readUInt16BE(0) !== 0x1f8b) return undefined;
  const flags = body[3]!;
  let at = flags & 4 ? 12 + body.readUInt16LE(10) : 10;
  for (const text of [8, 16]) if (flags & text) at = body.indexOf(0, at) + 1 || body.length;
  return flags & 2 ? at + 2 : at;
}
