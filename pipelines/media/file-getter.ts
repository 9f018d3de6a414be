import { statSync } from 'node:fs';
import { copyFile, writeFile } from 'node:fs/promises';
import pLimit from 'p-limit';
import { extensionIn, messageOf, PageError, type Response } from '../../src/index.js';
import { checksumOf } from '../storage/folder.js';
import { extensionOfUrl } from './extensions.js';
import { limitByHost } from './host-limit.js';
import { fullPath, hashOf, isDataUrl, scrapySpelling } from './names.js';
import type { MediaStore } from './store.js';
import type { MediaKind, MediaOptions, MediaResult, Wanted } from './types.js';

const DAY_MS = 86_400_000;
/** Keeps a host's pages from queueing behind all its files. The crawl's own limits apply beneath it. */
const FROM_ONE_HOST = 128;
/** Bounds the files that are open here. Nothing waits for a crawled site in one of these slots. */
const ON_DISK = 32;
/** What the file system says of a name that it cannot have. */
const BAD_NAME = new Set(['EEXIST', 'EILSEQ', 'EINVAL', 'EISDIR', 'ENAMETOOLONG', 'ENOTDIR', 'ENOTEMPTY']);

export type Stored = Omit<MediaResult, 'url'>;
/** `undefined` if the file is too small to keep. */
type Result = Promise<Stored | undefined>;
/** Given the path that a file's extension leads to, says where it goes. */
type Place = (path: string) => string;

/** Finds one file in the store, or puts it there. With a job, it is on disk by the time that it is given. */
export class FileGetter {
  readonly #store: MediaStore;
  readonly #kind: MediaKind;
  readonly #options: MediaOptions;
  /** Fixed at the start, so that nothing expires in the run that fetched it. */
  readonly #freshSince: number;
  readonly #fromHost = limitByHost(FROM_ONE_HOST);
  readonly #onDisk = pLimit(ON_DISK);
  readonly #working = new Set<Result>();
  #isClosed = false;

  constructor(store: MediaStore, kind: MediaKind, options: MediaOptions) {
    this.#store = store;
    this.#kind = kind;
    this.#options = options;
    this.#freshSince = Date.now() - (options.expiresDays ?? 90) * DAY_MS;
  }

  /** `copyOf` is a path in the store that has the URL's file already. A `PageError` fails this one file. */
  get(wanted: Wanted, copyOf: string | undefined, place: Place): Result {
    const work = this.#onDisk(() => this.#find(wanted)).then(
      (found) => found ?? this.#fromHost(wanted.url, () => this.#add(wanted, copyOf, place)),
    );
    this.#working.add(work);
    return work.finally(() => this.#working.delete(work));
  }

  /** Starts no more work, and waits for what has begun, so that no draft outlives the crawl. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#working);
  }

  #checkOpen({ context }: Wanted): void {
    context.signal.throwIfAborted();
    if (this.#isClosed) throw new PageError('closed', 'the stage is closed');
  }

  async #find(wanted: Wanted): Result {
    this.#checkOpen(wanted);
    const { durable, signal } = wanted.context;
    for (const [path, hash] of await this.#placesOf(wanted)) {
      const found = await this.#store.storage.find(path);
      if (found === undefined || found.mtimeMs < this.#freshSince) continue;
      if (!(await this.#kind.reuse(path, { ...wanted, hash }))) continue;
      // The run that stored them may have had no job.
      if (durable) await this.#store.storage.sync([path, ...this.#kind.companions(hash)], { bytes: true });
      return { path, checksum: await found.checksum(signal), status: 'uptodate' };
    }
    return undefined;
  }

  /** The paths where an earlier run, ours or Scrapy's, may have put the file, each with the hash of its thumbnails. */
  async #placesOf(wanted: Wanted): Promise<Map<string, string>> {
    const { url } = wanted;
    const likely = this.#kind.extensions(url);
    const ours = [...likely, ...(await this.#otherExtensions(wanted, wanted.pathFor(likely[0]!)))];
    const places = new Map(ours.map((extension) => [wanted.pathFor(extension), wanted.hash]));
    if (this.#options.path) return places;
    const hash = hashOf(scrapySpelling(url));
    for (const extension of [...likely, ...this.#kind.scrapyExtensions(url)])
      places.set(fullPath({ hash, extension }), hash);
    return places;
  }

  /** Those that a server may have given the file. Without the hash in the path, another URL's file may have them. */
  async #otherExtensions({ hash }: Wanted, path: string): Promise<string[]> {
    if (!this.#kind.takesAnyExtension || !path.includes(hash.slice(0, 8))) return [];
    // Where `images()` shares the store, it keeps a converted copy of `a.png` under the same hash.
    const converted = extensionIn(path) === '' ? undefined : '.jpg';
    return [...(await this.#store.extensionsBeside(path))].filter((extension) => extension !== converted);
  }

  async #add(wanted: Wanted, copyOf: string | undefined, place: Place): Result {
    this.#checkOpen(wanted);
    // By the draft's name, a `.gz` file stays packed even after a redirect to a URL that shows no extension.
    const extension = extensionOfUrl(wanted.url);
    const stored = await this.#store.withDraft(async (draft) => {
      const response = copyOf === undefined ? await this.#download(wanted, draft) : undefined;
      return this.#onDisk(async (): Result => {
        this.#checkOpen(wanted);
        if (copyOf !== undefined) await this.#store.withFile(copyOf, (file) => copyFile(file, draft));
        const size = statSync(draft, { throwIfNoEntry: false })?.size ?? 0;
        if (size === 0) throw new PageError('empty', 'the answer was empty');
        const prepared = await this.#kind.prepare(draft, wanted, response);
        if (prepared === undefined) return undefined;
        const checksum = prepared.checksum ?? (await checksumOf(draft, wanted.context.signal));
        // A copy has no answer to take its extension from, so it takes the original's.
        const copied = this.#kind.takesAnyExtension && copyOf !== undefined ? extensionIn(copyOf) : '';
        const path = place(wanted.pathFor(copied || prepared.extension));
        await this.#publish(draft, path, checksum, wanted);
        return { path, checksum, status: 'downloaded' };
      });
    }, extension);
    if (stored && wanted.context.durable)
      await this.#store.storage.sync([stored.path, ...this.#kind.companions(wanted.hash)]);
    return stored;
  }

  async #download({ url, context }: Wanted, draft: string): Promise<Response | undefined> {
    if (isDataUrl(url)) return writeFile(draft, await bytesOfDataUrl(url)).then(() => undefined);
    const { maxBodyBytes } = this.#options;
    const response = await context.download(url, { saveTo: draft, maxBodyBytes, timeWhole: this.#kind.timeWhole });
    // A middleware that makes an answer of its own writes no file.
    if (response.body.length > 0) await writeFile(draft, response.body);
    return response;
  }

  async #publish(draft: string, path: string, checksum: string, { context }: Wanted): Promise<void> {
    await this.#store
      .publish(draft, path, { checksum, durable: context.durable })
      .catch((error: NodeJS.ErrnoException) => {
        if (!this.#options.path || !BAD_NAME.has(error.code ?? '')) throw error;
        throw new PageError('bad-path', `no file can be named ${JSON.stringify(path)} (${error.code})`, {
          cause: error,
        });
      });
  }
}

async function bytesOfDataUrl(url: string): Promise<Uint8Array> {
  try {
    return new Uint8Array(await (await fetch(url)).arrayBuffer());
  } catch (error) {
    throw new PageError('bad-url', `the data: URL cannot be read: ${messageOf(error)}`, { cause: error });
  }
}
