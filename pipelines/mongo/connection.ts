import { type Db, type Document, MongoClient, MongoError, MongoNetworkError, MongoServerSelectionError } from 'mongodb';
import type { SinkContext } from '../../src/index.js';
import { answered, type Patience, patiently } from '../patience.js';

export interface MongoTarget {
  readonly name: string;
  readonly uri: string;
  readonly database: string;
  readonly collection: string;
  readonly key: readonly string[];
  readonly waitMs: number;
}

export interface WriteError {
  readonly index: number;
  readonly code: number;
  readonly errmsg: string;
}

/** The server's codes for a network fault, a shutdown, an election or a lagging replica. */
const PASSING = new Set([6, 7, 64, 89, 91, 134, 189, 262, 9001, 10_107, 11_600, 11_602, 13_435, 13_436]);
/** The codes that blame one document: a duplicate, a validator, its size, its `_id`, a value that an index refuses. */
const DOCUMENT_FAULTS = new Set([
  2, 9, 14, 15, 22, 28, 52, 53, 54, 55, 56, 57, 66, 121, 171, 10_334, 11_000, 16_746, 16_755, 16_756, 17_280, 17_419,
  17_420,
]);
/** How long one try waits for lagging secondaries, unless the URI says. */
const REPLICATION_MS = 10_000;

/**
 * Sends write commands. The driver's `bulkWrite` is not used: it reports a lost batch and a duplicate with one class,
 * and after a duplicate it drops the rest of an unordered call that it had to split.
 */
export class Connection {
  readonly db: Db;
  readonly #client: MongoClient;
  readonly #patience: Patience;
  #isStandalone: boolean | undefined;
  readonly #hangUp = (): void => void this.#client.close().catch(() => {});

  constructor(target: MongoTarget, { log, signal }: SinkContext) {
    const patience = /[?&]serverSelectionTimeoutMS=/i.test(target.uri) ? {} : { serverSelectionTimeoutMS: 4000 };
    this.#client = new MongoClient(target.uri, patience);
    this.db = this.#client.db(target.database);
    this.#patience = { name: target.name, waitMs: target.waitMs, log, signal, mayPass };
    signal.addEventListener('abort', this.#hangUp);
  }

  async isStandalone(): Promise<boolean> {
    if (this.#isStandalone !== undefined) return this.#isStandalone;
    const hello = await this.db.command({ hello: 1 });
    return (this.#isStandalone = hello['setName'] === undefined && hello['msg'] !== 'isdbgrid');
  }

  /** Resolves once the writes are in the server's journal, to the faults of single documents. */
  async send(command: Document, concern?: Document): Promise<WriteError[]> {
    this.#patience.signal.throwIfAborted();
    const writeConcern = concern ?? (await this.#writeConcern());
    const reply = await answered(this.#patience, this.db.command({ ...command, ordered: false, writeConcern }));
    const errors = (reply['writeErrors'] ?? []) as WriteError[];
    const general = errors.find(({ code }) => !DOCUMENT_FAULTS.has(code));
    if (general !== undefined) throw Object.assign(new MongoError(general.errmsg), { code: general.code });
    return errors;
  }

  /** Like `send`, but waits for a server that is away. The command must be safe to repeat. */
  sendPatiently(command: Document): Promise<WriteError[]> {
    return patiently(this.#patience, () => this.send(command));
  }

  async #writeConcern(): Promise<Document> {
    // A standalone server answers `w: 'majority'` before its journal is flushed, even with `j`.
    if (await this.isStandalone()) return { w: 1, j: true };
    const { w, wtimeoutMS } = this.#client.writeConcern ?? {};
    // A `wtimeout` of 0 would wait for ever.
    const longestMs = Math.max(1000, Math.min(this.#patience.waitMs, REPLICATION_MS));
    return { w: w || 'majority', j: true, wtimeout: wtimeoutMS ? Math.min(wtimeoutMS, longestMs) : longestMs };
  }

  async close(): Promise<void> {
    this.#patience.signal.removeEventListener('abort', this.#hangUp);
    await this.#client.close();
  }
}

function mayPass(error: unknown): boolean {
  if (error instanceof MongoNetworkError || error instanceof MongoServerSelectionError) return true;
  return error instanceof MongoError && PASSING.has(Number(error.code));
}
