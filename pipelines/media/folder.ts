import { createHash, hash, randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { mkdir, open, opendir, rm, stat, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname, extname, join, resolve } from 'node:path';
import QuickLRU from 'quick-lru';
import { EntrySync, syncToDisk } from './disk-sync.js';

const DRAFT = /^\.crawlpipe-(\w+)-(\d+)-[\w-]+\.part/;
/** A download that has not grown for this long belongs to nobody, on whichever machine it began. */
const ABANDONED_MS = 60 * 60_000;
const READ_BYTES = 256 * 1024;
/** Servers choose the extensions, and each costs a look for every new file. */
const MOST_EXTENSIONS = 200;

/**
 * A store on disk. A file is written as a hidden draft and then renamed, so no reader or crash sees half of one.
 * Short calls are synchronous: in the thread pool they would wait behind images, and cost more than their work.
 */
export class Folder {
  readonly root: string;
  readonly #machine = hash('sha1', hostname()).slice(0, 8);
  readonly #published = new Set<string>();
  readonly #extensions = new QuickLRU<string, Promise<Set<string>>>({ maxSize: 1000 });
  #entries: EntrySync | undefined;

  constructor(root: string) {
    this.root = resolve(root);
  }

  /** Makes the folder, proves that it takes files, and clears away the drafts of processes that were killed. */
  async open(): Promise<void> {
    const firstMade = await mkdir(this.root, { recursive: true });
    this.#entries = new EntrySync(dirname(firstMade ?? this.root));
    await this.withDraft((draft) => writeFile(draft, 'test'));
    for await (const { name } of await opendir(this.root)) {
      if (await this.#isAbandoned(name)) await rm(this.locate(name), { force: true });
    }
  }

  locate(path: string): string {
    return join(this.root, path);
  }

  /** `undefined` unless a file with content is there. A power cut can leave an empty one. */
  find(path: string): Stats | undefined {
    try {
      const found = statSync(this.locate(path), { throwIfNoEntry: false });
      return found?.isFile() && found.size > 0 ? found : undefined;
    } catch {
      return undefined;
    }
  }

  /** The extensions in use in the folder that `path` lies in. It is listed once, and its names are not kept. */
  extensionsBeside(path: string): Promise<Set<string>> {
    const folder = dirname(this.locate(path));
    const extensions = this.#extensions.get(folder) ?? extensionsIn(folder);
    this.#extensions.set(folder, extensions);
    return extensions;
  }

  /** Lends `use` the name of a draft, and removes whatever is left under it. */
  async withDraft<T>(use: (draft: string) => Promise<T>): Promise<T> {
    const draft = this.locate(`.crawlpipe-${this.#machine}-${process.pid}-${randomUUID()}.part`);
    try {
      return await use(draft);
    } finally {
      if (!this.#published.delete(draft)) await rm(draft, { force: true });
    }
  }

  /** A `durable` file gets its name only once its bytes are on disk, or a resume could take half of one for whole. */
  async publish(draft: string, path: string, durable = false): Promise<void> {
    if (durable) await syncToDisk(draft);
    const target = this.locate(path);
    try {
      renameSync(draft, target);
    } catch {
      mkdirSync(dirname(target), { recursive: true });
      renameSync(draft, target);
    }
    this.#published.add(draft);
    noteExtension(await this.#extensions.get(dirname(target)), path);
  }

  write(path: string, bytes: Uint8Array, durable = false): Promise<void> {
    return this.withDraft(async (draft) => {
      writeFileSync(draft, bytes);
      await this.publish(draft, path, durable);
    });
  }

  /** Puts the bytes of files on disk that were found here: the run that stored them may have had no job. */
  async syncBytes(paths: readonly string[]): Promise<void> {
    await Promise.all(paths.map((path) => syncToDisk(this.locate(path))));
  }

  /** Puts the names of files on disk. */
  async syncNames(paths: readonly string[]): Promise<void> {
    await this.#entries?.sync(paths.map((path) => this.locate(path)));
  }

  async #isAbandoned(name: string): Promise<boolean> {
    const [, machine, pid] = DRAFT.exec(name) ?? [];
    if (machine === undefined) return false;
    const localPid = machine === this.#machine ? Number(pid) : undefined;
    if (localPid !== undefined && !isRunning(localPid)) return true;
    // A restarted container gives its process the id of the killed one, whose drafts are older than this process.
    const maxAgeMs = localPid === process.pid ? process.uptime() * 1000 : ABANDONED_MS;
    const draft = await stat(this.locate(name)).catch(() => undefined);
    return draft !== undefined && draft.mtimeMs < Date.now() - Math.min(maxAgeMs, ABANDONED_MS);
  }
}

async function extensionsIn(folder: string): Promise<Set<string>> {
  const extensions = new Set<string>();
  // A folder that cannot be listed has nothing to reuse. If it cannot be written either, `publish` says so.
  const entries = await opendir(folder, { bufferSize: 1024 }).catch(() => []);
  for await (const { name } of entries) if (!DRAFT.test(name)) noteExtension(extensions, name);
  return extensions;
}

function noteExtension(extensions: Set<string> | undefined, name: string): void {
  if (extensions !== undefined && extensions.size < MOST_EXTENSIONS) extensions.add(extname(name));
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** The MD5 of a file. One buffer is used over and over, so a huge file leaves no garbage behind. */
export async function checksumOf(file: string, size: number, signal: AbortSignal): Promise<string> {
  const md5 = createHash('md5');
  const buffer = Buffer.allocUnsafeSlow(Math.min(size + 1, READ_BYTES));
  const handle = await open(file);
  try {
    for (;;) {
      signal.throwIfAborted();
      const { bytesRead } = await handle.read(buffer);
      if (bytesRead === 0) return md5.digest('hex');
      md5.update(buffer.subarray(0, bytesRead));
    }
  } finally {
    await handle.close();
  }
}
