import { createHash } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, renameSync, type Stats, statSync } from 'node:fs';
import { open, opendir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { syncToDisk } from '../../src/index.js';
import { checkWritable, nearestExisting } from '../existing.js';
import { EntrySync } from './disk-sync.js';
import type { Storage, Stored } from './storage.js';

const READ_BYTES = 256 * 1024;

/** Storage on disk. Short calls are synchronous: in the thread pool they would cost more than their work. */
export class FolderStorage implements Storage {
  readonly #root: string;
  readonly #entries: EntrySync;

  constructor(root: string) {
    this.#root = root;
    this.#entries = new EntrySync(nearestExisting(dirname(root)));
  }

  async check(): Promise<void> {
    checkWritable(join(this.#root, '.crawlpipe-check'));
  }

  async find(path: string): Promise<Stored | undefined> {
    const file = join(this.#root, path);
    const found = fileAt(file);
    // A power cut can leave an empty file.
    return found?.size
      ? { size: found.size, mtimeMs: found.mtimeMs, checksum: (signal) => checksumOf(file, signal) }
      : undefined;
  }

  async *list(start: string): AsyncGenerator<string> {
    const at = start.lastIndexOf('/') + 1;
    const folder = join(this.#root, start.slice(0, at));
    if (!existsSync(folder)) return;
    for await (const { name } of await opendir(folder, { bufferSize: 1024 }))
      if (name.startsWith(start.slice(at))) yield name;
  }

  async fetch(path: string): Promise<string> {
    return join(this.#root, path);
  }

  async publish(draft: string, path: string, { durable }: { durable?: boolean | undefined }): Promise<void> {
    const target = join(this.#root, path);
    const replaced = fileAt(target);
    if (replaced !== undefined) chmodSync(draft, replaced.mode);
    if (durable) await syncToDisk(draft);
    try {
      renameSync(draft, target);
    } catch {
      mkdirSync(dirname(target), { recursive: true });
      renameSync(draft, target);
    }
  }

  async sync(paths: readonly string[], { bytes } = { bytes: false }): Promise<void> {
    const files = paths.map((path) => join(this.#root, path));
    await Promise.all([this.#entries.sync(files), ...(bytes ? files.map(syncToDisk) : [])]);
  }

  remove(path: string): Promise<void> {
    return rm(join(this.#root, path), { force: true });
  }

  close(): void {}
}

function fileAt(path: string): Stats | undefined {
  try {
    const found = statSync(path, { throwIfNoEntry: false });
    return found?.isFile() ? found : undefined;
  } catch {
    // No file can have this name.
    return undefined;
  }
}

/** The MD5 of a file. One buffer is used over and over, so a huge file leaves no garbage behind. */
export async function checksumOf(file: string, signal?: AbortSignal): Promise<string> {
  const md5 = createHash('md5');
  const buffer = Buffer.allocUnsafeSlow(Math.min(statSync(file).size + 1, READ_BYTES));
  const handle = await open(file);
  try {
    for (;;) {
      signal?.throwIfAborted();
      const { bytesRead } = await handle.read(buffer);
      if (bytesRead === 0) return md5.digest('hex');
      md5.update(buffer.subarray(0, bytesRead));
    }
  } finally {
    await handle.close();
  }
}
