import { hash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { extname } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { S3 } from '@aws-sdk/client-s3';
import pLimit from 'p-limit';
import { patiently, type Waiting } from '../patience.js';
import { parseBucket } from './address.js';
import { checksumOf } from './folder.js';
import { explain, mayPass, s3Client, statusOf } from './s3-client.js';
import type { Storage, Stored } from './storage.js';

/** A larger file goes in pieces of this size, or in as many as S3 takes. */
const PIECE_BYTES = 8 * 1024 * 1024;
const MAX_PIECES = 10_000;
/** Each upload holds a piece in memory. */
const UPLOADS_AT_ONCE = 8;
/** The types that a browser would otherwise download and not show. None of them can run a script. */
const TYPES: Readonly<Record<string, string>> = {
  '.avif': 'image/avif',
  '.csv': 'text/csv',
  '.gif': 'image/gif',
  '.jpg': 'image/jpeg',
  '.json': 'application/json',
  '.pdf': 'application/pdf',
  '.png': 'image/png',
  '.webp': 'image/webp',
};

/** No object has the key, or none can. */
const ABSENT = new Set<unknown>([404, 400]);

type Place = { Bucket: string; Key: string };

/** Storage in S3, or in a store like it. */
export class BucketStorage implements Storage {
  readonly #s3: S3;
  readonly #bucket: string;
  readonly #prefix: string;
  readonly #name: string;
  readonly #waiting: Waiting;
  readonly #limit = pLimit(UPLOADS_AT_ONCE);

  constructor(root: string, waiting: Waiting) {
    const { bucket, key } = parseBucket(root);
    this.#s3 = s3Client(waiting.waitMs);
    this.#bucket = bucket;
    this.#prefix = key === '' || key.endsWith('/') ? key : `${key}/`;
    this.#name = root;
    this.#waiting = waiting;
  }

  /** Starting an upload needs the right to write, and makes no object. */
  async check(): Promise<void> {
    const place = this.#placeOf('.crawlpipe-check');
    const { UploadId } = await this.#s3.createMultipartUpload(place).catch((error: unknown) => {
      throw explain(this.#name, error);
    });
    await this.#abandon(place, UploadId);
    await this.#abandonAll(place);
  }

  async find(path: string): Promise<Stored | undefined> {
    const found = await this.#ask(() =>
      this.#s3
        .headObject(this.#placeOf(path))
        .catch((error: unknown) => (ABSENT.has(statusOf(error)) ? undefined : Promise.reject(error))),
    );
    if (!found?.ContentLength) return undefined;
    const checksum = found.Metadata?.['md5'] ?? found.ETag!.replaceAll('"', '');
    return { size: found.ContentLength, mtimeMs: Number(found.LastModified), checksum: async () => checksum };
  }

  async *list(start: string): AsyncGenerator<string> {
    const query = { Bucket: this.#bucket, Prefix: this.#prefix + start, Delimiter: '/' };
    let ContinuationToken: string | undefined;
    do {
      const page = await this.#ask(() => this.#s3.listObjectsV2({ ...query, ContinuationToken }));
      for (const { Key } of page.Contents ?? []) yield Key!.slice(Key!.lastIndexOf('/') + 1);
      ContinuationToken = page.NextContinuationToken;
    } while (ContinuationToken);
  }

  async fetch(path: string, spare: string): Promise<string> {
    await this.#ask(async () => {
      const { Body } = await this.#s3.getObject(this.#placeOf(path));
      await pipeline(Body as Readable, createWriteStream(spare));
    });
    return spare;
  }

  publish(draft: string, path: string, { checksum }: { checksum?: string | undefined }): Promise<void> {
    return this.#limit(async () => {
      // An ETag is no MD5 if the object is encrypted, or came in pieces.
      const Metadata = { md5: checksum ?? (await checksumOf(draft)) };
      const place = this.#placeOf(path);
      const head = { ...place, Metadata, ContentType: TYPES[extname(path)] ?? 'application/octet-stream' };
      const file = await open(draft);
      try {
        const { size } = await file.stat();
        if (size > PIECE_BYTES) return await this.#ask(() => this.#uploadInPieces(file, size, place, head));
        const body = checked(await file.readFile());
        await this.#ask(() => this.#s3.putObject({ ...head, ...body }));
      } finally {
        await file.close();
      }
    });
  }

  async sync(): Promise<void> {}

  async remove(path: string): Promise<void> {
    await this.#ask(() => this.#s3.deleteObject(this.#placeOf(path)));
  }

  close(): void {
    this.#s3.destroy();
  }

  async #uploadInPieces(file: FileHandle, size: number, place: Place, head: Place): Promise<void> {
    await this.#abandonAll(place);
    const { UploadId } = await this.#s3.createMultipartUpload(head);
    const buffer = Buffer.allocUnsafeSlow(Math.max(PIECE_BYTES, Math.ceil(size / MAX_PIECES)));
    const Parts: { PartNumber: number; ETag: string | undefined }[] = [];
    try {
      for (let at = 0; at < size; at += buffer.length) {
        const { bytesRead } = await file.read(buffer, 0, buffer.length, at);
        const PartNumber = Parts.length + 1;
        const piece = { ...place, UploadId, PartNumber, ...checked(buffer.subarray(0, bytesRead)) };
        Parts.push({ PartNumber, ETag: (await this.#ask(() => this.#s3.uploadPart(piece))).ETag });
      }
      await this.#s3.completeMultipartUpload({ ...place, UploadId, MultipartUpload: { Parts } });
    } catch (error) {
      await this.#abandon(place, UploadId);
      throw error;
    }
  }

  /** The pieces of an upload that was killed are in no listing of objects, yet are paid for. */
  async #abandonAll(place: Place): Promise<void> {
    const found = await this.#s3.listMultipartUploads({ Bucket: place.Bucket, Prefix: place.Key }).catch(() => {});
    for (const { Key, UploadId } of found?.Uploads ?? []) if (Key === place.Key) await this.#abandon(place, UploadId);
  }

  /** Tidying needs rights of its own, and no row depends on it. */
  async #abandon(place: Place, UploadId: string | undefined): Promise<void> {
    await this.#s3.abortMultipartUpload({ ...place, UploadId }).catch(() => {});
  }

  #placeOf(path: string): Place {
    return { Bucket: this.#bucket, Key: this.#prefix + path };
  }

  #ask<T>(call: () => Promise<T>): Promise<T> {
    return patiently({ ...this.#waiting, name: this.#name, mayPass }, call).catch((error: unknown) => {
      throw explain(this.#name, error);
    });
  }
}

const checked = (Body: Buffer) => ({ Body, ContentMD5: hash('md5', Body, 'base64') });
