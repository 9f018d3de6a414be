import { existsSync, mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { lockFile } from '../src/index.js';
import type { Opener } from './on-demand.js';

/** Inspects and opens the output at `path` so that no other crawl writes to it until it is closed. */
export async function locked(path: string, name: string, inspect: () => Promise<Opener> | Opener): Promise<Opener> {
  // A sink that is checked may never be opened or closed, so it cannot keep the lock in between.
  if (existsSync(dirname(path))) (await lockFile(path, name))();
  const inspected = versionOf(path);
  const open = await inspect();

  return async () => {
    mkdirSync(dirname(path), { recursive: true });
    const unlock = await lockFile(path, name);
    try {
      const writer = await (versionOf(path) === inspected ? open : await inspect())();
      return {
        receipt: writer.receipt,
        write: (rows) => writer.write(rows),
        async close(committed) {
          try {
            await writer.close(committed);
          } finally {
            unlock();
          }
        },
      };
    } catch (error) {
      unlock();
      throw error;
    }
  };
}

function versionOf(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
}
