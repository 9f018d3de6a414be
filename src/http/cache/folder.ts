import { randomUUID } from 'node:crypto';
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, PageError } from '../../model/errors.js';
import type { ResponseHeaders } from '../../model/response.js';

const FORMAT = 1;
const FORMAT_FILE = 'crawlpipe-cache-format';

/** One cached response. On disk it is a line of JSON and then the body. */
export interface Cached {
  url: string;
  status: number;
  headers: ResponseHeaders;
  /** Milliseconds since 1970. */
  fetchedAt: number;
  /** A hash of the request headers that the response says it varies by. */
  variant: string;
  /** Whether its name goes by the user who fetched it. In the caches of 0.1.0 none does. */
  isByUser?: true;
  body: Buffer;
}

/**
 * A folder of responses, one file each. Several processes may use it at once. Its calls are synchronous, since trips
 * to the thread pool cost several times as much as reading or writing a page.
 */
export class CacheFolder {
  readonly #dir: string;

  private constructor(dir: string) {
    this.#dir = dir;
  }

  static open(dir: string): CacheFolder {
    const marker = join(dir, FORMAT_FILE);
    let format: number;
    try {
      if (!existsSync(marker)) writeWhole(marker, Buffer.from(`${FORMAT}\n`));
      format = Number(readFileSync(marker, 'utf8'));
    } catch (cause) {
      throw new PageError('cache', `the cache in ${dir} cannot be used: ${messageOf(cause)}`, { cause });
    }
    if (format <= FORMAT) return new CacheFolder(dir);
    throw new PageError('cache', `the cache in ${dir} is from a newer crawlpipe: upgrade, or use another folder`);
  }

  /** A file that is missing or damaged is a miss. */
  read(id: string): Cached | undefined {
    try {
      const file = readFileSync(this.#pathOf(id));
      const end = file.indexOf('\n');
      const cached = JSON.parse(file.toString('utf8', 0, end)) as Cached & { bytes: number };
      cached.body = file.subarray(end + 1);
      return cached.body.length === cached.bytes ? cached : undefined;
    } catch {
      return undefined;
    }
  }

  /** `undefined` removes the entry. */
  write(id: string, cached: Cached | undefined): void {
    if (cached === undefined) return rmSync(this.#pathOf(id), { force: true });
    writeWhole(this.#pathOf(id), Buffer.concat([headOf(cached), cached.body]));
  }

  /** Replaces an entry by one with the same body. New dates are as long as the old, so the head is mostly enough. */
  renew(id: string, before: Cached, after: Cached): void {
    if (!overwrite(this.#pathOf(id), headOf(before), headOf(after))) this.write(id, after);
  }

  #pathOf(id: string): string {
    return `${this.#dir}/${id.slice(0, 2)}/${id}`;
  }
}

function headOf({ body, ...head }: Cached): Buffer {
  return Buffer.from(`${JSON.stringify({ ...head, bytes: body.length })}\n`);
}

/** Changes the start of a file in place, unless another process has replaced the file meanwhile. */
function overwrite(path: string, before: Buffer, after: Buffer): boolean {
  if (before.length !== after.length || !existsSync(path)) return false;
  const file = openSync(path, 'r+');
  try {
    const found = Buffer.allocUnsafe(before.length);
    if (readSync(file, found) < found.length || !found.equals(before)) return false;
    return writeSync(file, after, 0, after.length, 0) === after.length;
  } finally {
    closeSync(file);
  }
}

/** A reader sees all of the file or none of it. Only its owner may, since it holds pages from behind logins. */
function writeWhole(path: string, bytes: Buffer): void {
  const draft = `${path}.${randomUUID()}.tmp`;
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(draft, bytes, { mode: 0o600 });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}
