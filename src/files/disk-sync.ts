import fs from 'node:fs';
import { promisify } from 'node:util';

/** What a system says that cannot sync folders at all, or to a user who may not read this one. */
const CANNOT_SYNC_FOLDER = new Set(['EACCES', 'EBADF', 'EINVAL', 'EISDIR', 'ENOTSUP', 'EPERM']);
/** Windows syncs only what is open for writing. Elsewhere that would refuse read-only files. */
const MODE = process.platform === 'win32' ? 'r+' : 'r';

/**
 * Resolves once a file's bytes, or the names in a folder, would survive a power cut.
 *
 * @example
 * await syncToDisk(dirname(newFile));
 */
export async function syncToDisk(path: string): Promise<void> {
  try {
    const fd = fs.openSync(path, MODE);
    await promisify(fs.fsync)(fd).finally(() => fs.closeSync(fd));
  } catch (error) {
    if (!CANNOT_SYNC_FOLDER.has((error as NodeJS.ErrnoException).code ?? '') || !fs.statSync(path).isDirectory())
      throw error;
  }
}
