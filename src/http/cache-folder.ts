import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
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

/** A folder of responses, one file each. Several processes may use it at once. */
export class CacheFolder {
  readonly #dir: string;

  private constructor(dir: string) {
    this.#dir = dir;
  }

  static async open(dir: string): Promise<CacheFolder> {
    const marker = join(dir, FORMAT_FILE);
    const format = await readFile(marker, 'utf8')
      .then(Number, () => writeWhole(marker, [`${FORMAT}\n`]).then(() => FORMAT))
      .catch((cause: unknown) => {
        throw new PageError('cache', `the cache in ${dir} cannot be used: ${messageOf(cause)}`, { cause });
      });
    if (format <= FORMAT) return new CacheFolder(dir);
    throw new PageError('cache', `the cache in ${dir} is from a newer crawlpipe: upgrade, or use another folder`);
  }

  /** A file that is missing or damaged is a miss. */
  async read(id: string): Promise<Cached | undefined> {
    try {
      const file = await readFile(this.#pathOf(id));
      const end = file.indexOf('\n');
      const { bytes, ...head } = JSON.parse(file.toString('utf8', 0, end)) as Omit<Cached, 'body'> & { bytes: number };
      const body = file.subarray(end + 1);
      return body.length === bytes ? { ...head, body } : undefined;
    } catch {
      return undefined;
    }
  }

  write(id: string, { body, ...head }: Cached): Promise<void> {
    return writeWhole(this.#pathOf(id), [`${JSON.stringify({ ...head, bytes: body.length })}\n`, body]);
  }

  remove(id: string): Promise<void> {
    return rm(this.#pathOf(id), { force: true });
  }

  #pathOf(id: string): string {
    return join(this.#dir, id.slice(0, 2), id);
  }
}

/** A reader sees all of the file or none of it. Only its owner may, since it holds pages from behind logins. */
async function writeWhole(path: string, parts: readonly (string | Buffer)[]): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(draft, parts, { mode: 0o600 });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}
