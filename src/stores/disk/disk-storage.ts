import { randomUUID } from 'node:crypto';
import type { CrawlError } from '../../model/errors.js';
import type { Carried, StoreOptions } from '../../model/store.js';
import type { JobContents, Storage } from '../storage.js';
import { Database } from './database.js';
import { DiskQueues } from './disk-queues.js';
import { exactMembers, seenPages } from './disk-seen.js';
import { checkSeen, type DiskHeader, newHeader, readHeader } from './disk-header.js';
import { jobError } from './job-errors.js';
import { FORMAT, JobFolder } from './job-folder.js';
import { LeaseLog, type Trace, tracesIn } from './lease-log.js';
import { SPACE } from './keys.js';
import { Suspects } from './suspects.js';
import { DiskDelayed, DiskTable, HexTable, toChange } from './tables.js';

/** A job in a folder. */
export class DiskStorage implements Storage {
  readonly durable = true;
  readonly #folder: JobFolder;
  readonly #options: StoreOptions;
  #database: Database | undefined;
  #leaseLog: LeaseLog | undefined;
  #suspects: Suspects | undefined;
  #header!: DiskHeader;
  #lastSave: Promise<void> = Promise.resolve();
  #nextSave: Promise<void> | undefined;
  #closing: Promise<void> | undefined;
  /** After any error, memory may be ahead of the disk or half changed, so nothing more is saved. */
  #failure: CrawlError | undefined;

  constructor(dir: string, options: StoreOptions) {
    this.#folder = new JobFolder(dir);
    this.#options = options;
  }

  async open(): Promise<JobContents> {
    try {
      const folder = this.#folder;
      const fresh = newHeader(randomUUID(), this.#options.seen);
      folder.enter();
      this.#header = readHeader(await this.#openDatabase(fresh));
      checkSeen(this.#header, this.#options, folder.name);
      const traces = tracesIn(folder.leaseLog);
      this.#leaseLog = new LeaseLog(folder.leaseLog);
      return this.#contents(traces);
    } catch (error) {
      throw this.#fail(error);
    }
  }

  async reset(runId: string, carried?: Carried): Promise<JobContents> {
    await this.flush();
    const { seen, sequence } = this.#header;
    // Keys are never used twice, so an old trace cannot be taken for a new request's.
    this.#header = { ...newHeader(runId, this.#options.seen ?? seen), sequence, counts: { ...carried?.counts } };
    const metadata = [...(carried?.metadata ?? [])].map(([name, text]) => toChange(SPACE.metadata, name, text));
    await this.#inTurn((database) =>
      database.replaceAll([[SPACE.header, JSON.stringify(this.#header)], ...metadata], carried !== undefined),
    );
    return this.use(() => this.#contents([]));
  }

  use<T>(work: () => T): T {
    if (this.#failure !== undefined) throw this.#failure;
    try {
      return work();
    } catch (error) {
      throw this.#fail(error);
    }
  }

  /** One transaction is under way at a time, and the next takes all that has been changed meanwhile. */
  flush(): Promise<void> {
    return (this.#nextSave ??= this.#inTurn((database) => this.#save(database)));
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  /** Makes the job, or brings it to this format, if need be. */
  async #openDatabase(fresh: DiskHeader): Promise<Database> {
    const folder = this.#folder;
    const format = folder.format();
    if (format === undefined) folder.beginJob();
    else if (format < FORMAT) folder.removeDatabase();
    const database = (this.#database = new Database(folder.database, format === FORMAT ? 'write' : 'create'));
    if (format === undefined) {
      await database.replaceAll([[SPACE.header, JSON.stringify(fresh)]]);
      folder.completeJob();
    } else if (format < FORMAT) {
      this.#options.log.info(`Upgrading the job in ${folder.name} to format ${FORMAT}.`);
      const { changesFromFormat1 } = await import('./format-1.js');
      await database.replaceAll(changesFromFormat1(folder.format1Database));
      readHeader(database);
      folder.completeUpgrade();
    }
    folder.removeFormat1Database();
    return database;
  }

  #contents(traces: readonly Trace[]): JobContents {
    const database = this.#database!;
    const header = this.#header;
    this.#suspects = new Suspects(database, this.#leaseLog!, traces, (error) => this.#fail(error));
    return {
      header,
      queues: new DiskQueues(database, header, this.#suspects, this.#options.order),
      delayed: new DiskDelayed(database, header),
      pages: seenPages(database, header),
      items: exactMembers(database, SPACE.items, false),
      claims: new DiskTable(database, SPACE.claims),
      remembered: new DiskTable(database, SPACE.remembered),
      failed: new DiskTable(database, SPACE.failed),
      pauses: new DiskTable(database, SPACE.pauses),
      metadata: new DiskTable(database, SPACE.metadata),
      history: {
        pages: new HexTable(database, SPACE['page history']),
        links: new HexTable(database, SPACE['link history']),
        items: new HexTable(database, SPACE['item history']),
      },
    };
  }

  #save(database: Database): Promise<void> {
    this.#nextSave = undefined;
    database.set(SPACE.header, JSON.stringify(this.#header));
    return database.save();
  }

  #inTurn(write: (database: Database) => Promise<void>): Promise<void> {
    return (this.#lastSave = this.#lastSave
      .then(() => this.use(() => write(this.#database!)))
      .catch((error: unknown) => Promise.reject(this.#fail(error))));
  }

  #fail(error: unknown): CrawlError {
    return (this.#failure ??= jobError(this.#folder.name, error));
  }

  async #close(): Promise<void> {
    this.#suspects?.stop();
    // Whoever waited for a save has had its error, and claims that nobody waited for can be made again.
    await (this.#database?.hasChanges ? this.flush() : this.#lastSave).catch(() => {});
    this.#fail(new Error('it is closed'));
    try {
      this.#leaseLog?.close();
      this.#database?.close();
    } finally {
      this.#folder.leave();
    }
  }
}
