import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, PageError } from '../model/errors.js';
import type { ResponseHeaders } from '../model/response.js';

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
    if (!existsSync(this.#pathOf(id))) return undefined;
    try {
      const file = readFileSync(this.#pathOf(id));
      const end = file.indexOf('\n');
      const { bytes, ...head } = JSON.parse(file.toString('utf8', 0, end)) as Omit<Cached, 'body'> & { bytes: number };
      const body = file.subarray(end + 1);
      return body.length === bytes ? { ...head, body } : undefined;
    } catch {
      return undefined;
    }
  }

  /** `undefined` removes the entry. */
  write(id: string, cached: Cached | undefined): void {
    if (cached === undefined) return rmSync(this.#pathOf(id), { force: true });
    const { body, ...head } = cached;
    const line = Buffer.from(`${JSON.stringify({ ...head, bytes: body.length })}\n`);
    writeWhole(this.#pathOf(id), Buffer.concat([line, body]));
  }

  #pathOf(id: string): string {
    return join(this.#dir, id.slice(0, 2), id);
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
