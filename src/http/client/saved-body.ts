import { createReadStream, createWriteStream, type WriteStream } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { Transform } from 'node:stream';
import { finished, pipeline } from 'node:stream/promises';
import zlib from 'node:zlib';
import { extensionInHeaders } from '../../files/extensions.js';
import type { Request } from '../../model/request.js';
import type { ResponseHeaders } from '../../model/response.js';
import { bodyTooLarge } from '../failures.js';
import {
  type Coding,
  codingsToUndo,
  gzipDataStart,
  HAS_ZSTD,
  hasZlibWrapper,
  missingZstd,
  unpackFailure,
} from '../unpack.js';
import { unsaved } from './exchange.js';

const createUnzstd = HAS_ZSTD
  ? (zlib as { createZstdDecompress?: () => Transform }).createZstdDecompress!
  : missingZstd;

/** Completes the file that a body was streamed to, and undoes its codings in constant memory. A failure removes it. */
export async function finishFile(
  file: WriteStream,
  codings: string | undefined,
  maxBytes: number,
  staysGzip: boolean,
): Promise<void> {
  try {
    await finished(file.end());
    for (const coding of codingsToUndo(codings ?? '')) await unpackFile(String(file.path), coding, maxBytes, staysGzip);
  } catch (error) {
    await discardFile(file);
    throw error instanceof Error && 'syscall' in error ? unsaved(error) : unpackFailure(error, codings!, maxBytes);
  }
}

/** Some servers call the gzip of an archive a coding. Without it, the file would not be what its name says. */
export function isGzipFile({ url, saveTo = '' }: Request, headers: ResponseHeaders): boolean {
  const served = extensionInHeaders(headers);
  const names = served === '' ? [url, saveTo] : [served];
  return names.some((name) => /\.t?gz(?:$|[?;])/i.test(name)) && !headers['content-type']?.includes('html');
}

export async function discardFile(file: WriteStream): Promise<void> {
  if (!file.closed) await new Promise<void>((resolve) => file.destroy().once('close', resolve));
  await rm(file.path, { force: true }).catch(() => {});
}

async function unpackFile(path: string, coding: Coding, maxBytes: number, staysGzip: boolean): Promise<void> {
  const first = await readStart(path);
  if (first.length === 0) return;
  const unpacked = `${path}.unpacked`;
  const decode = (decoder: Transform, start: number): Promise<void> =>
    pipeline(createReadStream(path, { start }), decoder, limitTo(maxBytes), createWriteStream(unpacked));
  try {
    await decode(decoderFor(coding, first), 0).catch((error: unknown) => {
      // Junk after a gzip stream reads as a second member with a bad header.
      const start = coding === 'gzip' && /header check/.test(String(error)) ? gzipDataStart(first) : undefined;
      if (start === undefined) throw error;
      return decode(zlib.createInflateRaw(), start);
    });
    const isArchive = coding === 'gzip' && staysGzip && gzipDataStart(await readStart(unpacked)) === undefined;
    if (!isArchive) await rename(unpacked, path);
  } finally {
    await rm(unpacked, { force: true });
  }
}

function decoderFor(coding: Coding, first: Buffer): Transform {
  if (coding === 'gzip') return zlib.createGunzip();
  if (coding === 'deflate') return hasZlibWrapper(first) ? zlib.createInflate() : zlib.createInflateRaw();
  return coding === 'br' ? zlib.createBrotliDecompress() : createUnzstd();
}

async function readStart(path: string): Promise<Buffer> {
  const file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(4096)).finally(() => file.close());
  return buffer.subarray(0, bytesRead);
}

/** A generator here would abort the decoder when its output ends, which with junk is before its input does. */
function limitTo(maxBytes: number): Transform {
  let bytes = 0;
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      bytes += chunk.length;
      done(bytes > maxBytes ? bodyTooLarge(maxBytes) : null, chunk);
    },
  });
}
