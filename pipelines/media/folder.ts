import { createHash, hash, randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { mkdir, open, opendir, rm, stat, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname, join, resolve } from 'node:path';

const DRAFT = /^\.crawlpipe-(\w+)-(\d+)-[\w-]+\.part/;
/** A download that has not grown for this long belongs to nobody, on whichever machine it began. */
const ABANDONED_MS = 60 * 60_000;
const READ_BYTES = 256 * 1024;

/**
 * A store on disk. A file is written as a hidden draft and then renamed, so no reader or crash sees half of one.
 * Short calls are synchronous: in the thread pool they would wait behind images, and cost more than their work.
 */
export class Folder {
  readonly root: string;
  readonly #machine = hash('sha1', hostname()).slice(0, 8);
  readonly #published = new Set<string>();

  constructor(root: string) {
    this.root = resolve(root);
  }

  /** Makes the folder, proves that it takes files, and clears away the drafts of processes that were killed. */
  async open(): Promise<void> {
    await mkdir(this.root, { recursive: true });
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

  /** Lends `use` the name of a draft, and removes whatever is left under it. */
  async withDraft<T>(use: (draft: string) => Promise<T>): Promise<T> {
    const draft = this.locate(`.crawlpipe-${this.#machine}-${process.pid}-${randomUUID()}.part`);
    try {
      return await use(draft);
    } finally {
      if (!this.#published.delete(draft)) await rm(draft, { force: true });
    }
  }

  async publish(draft: string, path: string): Promise<void> {
    const target = this.locate(path);
    try {
      renameSync(draft, target);
    } catch {
      mkdirSync(dirname(target), { recursive: true });
      renameSync(draft, target);
    }
    this.#published.add(draft);
  }

  write(path: string, bytes: Uint8Array): Promise<void> {
    return this.withDraft(async (draft) => {
      writeFileSync(draft, bytes);
      await this.publish(draft, path);
    });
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
