import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CrawlError, usageError } from '../../model/errors.js';
import { faultIn } from './database-check.js';
import { damaged } from './job-errors.js';
import { savedSizeIn } from './lease-log.js';
import { isLocked, takeLock } from './lock.js';

/** Covers the files, the database's keys and values, the request codec and the layout of a Bloom filter. */
const FORMAT = 1;
const MARKER = 'crawlpipe.json';
/** The marker has this name until the job is whole, so a creation that was cut short is simply done again. */
const DRAFT = 'crawlpipe.json.new';
const DATABASE = 'job.mdb';
const LOCK = 'job.lock';
const HARMLESS = new Set([LOCK, 'lost+found', '.DS_Store', '.gitignore', '.gitkeep', '.keep', 'Thumbs.db']);

/** The files of a job. */
export class JobFolder {
  /** As the user wrote it. */
  readonly name: string;
  readonly path: string;
  readonly database: string;
  readonly leaseLog: string;
  #unlock: (() => void) | undefined;

  constructor(name: string) {
    this.name = name;
    this.path = resolve(name);
    this.database = this.#file(DATABASE);
    this.leaseLog = this.#file('job.leases');
  }

  get isInUse(): boolean {
    return isLocked(this.#file(LOCK));
  }

  /** Whether there is a job here. Throws if there is one that cannot be used. */
  holdsJob(): boolean {
    if (fs.existsSync(this.#file(DRAFT))) return false;
    if (!fs.existsSync(this.#file(MARKER)) && !fs.existsSync(this.database)) return false;
    this.#checkFormat();
    this.#checkDatabase();
    return true;
  }

  /** Makes the folder if need be, and keeps other processes out of it until `leave`. */
  enter(): void {
    this.#refuseOtherThings();
    fs.mkdirSync(dirname(this.path), { recursive: true });
    fs.mkdirSync(this.path, { recursive: true, mode: 0o700 });
    // A mounted volume may belong to another user. The files are private all the same.
    if (fs.statSync(this.path).uid === process.getuid?.()) fs.chmodSync(this.path, 0o700);
    this.#unlock = takeLock(this.#file(LOCK));
    if (this.#unlock !== undefined) return;
    const advice = 'Wait for it to end, or stop it. To share one crawl among processes, use a redis:// job.';
    throw new CrawlError('job-locked', `The job in ${this.name} is in use by another process. ${advice}`);
  }

  leave(): void {
    this.#unlock?.();
    this.#unlock = undefined;
  }

  beginJob(): void {
    fs.writeFileSync(this.#file(DRAFT), `${JSON.stringify({ format: FORMAT })}\n`, { mode: 0o600, flush: true });
    syncFolder(this.path);
    for (const file of [this.database, this.leaseLog]) fs.rmSync(file, { force: true });
  }

  completeJob(): void {
    fs.renameSync(this.#file(DRAFT), this.#file(MARKER));
    syncFolder(this.path);
    syncFolder(dirname(this.path));
  }

  #file(name: string): string {
    return join(this.path, name);
  }

  #refuseOtherThings(): void {
    const stats = fs.statSync(this.path, { throwIfNoEntry: false });
    if (stats === undefined) return;
    if (!stats.isDirectory()) throw usageError(`${this.name} is a file, and a job needs a folder. Name another.`);
    const names = fs.readdirSync(this.path).filter((name) => !HARMLESS.has(name));
    if (names.length === 0 || names.some((name) => [MARKER, DRAFT, DATABASE].includes(name))) return;
    throw usageError(
      `${this.name} is not a job: it holds other things, such as ${names[0]}. Name a new or empty folder for the job.`,
    );
  }

  #checkFormat(): void {
    if (!fs.existsSync(this.#file(MARKER))) throw damaged(this.name, `${MARKER} is missing`);
    const format = (JSON.parse(fs.readFileSync(this.#file(MARKER), 'utf8')) as { format?: unknown } | null)?.format;
    if (format === FORMAT) return;
    if (typeof format !== 'number' || format < FORMAT) throw damaged(this.name, `${MARKER} names no known format`);
    throw new CrawlError(
      'job-format',
      `The job in ${this.name} has format ${format}, from a newer crawlpipe; this one reads ${FORMAT}. Upgrade crawlpipe.`,
    );
  }

  #checkDatabase(): void {
    if (!fs.existsSync(this.database)) throw damaged(this.name, `${DATABASE} is missing`);
    const fault = faultIn(this.database, savedSizeIn(this.leaseLog));
    // Another process that is at work changes pages under the reader's eyes, and has made this check itself.
    if (fault !== undefined && (this.#unlock !== undefined || !this.isInUse))
      throw damaged(this.name, `${DATABASE} ${fault}`);
  }
}

/** Makes the names in a folder survive a power cut. Windows cannot, and does not need to. */
function syncFolder(path: string): void {
  if (process.platform === 'win32') return;
  const fd = fs.openSync(path, 'r');
  try {
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}
