import QuickLRU from 'quick-lru';
import { type Failure, type Item, type ItemContext, PageError } from '../../src/index.js';
import { FileGetter, type Stored } from './file-getter.js';
import { customPath, fullPath, hashOf, isDataUrl } from './names.js';
import type { MediaStore } from './store.js';
import type { MediaKind, MediaOptions, MediaResult, Wanted } from './types.js';

/** A URL that is no longer remembered is found in the store instead. */
const REMEMBERED = 20_000;

/** Why a file could not be had. Every page that names it is kept for a retry, and only the first reports it. */
class Failed {
  readonly code: string;
  readonly #failure: Failure;
  readonly #pages = new WeakSet<ItemContext>();
  #isReported = false;

  constructor(url: string, { code, message, response }: PageError) {
    this.code = code;
    this.#failure = {
      kind: 'media',
      url: isDataUrl(url) ? url.slice(0, 64) : url,
      code,
      message,
      status: response?.status,
    };
  }

  tell(context: ItemContext): void {
    if (this.#pages.has(context)) return;
    this.#pages.add(context);
    context.fail({ ...this.#failure, referrer: context.url }, { repeated: this.#isReported });
    this.#isReported = true;
  }
}

/** `undefined` if the file was left out on purpose. */
type Outcome = Promise<Stored | Failed | undefined>;
/** Where a URL's file can be copied from. With no `path` it is yet to be fetched. */
type Source = Promise<{ path?: string } | Failed | undefined>;

/** Gets the file of each URL into the store, once, for one run. It rejects only if the crawl cannot go on. */
export class Collector {
  readonly #name: string;
  readonly #kind: MediaKind;
  readonly #options: MediaOptions;
  readonly #getter: FileGetter;
  readonly #byPath = new QuickLRU<string, { hash: string; outcome: Outcome }>({ maxSize: REMEMBERED });
  /** Kept only with a `path` function, which may give one URL several paths. */
  readonly #byHash = new QuickLRU<string, Source>({ maxSize: REMEMBERED });
  #hasWarnedOfSharing = false;

  constructor(name: string, store: MediaStore, kind: MediaKind, options: MediaOptions) {
    this.#name = name;
    this.#kind = kind;
    this.#options = options;
    this.#getter = new FileGetter(store, kind, options);
  }

  async collect(url: string, item: Item, context: ItemContext): Promise<MediaResult | undefined> {
    const hash = hashOf(url);
    const { path } = this.#options;
    const pathFor = (extension: string): string =>
      path ? customPath(path, { url, item, hash, extension }) : fullPath({ hash, extension });
    const wanted = { url, hash, context, pathFor };
    const outcome = await catchFailure(wanted, () => this.#once(wanted));
    if (!(outcome instanceof Failed)) return outcome && { url, ...outcome };
    outcome.tell(context);
    return undefined;
  }

  close(): Promise<void> {
    return this.#getter.close();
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
    const source: Source = this.#byHash.get(hash) ?? Promise.resolve({});
    const outcome: Outcome = catchFailure(wanted, async () => {
      // Earlier work on the same URL and on the same path comes first, and must not find this in a slot that it needs.
      const [original] = await Promise.all([source, owner?.outcome]);
      if (original === undefined || original instanceof Failed) return original;
      const stored = await this.#getter.get(wanted, original.path, (named) =>
        this.#take(named, hash, outcome) ? named : path,
      );
      context.count(`${this.#name}/${stored?.status ?? 'too-small'}`);
      if (stored !== undefined) context.count('media');
      return stored;
    });
    this.#byPath.set(path, { hash, outcome });
    if (this.#options.path) this.#byHash.set(hash, nextSource(source, outcome));
    return outcome;
  }

  /** The extension that a server gives may lead a `path` function to the file of another URL, which must stay. */
  #take(path: string, hash: string, outcome: Outcome): boolean {
    if (!this.#byPath.has(path)) this.#byPath.set(path, { hash, outcome });
    return this.#byPath.get(path)?.hash === hash;
  }
}

/** Copies are made of a URL's first file. A bad path is one item's fault, so another item may still have the URL. */
async function nextSource(source: Source, outcome: Outcome): Source {
  const [earlier, result] = await Promise.all([source, outcome.catch(() => undefined)]);
  const keepsEarlier =
    (earlier !== undefined && 'path' in earlier) || (result instanceof Failed && result.code === 'bad-path');
  return keepsEarlier ? earlier : result;
}

/** Turns the failure of one file into an outcome. */
async function catchFailure({ url, context }: Wanted, work: () => Outcome): Outcome {
  try {
    return await work();
  } catch (error) {
    // A download that was torn down has not failed: its item must not go on without it.
    context.signal.throwIfAborted();
    if (!(error instanceof PageError) || error.code === 'closed') throw error;
    if (error.code === 'disk') throw error.cause;
    return new Failed(url, error);
  }
}
