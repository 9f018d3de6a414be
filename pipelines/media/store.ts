import { hash, randomUUID } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { mkdir, opendir, rm, stat, writeFile } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { join, posix, resolve } from 'node:path';
import QuickLRU from 'quick-lru';
import { DEFAULT_WAIT_MS, type Waiting } from '../patience.js';
import { isBucket } from '../storage/address.js';
import { openStorage } from '../storage/open.js';
import type { Storage } from '../storage/storage.js';

const DRAFT = /^\.crawlpipe-(\w+)-(\d+)-[\w-]+\.part/;
/** A download that has not grown for this long belongs to nobody, on whichever machine it began. */
const ABANDONED_MS = 60 * 60_000;
/** Servers choose the extensions, and each costs a look for every new file. */
const MOST_EXTENSIONS = 200;

/** A folder or a bucket of media. A file is written as a hidden draft first, so no reader or crash sees half of one. */
export class MediaStore {
  readonly root: string;
  /** Set by `open`. */
  storage!: Storage;
  /** A stage is opened before it learns its crawl's logger and signal. */
  readonly #waiting = { waitMs: DEFAULT_WAIT_MS } as Waiting;
  readonly #drafts: string;
  readonly #machine = hash('sha1', hostname()).slice(0, 8);
  readonly #extensions = new QuickLRU<string, Promise<Set<string>>>({ maxSize: 1000 });

  constructor(root: string) {
    this.root = isBucket(root) ? root : resolve(root);
    this.#drafts = isBucket(root) ? tmpdir() : this.root;
  }

  /** Makes the folder, proves that it takes files, and clears away the drafts of processes that were killed. */
  async open(): Promise<void> {
    this.storage = await openStorage(this.root, this.#waiting);
    await mkdir(this.#drafts, { recursive: true });
    await this.withDraft((draft) => writeFile(draft, 'test'));
    await this.storage.check();
    for await (const { name } of await opendir(this.#drafts)) {
      // Among temporary files, a draft may be another user's.
      if (await this.#isAbandoned(name)) await rm(join(this.#drafts, name)).catch(() => {});
    }
  }

  /** Says whom to tell of a bucket that is away, and when to stop waiting for it. */
  serve({ log, signal }: Omit<Waiting, 'waitMs'>): void {
    Object.assign(this.#waiting, { log, signal });
  }

  /** The extensions that the file at `path` may have instead. A folder is listed once, and its names are not kept. */
  extensionsBeside(path: string): Promise<Set<string>> {
    // A bucket lists a few names as fast as it finds one, and all of them slowly.
    if (isBucket(this.root)) return extensionsIn(this.storage.list(path.replace(/\.[^./]*$/, '')));
    const folder = posix.dirname(path);
    // A folder that cannot be listed has nothing to reuse. If it cannot be written either, `publish` says so.
    const extensions =
      this.#extensions.get(folder) ?? extensionsIn(this.storage.list(`${folder}/`)).catch(() => new Set<string>());
    this.#extensions.set(folder, extensions);
    return extensions;
  }

  /** Lends `use` the name of a draft, and removes whatever is left under it. */
  async withDraft<T>(use: (draft: string) => Promise<T>, extension = ''): Promise<T> {
    const draft = join(this.#drafts, `.crawlpipe-${this.#machine}-${process.pid}-${randomUUID()}.part${extension}`);
    try {
      return await use(draft);
    } finally {
      if (existsSync(draft)) await rm(draft, { force: true });
    }
  }

  /** Lends `use` a file on this machine that has the bytes of a stored one. */
  withFile<T>(path: string, use: (file: string) => Promise<T>): Promise<T> {
    return this.withDraft(async (spare) => use(await this.storage.fetch(path, spare)));
  }

  async publish(draft: string, path: string, file: Parameters<Storage['publish']>[2]): Promise<void> {
    await this.storage.publish(draft, path, file);
    noteExtension(await this.#extensions.get(posix.dirname(path)), path);
  }

  write(path: string, bytes: Uint8Array, durable: boolean | undefined): Promise<void> {
    return this.withDraft(async (draft) => {
      writeFileSync(draft, bytes);
      await this.publish(draft, path, { durable });
    });
  }

  async #isAbandoned(name: string): Promise<boolean> {
    const [, machine, pid] = DRAFT.exec(name) ?? [];
    if (machine === undefined) return false;
    const localPid = machine === this.#machine ? Number(pid) : undefined;
    if (localPid !== undefined && !isRunning(localPid)) return true;
    // A restarted container gives its process the id of the killed one, whose drafts are older than this process.
    const maxAgeMs = localPid === process.pid ? process.uptime() * 1000 : ABANDONED_MS;
    const draft = await stat(join(this.#drafts, name)).catch(() => undefined);
    return draft !== undefined && draft.mtimeMs < Date.now() - Math.min(maxAgeMs, ABANDONED_MS);
  }
}

async function extensionsIn(names: AsyncIterable<string>): Promise<Set<string>> {
  const extensions = new Set<string>();
  for await (const name of names) if (!DRAFT.test(name)) noteExtension(extensions, name);
  return extensions;
}

function noteExtension(extensions: Set<string> | undefined, name: string): void {
  if (extensions !== undefined && extensions.size < MOST_EXTENSIONS) extensions.add(posix.extname(name));
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
