import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import type { CrawlError } from '../../model/errors.js';
import type { StoreOptions } from '../../model/store.js';
import type { Contents, Storage } from '../storage.js';
import { Database } from './database.js';
import { DiskQueues } from './disk-queues.js';
import { exactMembers, seenPages } from './disk-seen.js';
import { checkSeen, type Header, newHeader, readHeader } from './header.js';
import { jobError } from './job-errors.js';
import { JobFolder } from './job-folder.js';
import { LeaseLog, type Trace, tracesIn } from './lease-log.js';
import { SPACE } from './keys.js';
import { Suspects } from './suspects.js';
import { DiskDelayed, DiskTable } from './tables.js';

/** A job in a folder. */
export class DiskStorage implements Storage {
  readonly durable = true;
  readonly #folder: JobFolder;
  readonly #options: StoreOptions;
  #database: Database | undefined;
  #leaseLog: LeaseLog | undefined;
  #suspects: Suspects | undefined;
  #header!: Header;
  #lastSave: Promise<void> = Promise.resolve();
  #nextSave: Promise<void> | undefined;
  #closing: Promise<void> | undefined;
  /** After any error, memory may be ahead of the disk or half changed, so nothing more is saved. */
  #failure: CrawlError | undefined;

  constructor(dir: string, options: StoreOptions) {
    this.#folder = new JobFolder(dir);
    this.#options = options;
  }

  async open(): Promise<Contents> {
    try {
      const folder = this.#folder;
      const fresh = newHeader(randomUUID(), this.#options.seen);
      folder.enter();
      const isNew = !folder.holdsJob();
      if (isNew) folder.beginJob();
      this.#database = new Database(folder.database, false);
      if (isNew) {
        this.#database.replaceAll(SPACE.header, JSON.stringify(fresh));
        folder.completeJob();
      }
      await this.#database.recover();
      this.#header = readHeader(this.#database, folder.name);
      checkSeen(this.#header, this.#options, folder.name);
      const traces = tracesIn(folder.leaseLog);
      this.#leaseLog = new LeaseLog(folder.leaseLog);
      return this.#contents(traces);
    } catch (error) {
      throw this.#fail(error);
    }
  }

  async reset(runId: string): Promise<Contents> {
    await this.flush();
    return this.use(() => {
      const { seen, sequence } = this.#header;
      // Keys are never used twice, so an old trace cannot be taken for a new request's.
      this.#header = { ...newHeader(runId, this.#options.seen ?? seen), sequence };
      this.#database!.replaceAll(SPACE.header, JSON.stringify(this.#header));
      return this.#contents([]);
    });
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
    return (this.#nextSave ??= this.#lastSave = this.#lastSave.then(() => this.#save()));
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  #contents(traces: readonly Trace[]): Contents {
    const database = this.#database!;
    const header = this.#header;
    this.#suspects = new Suspects(database, this.#leaseLog!, traces, (error) => this.#fail(error));
    return {
      ledger: header.ledger,
      queues: new DiskQueues(database, header, this.#suspects, this.#options.order),
      delayed: new DiskDelayed(database, header),
      pages: seenPages(database, header),
      items: exactMembers(database, SPACE.items, false),
      claims: new DiskTable(database, SPACE.claims),
      remembered: new DiskTable(database, SPACE.remembered),
      failed: new DiskTable(database, SPACE.failed),
      pauses: new DiskTable(database, SPACE.pauses),
      notes: new DiskTable(database, SPACE.notes),
    };
  }

  async #save(): Promise<void> {
    this.#nextSave = undefined;
    const database = this.#database!;
    this.use(() => database.set(SPACE.header, JSON.stringify(this.#header)));
    try {
      await database.save();
      this.#leaseLog!.writeSavedSize(statSync(this.#folder.database).size);
    } catch (error) {
      throw this.#fail(error);
    }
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
      await this.#database?.close();
    } finally {
      this.#folder.leave();
    }
  }
}
