import fs from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';

/** What a system says that cannot sync folders at all, or to a user who may not read this one. */
const CANNOT_SYNC_FOLDER = new Set(['EACCES', 'EBADF', 'EINVAL', 'EISDIR', 'ENOTSUP', 'EPERM']);
/** Windows syncs only what is open for writing. Elsewhere that would refuse a store's read-only files. */
const MODE = process.platform === 'win32' ? 'r+' : 'r';

/** Resolves once a file's bytes, or a folder's entries, would survive a power cut. */
export async function syncToDisk(path: string): Promise<void> {
  const fd = fs.openSync(path, MODE);
  await promisify(fs.fsync)(fd).finally(() => fs.closeSync(fd));
}

/** Syncs the folder entries of files. All that are asked for while one round runs share the next round. */
export class EntrySync {
  readonly #top: string;
  readonly #waiting = new Set<string>();
  #running: Promise<unknown> = Promise.resolve();
  #next: Promise<unknown> | undefined;

  /** `top` is the highest folder that may have a new entry. */
  constructor(top: string) {
    this.#top = top;
  }

  /** Any folder on the way to a file may be new, so all of them are synced. One that is unchanged costs little. */
  async sync(files: readonly string[]): Promise<void> {
    for (let path of files) {
      while (path.length > this.#top.length) this.#waiting.add((path = dirname(path)));
    }
    await (this.#next ??= this.#running.then(() => this.#startRound()));
  }

  #startRound(): Promise<unknown> {
    const round = Promise.all([...this.#waiting].map(syncFolder));
    this.#waiting.clear();
    this.#next = undefined;
    this.#running = round.catch(() => {});
    return round;
  }
}

/** Makes the name of a new, renamed or removed file outlive a power cut. */
export const syncFolderOf = (file: string): Promise<void> => syncFolder(dirname(file));

async function syncFolder(path: string): Promise<void> {
  await syncToDisk(path).catch((error: NodeJS.ErrnoException) => {
    if (!CANNOT_SYNC_FOLDER.has(error.code ?? '')) throw error;
  });
}
