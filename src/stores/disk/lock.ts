import { closeSync, existsSync, openSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';

// Node has no file locks, so SQLite takes one on an empty file. The kernel drops it when its process dies, and no
// process id is involved, so neither a reused id nor a container can mislead it.

const SQLITE_BUSY = 5;
/** Outlasts a look by `isLocked`, and the last moments of a process that was just killed. */
const PATIENCE_MS = 300;

/** Takes the lock and returns the function that frees it, or `undefined` if it is held. */
export function takeLock(path: string): (() => void) | undefined {
  // Closing any descriptor of a file drops this process's locks on it, so one that exists is left to SQLite.
  if (!existsSync(path)) closeSync(openSync(path, 'a', 0o600));
  const file = new DatabaseSync(path, { timeout: PATIENCE_MS });
  if (succeeds(file, 'PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')) return () => file.close();
  file.close();
  return undefined;
}

export function isLocked(path: string): boolean {
  if (!existsSync(path)) return false;
  const file = new DatabaseSync(path, { readOnly: true });
  const isFree = succeeds(file, 'PRAGMA schema_version');
  file.close();
  return !isFree;
}

function succeeds(file: InstanceType<typeof DatabaseSync>, sql: string): boolean {
  try {
    file.exec(sql);
    return true;
  } catch (error) {
    if ((error as { errcode?: number }).errcode === SQLITE_BUSY) return false;
    file.close();
    throw error;
  }
}
