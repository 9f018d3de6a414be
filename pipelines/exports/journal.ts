import { constants, createReadStream, statSync } from 'node:fs';
import { type FileHandle, open, readFile, rm } from 'node:fs/promises';
import type { Content } from './content.js';
import { beside, EMPTY, type Mark } from './marked-file.js';
import { extendCrc } from './packer.js';

/** A write that was about to be made: `bytes`, at `mark`. */
interface Intent {
  readonly mark: Mark;
  readonly bytes: Buffer;
}

const pathOf = (output: string): string => beside(output, 'journal');

/**
 * Holds the latest write to a job's output, from before that write starts. Nothing in the output itself tells rows
 * that a crash left uncommitted from rows that someone else has added since, and only the first kind may be cut.
 */
export class Journal {
  readonly #file: FileHandle;
  readonly #path: string;
  readonly #owner: string;

  private constructor(file: FileHandle, path: string, owner: string) {
    this.#file = file;
    this.#path = path;
    this.#owner = owner;
  }

  static async open(output: string, owner: string): Promise<Journal> {
    const { O_WRONLY, O_CREAT, O_DSYNC } = constants;
    return new Journal(await open(pathOf(output), O_WRONLY | O_CREAT | O_DSYNC, 0o600), pathOf(output), owner);
  }

  async announce({ mark, bytes }: Intent): Promise<void> {
    const header = JSON.stringify({ owner: this.#owner, mark, length: bytes.length });
    const record = Buffer.concat([Buffer.from(`${header}\n`), bytes]);
    for (let done = 0; done < record.length;)
      done += (await this.#file.write(record, done, record.length - done, done)).bytesWritten;
  }

  async close(stillNeeded: boolean): Promise<void> {
    await this.#file.close();
    if (!stillNeeded) await rm(this.#path, { force: true });
  }
}

/** Whether the file is as it was at `mark`, but for what `owner` itself has written since. */
export async function isUntouched(content: Content, mark: Mark, owner: string): Promise<boolean> {
  const size = content.size();
  if (!(await startsAs(content.path, mark))) return false;
  if (await endsAs(content, { mark, bytes: Buffer.alloc(0) })) return true;

  const last = await lastIntent(content.path, owner);
  if (last === undefined || last.mark.size < mark.size || size < last.mark.size) return false;
  return (await checksum(content.path, mark, last.mark.size)) === last.mark.crc && endsAs(content, last);
}

/** Whether a file still has the bytes that it had at `mark`, whatever follows them. */
export async function startsAs(path: string, mark: Mark): Promise<boolean> {
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  return size >= mark.size && (await checksum(path, EMPTY, mark.size)) === mark.crc;
}

/** The checksum of a file's first `end` bytes, given that of its first `known.size`. */
export async function checksum(path: string, known: Mark, end: number): Promise<number> {
  let { crc } = known;
  if (known.size === end) return crc;
  const range = { start: known.size, end: end - 1, highWaterMark: 1024 * 1024 };
  for await (const chunk of createReadStream(path, range)) crc = extendCrc(crc, chunk as Buffer);
  return crc;
}

/** A write that was cut short leaves its own bytes, those of the old trailer, or after a power cut zeros. */
async function endsAs(content: Content, { mark, bytes }: Intent): Promise<boolean> {
  const trailer = Buffer.from(mark.trailer, 'base64');
  const size = content.size();
  if (size - mark.size > Math.max(bytes.length, trailer.length)) return false;
  const rest = await content.slice(mark.size, size);
  return rest.every((byte, index) => byte === bytes[index] || byte === trailer[index] || byte === 0);
}

async function lastIntent(output: string, owner: string): Promise<Intent | undefined> {
  try {
    const record = await readFile(pathOf(output));
    const start = record.indexOf('\n') + 1;
    const header = JSON.parse(record.toString('utf8', 0, start)) as { owner: string; mark: Mark; length: number };
    if (header.owner !== owner) return undefined;
    return { mark: header.mark, bytes: record.subarray(start, start + header.length) };
  } catch {
    // A journal that is missing or unreadable vouches for nothing.
    return undefined;
  }
}
