import { createReadStream, statSync } from 'node:fs';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { messageOf } from '../../src/index.js';
import { cannotAppend } from '../failures.js';

const EDGE_BYTES = 64 * 1024;

export const isGzip = (name: string): boolean => /\.gz$/i.test(name);

/** The text of an output. */
export type Source = Pick<Content, 'name' | 'chunks' | 'edges'>;

/** Reads an output file, through gzip if it is packed. */
export class Content {
  /** The path as the user gave it. */
  readonly name: string;
  readonly path: string;
  readonly gzip: boolean;

  constructor(name: string, path: string) {
    this.name = name;
    this.path = path;
    this.gzip = isGzip(name);
  }

  /** The length of the file on disk; 0 if there is none. */
  size(): number {
    return statSync(this.path, { throwIfNoEntry: false })?.size ?? 0;
  }

  /** The bytes on disk from `start` up to `end`. */
  async slice(start: number, end: number): Promise<Buffer> {
    return start < end ? buffer(createReadStream(this.path, { start, end: end - 1 })) : Buffer.alloc(0);
  }

  async *chunks(): AsyncGenerator<Buffer> {
    const file = createReadStream(this.path);
    try {
      yield* this.gzip ? pipeline(file, createGunzip(), () => {}) : file;
    } catch (error) {
      if (!(error as NodeJS.ErrnoException).code?.startsWith('Z_')) throw error;
      throw cannotAppend(this.name, `it is not a whole gzip file (${messageOf(error)})`, error);
    }
  }

  /** The start and the end of the text, which overlap in a short file. */
  async edges(): Promise<{ head: string; tail: string }> {
    let head: Buffer = Buffer.alloc(0);
    let tail = head;
    if (this.gzip) {
      for await (const chunk of this.chunks()) {
        if (head.length < EDGE_BYTES) head = Buffer.concat([head, chunk]);
        tail = Buffer.concat([tail, chunk]).subarray(-EDGE_BYTES);
      }
    } else {
      const size = this.size();
      head = await this.slice(0, EDGE_BYTES);
      tail = await this.slice(Math.max(0, size - EDGE_BYTES), size);
    }
    return { head: head.toString(), tail: tail.toString() };
  }
}
