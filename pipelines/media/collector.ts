import { statSync } from 'node:fs';
import { copyFile, writeFile } from 'node:fs/promises';
import pLimit from 'p-limit';
import QuickLRU from 'quick-lru';
import { type Item, type ItemContext, messageOf, PageError } from '../../src/index.js';
import { checksumOf, type Folder } from './folder.js';
import { customPath, fullPath, hashOf, isDataUrl, scrapySpelling } from './names.js';
import type { MediaKind, MediaOptions, MediaResult } from './types.js';

const DAY_MS = 86_400_000;
/** Downloads wait on disk, not in memory, so this bounds only open files. The crawl's own limits apply beneath it. */
const AT_ONCE = 128;
/** A URL that is no longer remembered is found in the store instead. */
const REMEMBERED = 20_000;
/** What the file system says of a name that it cannot have. */
const BAD_NAME = new Set(['EEXIST', 'EILSEQ', 'EINVAL', 'EISDIR', 'ENAMETOOLONG', 'ENOTDIR', 'ENOTEMPTY']);

/** `undefined` if the file failed or was left out, which has then been reported. */
type Outcome = Promise<Omit<MediaResult, 'url'> | undefined>;
/** Where a URL's file can be copied from: with no `path` it is yet to be fetched, and `undefined` if that failed. */
type Source = Promise<{ path?: string } | undefined>;

interface Wanted {
  url: string;
  hash: string;
  context: ItemContext;
  pathFor(extension: string): string;
}

/** Gets the file of each URL into the store, once, for one run. It rejects only if the crawl cannot go on. */
export class Collector {
  readonly #name: string;
  readonly #folder: Folder;
  readonly #kind: MediaKind;
  readonly #options: MediaOptions;
  /** Fixed at the start, so that nothing expires in the run that fetched it. */
  readonly #freshSince: number;
  readonly #limit = pLimit(AT_ONCE);
  readonly #byPath = new QuickLRU<string, { hash: string; outcome: Outcome }>({ maxSize: REMEMBERED });
  /** Kept only with a `path` function, which may give one URL several paths. */
  readonly #byHash = new QuickLRU<string, Source>({ maxSize: REMEMBERED });
  readonly #working = new Set<Outcome>();
  #hasWarnedOfSharing = false;
  #isClosed = false;

  constructor(name: string, folder: Folder, kind: MediaKind, options: MediaOptions) {
    this.#name = name;
    this.#folder = folder;
    this.#kind = kind;
    this.#options = options;
    this.#freshSince = Date.now() - (options.expiresDays ?? 90) * DAY_MS;
  }

  async collect(url: string, item: Item, context: ItemContext): Promise<MediaResult | undefined> {
    const hash = hashOf(url);
    const { path } = this.#options;
    const pathFor = (extension: string): string =>
      path ? customPath(path, { url, item, hash, extension }) : fullPath({ hash, extension });
    const wanted = { url, hash, context, pathFor };
    const stored = await this.#reporting(wanted, () => this.#once(wanted));
    return stored && { url, ...stored };
  }

