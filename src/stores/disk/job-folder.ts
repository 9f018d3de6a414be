import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { CrawlError, usageError } from '../../model/errors.js';
import { Damage } from '../damage.js';
import { isLocked, takeLock } from './lock.js';

/** Covers the files, the database's keys and values, the request codec and the layout of a Bloom filter. */
export const FORMAT = 2;
const MARKER = 'crawlpipe.json';
/** The marker has this name until the job is whole, so a creation that was cut short is simply done again. */
const DRAFT = 'crawlpipe.json.new';
const DATABASE = 'job.db';
const FORMAT_1_DATABASE = 'job.mdb';
const LOCK = 'job.lock';
const HARMLESS = new Set([LOCK, 'uploads', 'lost+found', '.DS_Store', '.gitignore', '.gitkeep', '.keep', 'Thumbs.db']);

/** The files of a job. */
export class JobFolder {
  /** As the user wrote it. */
  readonly name: string;
  readonly path: string;
  readonly database: string;
  readonly format1Database: string;
  readonly leaseLog: string;
  #unlock: (() => void) | undefined;

  constructor(name: string) {
    this.name = name;
    this.path = resolve(name);
    this.database = this.#file(DATABASE);
    this.format1Database = this.#file(FORMAT_1_DATABASE);
    this.leaseLog = this.#file('job.leases');
  }

  get isInUse(): boolean {
    return isLocked(this.#file(LOCK));
  }

  /** The format of the job that is here, if one is. Throws if it cannot be used. */
  format(): number | undefined {
    const has = (name: string): boolean => fs.existsSync(this.#file(name));
    if (has(DRAFT) || ![MARKER, DATABASE, FORMAT_1_DATABASE].some(has)) return undefined;
    if (!has(MARKER)) throw new Damage(`${MARKER} is missing`);
    const format = this.#readMarker();
    const database = format === FORMAT ? DATABASE : FORMAT_1_DATABASE;
    if (!has(database)) throw new Damage(`${database} is missing`);
    return format;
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
    this.#writeMarker(DRAFT);
    syncFolder(this.path);
    this.removeDatabase();
    fs.rmSync(this.leaseLog, { force: true });
  }

  completeJob(): void {
    fs.renameSync(this.#file(DRAFT), this.#file(MARKER));
    syncFolder(this.path);
    syncFolder(dirname(this.path));
  }

  /** Until the marker changes, the job is whole in its old format, so an upgrade that was cut short is done again. */
  completeUpgrade(): void {
    this.#writeMarker(`${MARKER}.next`);
    syncFolder(this.path);
    fs.renameSync(this.#file(`${MARKER}.next`), this.#file(MARKER));
    syncFolder(this.path);
  }

  removeDatabase(): void {
    for (const suffix of ['', '-wal', '-shm']) fs.rmSync(this.database + suffix, { force: true });
  }

  removeFormat1Database(): void {
    for (const suffix of ['', '-lock']) fs.rmSync(this.format1Database + suffix, { force: true });
  }

  #file(name: string): string {
    return join(this.path, name);
  }

  #refuseOtherThings(): void {
    const stats = fs.statSync(this.path, { throwIfNoEntry: false });
    if (stats === undefined) return;
    if (!stats.isDirectory()) throw usageError(`${this.name} is a file, and a job needs a folder. Name another.`);
    const names = fs.readdirSync(this.path).filter((name) => !HARMLESS.has(name));
    if (names.length === 0 || names.some((name) => [MARKER, DRAFT, DATABASE, FORMAT_1_DATABASE].includes(name))) return;
    throw usageError(
      `${this.name} is not a job: it holds other things, such as ${names[0]}. Name a new or empty folder for the job.`,
    );
  }

  #writeMarker(name: string): void {
    fs.writeFileSync(this.#file(name), `${JSON.stringify({ format: FORMAT })}\n`, { mode: 0o600, flush: true });
  }

  #readMarker(): number {
    const format = (JSON.parse(fs.readFileSync(this.#file(MARKER), 'utf8')) as { format?: unknown } | null)?.format;
    if (format === FORMAT || format === 1) return format;
    if (typeof format !== 'number' || format < FORMAT) throw new Damage(`${MARKER} names no known format`);
    throw new CrawlError(
      'job-format',
      `The job in ${this.name} has format ${format}, from a newer crawlpipe; this one reads ${FORMAT}. Upgrade crawlpipe.`,
    );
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
