import fs from 'node:fs';
import { promisify } from 'node:util';
import { DatabaseSync } from '@photostructure/sqlite';

export type Statement = ReturnType<InstanceType<typeof DatabaseSync>['prepare']>;

const fdatasync = promisify(fs.fdatasync);
const PAGE_BYTES = 2048;
/** The file is read, not mapped, so this is all the memory that a job of any size takes. */
const CACHE_KB = 8192;
/** The write-ahead log is copied into the file once it has this many pages. */
const LOG_PAGES = 8000;
/** A reader and the writer wait for each other only while the log is being made or removed. */
const BUSY_MS = 5000;

/**
 * An SQLite file with a write-ahead log. SQLite would wait for the disk on the crawl's thread, so it only writes to
 * the system's cache, and `commit` does the waiting in the order that SQLite's own would have.
 * A transaction is always open: outside one, each read would take and free a file lock.
 */
export class SqliteFile {
  readonly #sqlite: InstanceType<typeof DatabaseSync>;
  /** Those of a writer. */
  #descriptors: { file: number; log: number } | undefined;
  #logSize: Statement | undefined;

  private constructor(path: string, readOnly: boolean) {
    this.#sqlite = new DatabaseSync(path, { readOnly, timeout: BUSY_MS, returnArrays: true });
  }

  /** Sees the file as it is now, whatever another process goes on to write. */
  static toRead(path: string): SqliteFile {
    return new SqliteFile(path, true).#setUp((file) => file.exec('BEGIN'));
  }

  static toWrite(path: string): SqliteFile {
    // The log gets the file's mode.
    if (!fs.existsSync(path)) fs.writeFileSync(path, '', { mode: 0o600 });
    return new SqliteFile(path, false).#setUp((file) => {
      file.exec(`PRAGMA page_size = ${PAGE_BYTES}; PRAGMA cache_size = -${CACHE_KB}; PRAGMA synchronous = NORMAL`);
      // A journal that a kill left on disk would keep readers out.
      if (!fs.existsSync(`${path}-wal`)) file.exec('PRAGMA journal_mode = MEMORY');
      file.exec('PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; PRAGMA schema_version');
      file.exec(`PRAGMA journal_size_limit = ${2 * LOG_PAGES * PAGE_BYTES}`);
      file.#logSize = file.prepare('PRAGMA wal_checkpoint(NOOP)');
      file.#descriptors = { log: fs.openSync(`${path}-wal`, 'r+'), file: fs.openSync(path, 'r+') };
      file.exec('BEGIN');
    });
  }

  exec(sql: string): void {
    this.#sqlite.exec(sql);
  }

  prepare(sql: string): Statement {
    return this.#sqlite.prepare(sql);
  }

  /** Resolves once all that was written survives a power cut. Nothing may be written meanwhile. */
  async commit(): Promise<void> {
    const { file, log } = this.#descriptors!;
    this.exec('COMMIT');
    const [, pages] = this.#logSize!.get() as [busy: number, pages: number];
    this.exec('BEGIN');
    await fdatasync(log);
    if (pages < LOG_PAGES) return;
    this.exec('COMMIT; PRAGMA synchronous = OFF; PRAGMA wal_checkpoint(PASSIVE); PRAGMA synchronous = NORMAL; BEGIN');
    // The next commit writes over the log.
    await fdatasync(file);
  }

  close(): void {
    const descriptors = Object.values(this.#descriptors ?? {});
    this.#descriptors = undefined;
    try {
      // The binding keeps the connection, with its locks, until its statements are collected.
      if (this.#sqlite.isTransaction) this.exec('ROLLBACK');
      // At rest the job is one file, which can be read without making others beside it.
      if (descriptors.length > 0) this.exec('PRAGMA busy_timeout = 0; PRAGMA journal_mode = MEMORY');
    } catch {
      // Somebody is reading, or the disk is full. The log stays, as after a kill.
    }
    this.#sqlite.close();
    // Not sooner: closing any descriptor of a file drops SQLite's locks on it.
    for (const descriptor of descriptors) fs.closeSync(descriptor);
  }

  #setUp(work: (file: SqliteFile) => void): SqliteFile {
    try {
      work(this);
      return this;
    } catch (error) {
      this.close();
      throw error;
    }
  }
}
