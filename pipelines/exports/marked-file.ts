import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { extendCrc } from './packer.js';

const fdatasync = promisify(fs.fdatasync);

/** A whole state of a file: `size` bytes that stay, with their checksum, then a trailer (in base64) that does not. */
export type Mark = { readonly size: number; readonly crc: number; readonly trailer: string };

export const EMPTY: Mark = { size: 0, crc: 0, trailer: '' };

/** A file that grows from one whole state to the next. Writes go to the page cache, so they are synchronous. */
export class MarkedFile {
  mark: Mark;
  readonly #fd: number;

  /** With `shared`, for files without a trailer, the lines of another process that appends are not written over. */
  constructor(path: string, mark: Mark, shared: boolean, mode?: number) {
    const { O_WRONLY, O_CREAT, O_APPEND } = fs.constants;
    this.#fd = fs.openSync(path, O_WRONLY | O_CREAT | (shared ? O_APPEND : 0), mode);
    this.mark = mark;
  }

  /** Undoes all that lies past the mark. */
  cutBack(): void {
    fs.ftruncateSync(this.#fd, this.mark.size);
    writeAll(this.#fd, Buffer.from(this.mark.trailer, 'base64'), this.mark.size);
  }

  /** Puts `bytes`, whose last `trailerBytes` are the new trailer, in place of the old trailer. All or nothing. */
  extend(bytes: Buffer, trailerBytes: number): void {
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

/** Makes the name of a new or renamed file outlive a power cut. Windows has no such call, and needs none. */
export async function syncFolderOf(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  const folder = await fs.promises.open(dirname(path));
  await folder.sync().finally(() => folder.close());
}
