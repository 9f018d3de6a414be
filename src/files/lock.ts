import { hash } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, constants, existsSync, openSync, realpathSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { CrawlError } from '../model/errors.js';

/** `open` takes an exclusive `flock` with this flag on macOS and the BSDs. Node has no name for it. */
const O_EXLOCK = 0x20;

/**
 * Keeps other crawls on this machine from writing to `path`, whose folder must exist, and resolves to the function
 * that frees it. Rejects with `output-in-use` if one does so now. The kernel holds the lock and drops it when the
 * process dies, so none is ever stale.
 *
 * @example
 * const unlock = await lockFile('posts.xml');
 */
export async function lockFile(path: string, name = path): Promise<() => void> {
  // The folder's inode is the same through every link and mount that leads to it, and outlives a renamed draft.
  const real = existsSync(path) ? realpathSync.native(path) : path;
  const { dev, ino } = statSync(dirname(real), { bigint: true });
  const key = `crawlpipe-${hash('sha1', `${dev}:${ino}:${basename(real)}`)}`;
  try {
    if (process.platform === 'linux') return await listen(`\0${key}`);
    if (process.platform === 'win32') return await listen(`\\\\.\\pipe\\${key}`);
    const fd = openSync(join(tmpdir(), key), constants.O_CREAT | constants.O_NONBLOCK | O_EXLOCK, 0o600);
    return () => closeSync(fd);
  } catch (cause) {
    if (!['EADDRINUSE', 'EAGAIN'].includes((cause as NodeJS.ErrnoException).code ?? '')) throw cause;
    const message = `another crawl is writing to ${name}. Wait for it to end, or name another output.`;
    throw new CrawlError('output-in-use', message, { cause });
  }
}

/** A name that only one socket can have, and that leaves no file behind. Unlike a job's lock, it needs no native code. */
async function listen(path: string): Promise<() => void> {
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen({ path, exclusive: true }), 'listening');
  return () => void server.close();
}

/**
 * Throws `output-changed` unless `path` still leads to the file that `opened` describes, with `size` bytes if that is
 * given. Writes to a file that was deleted or replaced succeed, and are lost.
 *
 * @example
 * checkSameFile('posts.xml', await handle.stat({ bigint: true }));
 */
export function checkSameFile(path: string, opened: { dev: bigint; ino: bigint }, size?: number): void {
  const now = statSync(path, { bigint: true, throwIfNoEntry: false });
  const isSame = now?.ino === opened.ino && now.dev === opened.dev;
  if (isSame && (size === undefined || Number(now.size) === size)) return;
  const what = now === undefined ? 'deleted or moved' : isSame ? 'changed by another program' : 'replaced';
  const message = `${path} was ${what} while the crawl was writing to it, so it may lack rows. Put it back, or crawl again.`;
  throw new CrawlError('output-changed', message);
}
