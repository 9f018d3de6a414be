import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { checkSameFile } from '../../src/index.js';
import { extendCrc } from './packer.js';

const fdatasync = promisify(fs.fdatasync);

/** A whole state of a file: `size` bytes that stay, with their checksum, then a trailer (in base64) that does not. */
export type Mark = { readonly size: number; readonly crc: number; readonly trailer: string };

export const EMPTY: Mark = { size: 0, crc: 0, trailer: '' };

/** A file that grows from one whole state to the next. Writes go to the page cache, so they are synchronous. */
export class MarkedFile {
  mark: Mark;
  #path: string;
  readonly #fd: number;
  readonly #opened: fs.BigIntStats;

  constructor(path: string, mark: Mark, mode?: number) {
    this.#path = path;
    this.#fd = fs.openSync(path, fs.constants.O_WRONLY | fs.constants.O_CREAT, mode);
    this.#opened = fs.fstatSync(this.#fd, { bigint: true });
    this.mark = mark;
  }

  /** Throws if the file was deleted, replaced or written to by someone else. */
  check(): void {
    checkSameFile(this.#path, this.#opened, this.mark.size + Buffer.byteLength(this.mark.trailer, 'base64'));
  }

  moveTo(path: string): void {
    fs.renameSync(this.#path, path);
    this.#path = path;
  }

  /** Undoes all that lies past the mark. */
  cutBack(): void {
    fs.ftruncateSync(this.#fd, this.mark.size);
    writeAll(this.#fd, Buffer.from(this.mark.trailer, 'base64'), this.mark.size);
  }

  /** Puts `bytes`, whose last `trailerBytes` are the new trailer, in place of the old trailer. All or nothing. */
  extend(bytes: Buffer, trailerBytes: number): void {
    this.check();
    const { size, crc, trailer } = this.mark;
    try {
      writeAll(this.#fd, bytes, size);
      if (bytes.length < Buffer.byteLength(trailer, 'base64')) fs.ftruncateSync(this.#fd, size + bytes.length);
    } catch (error) {
      this.cutBack();
      throw error;
    }
    const body = bytes.subarray(0, bytes.length - trailerBytes);
    this.mark = { size: size + body.length, crc: extendCrc(crc, body), trailer: bytes.toString('base64', body.length) };
  }

  sync(): Promise<void> {
    return fdatasync(this.#fd);
  }

  close(): void {
    fs.closeSync(this.#fd);
  }
}

function writeAll(fd: number, bytes: Buffer, at: number): void {
  for (let done = 0; done < bytes.length;) done += fs.writeSync(fd, bytes, done, bytes.length - done, at + done);
}

/** The path of a hidden file next to `path`. */
export function beside(path: string, suffix: string): string {
  return join(dirname(path), `.${basename(path)}.${suffix}`);
}