  /** Starts no more work, and waits for what has begun, so that no draft outlives the crawl. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#working);
  }

  #once(wanted: Wanted): Outcome {
    const { url, hash, context } = wanted;
    const path = wanted.pathFor(this.#kind.extensions(url)[0]!);
    const owner = this.#byPath.get(path);
    if (owner?.hash === hash) return owner.outcome;
    if (owner !== undefined && !this.#hasWarnedOfSharing) {
      this.#hasWarnedOfSharing = true;
      context.log.warn(
        `${this.#name}(): several URLs share the file ${JSON.stringify(path)}. Put the hash in its path.`,
      );
    }
    const source = this.#byHash.get(hash) ?? Promise.resolve({});
    const work = this.#obtain(wanted, source, owner?.outcome);
    const outcome = this.#reporting(wanted, () => work);
    this.#byPath.set(path, { hash, outcome });
    if (this.#options.path) {
      // A bad path is the item's fault, so another item may still have the URL.
      const next = work.catch((error: PageError) => (error.code === 'bad-path' ? source : undefined));
      this.#byHash.set(hash, next);
    }
    return outcome;
  }

  /** Waits for earlier work on the same URL and on the same path, before it takes a slot that they may need. */
  async #obtain(wanted: Wanted, source: Source, samePath: Outcome | undefined): Outcome {
    const [original] = await Promise.all([source, samePath]);
    if (original === undefined) return undefined;
    return this.#limit(async () => {
      wanted.context.signal.throwIfAborted();
      if (this.#isClosed) throw new Error('the stage is closed');
      const work = this.#find(wanted).then((found) => found ?? this.#add(wanted, original.path));
      this.#working.add(work);
      const stored = await work.finally(() => this.#working.delete(work));
      wanted.context.count(`${this.#name}/${stored?.status ?? 'too-small'}`);
      return stored;
    });
  }

  async #find(wanted: Wanted): Outcome {
    for (const [path, hash] of this.#placesOf(wanted)) {
      const found = this.#folder.find(path);
      if (found === undefined || found.mtimeMs < this.#freshSince) continue;
      const file = this.#folder.locate(path);
      if (!(await this.#kind.reuse(file, hash))) continue;
      return { path, checksum: await checksumOf(file, found.size, wanted.context.signal), status: 'uptodate' };
    }
    return undefined;
  }

  /** The paths where an earlier run, ours or Scrapy's, may have put the file, each with the hash of its thumbnails. */
  #placesOf(wanted: Wanted): Map<string, string> {
    const { url } = wanted;
    const ours = this.#kind.extensions(url);
    const places = new Map(ours.map((extension) => [wanted.pathFor(extension), wanted.hash]));
    if (this.#options.path) return places;
    const hash = hashOf(scrapySpelling(url));
    for (const extension of [...ours, ...this.#kind.scrapyExtensions(url)])
      places.set(fullPath({ hash, extension }), hash);
    return places;
  }

  #add(wanted: Wanted, copyOf: string | undefined): Outcome {
    return this.#folder.withDraft(async (draft) => {
      await (copyOf === undefined ? this.#download(wanted, draft) : copyFile(this.#folder.locate(copyOf), draft));
      const size = statSync(draft, { throwIfNoEntry: false })?.size ?? 0;
      if (size === 0) throw new PageError('empty', 'the answer was empty');
      const prepared = await this.#kind.prepare(draft, wanted);
      if (prepared === undefined) return undefined;
      const checksum = prepared.checksum ?? (await checksumOf(draft, size, wanted.context.signal));
      const path = wanted.pathFor(prepared.extension);
      await this.#folder.publish(draft, path).catch((error: NodeJS.ErrnoException) => {
        if (!this.#options.path || !BAD_NAME.has(error.code ?? '')) throw error;
        throw new PageError('bad-path', `no file can be named ${JSON.stringify(path)} (${error.code})`, {
          cause: error,
        });
      });
      return { path, checksum, status: 'downloaded' };
    });
  }

  async #download({ url, context }: Wanted, draft: string): Promise<void> {
    if (isDataUrl(url)) return writeFile(draft, await bytesOfDataUrl(url));
    const { maxBodyBytes } = this.#options;
    const { body } = await context.download(url, { saveTo: draft, maxBodyBytes, timeWhole: this.#kind.timeWhole });
    // A middleware that makes an answer of its own writes no file.
    if (body.length > 0) await writeFile(draft, body);
  }

  /** Turns the failure of one file into a report. */
  async #reporting({ url, context }: Wanted, work: () => Outcome): Outcome {
    try {
      return await work();
    } catch (error) {
      // A download that was torn down has not failed: its item must not go on without it.
      context.signal.throwIfAborted();
      if (!(error instanceof PageError) || error.code === 'closed') throw error;
      if (error.code === 'disk') throw error.cause;
      const { code, message, response } = error;
      const shown = isDataUrl(url) ? url.slice(0, 64) : url;
      context.fail({ kind: 'media', url: shown, code, message, referrer: context.url, status: response?.status });
      return undefined;
    }
  }
}

async function bytesOfDataUrl(url: string): Promise<Uint8Array> {
  try {
    return new Uint8Array(await (await fetch(url)).arrayBuffer());
  } catch (error) {
    throw new PageError('bad-url', `the data: URL cannot be read: ${messageOf(error)}`, { cause: error });
  }
}
