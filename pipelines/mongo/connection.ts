import { setTimeout as sleep } from 'node:timers/promises';
import { type Db, type Document, MongoClient, MongoError, MongoNetworkError, MongoServerSelectionError } from 'mongodb';
import { CrawlError, messageOf, type SinkContext } from '../../src/index.js';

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
const RETRY_MS = 250;

/**
 * Sends write commands. The driver's `bulkWrite` is not used: it reports a lost batch and a duplicate with one class,
 * and after a duplicate it drops the rest of an unordered call that it had to split.
 */
export class Connection {
  readonly db: Db;
  readonly #client: MongoClient;
  readonly #target: MongoTarget;
  readonly #context: SinkContext;
  readonly #hangUp = (): void => void this.#client.close().catch(() => {});

  constructor(target: MongoTarget, context: SinkContext) {
    const patience = /[?&]serverSelectionTimeoutMS=/i.test(target.uri) ? {} : { serverSelectionTimeoutMS: 4000 };
    this.#client = new MongoClient(target.uri, patience);
    this.db = this.#client.db(target.database);
    this.#target = target;
    this.#context = context;
    context.signal.addEventListener('abort', this.#hangUp);
  }

  /** Resolves once the writes are in the server's journal, to the faults of single documents. */
  async send(command: Document): Promise<WriteError[]> {
    this.#context.signal.throwIfAborted();
    const writeConcern = { w: this.#client.writeConcern?.w || 'majority', j: true };
    const reply = await this.db.command({ ...command, ordered: false, writeConcern });
    const errors = (reply['writeErrors'] ?? []) as WriteError[];
    const general = errors.find(({ code }) => !DOCUMENT_FAULTS.has(code));
    if (general !== undefined) throw Object.assign(new MongoError(general.errmsg), { code: general.code });
    return errors;
  }

  /** Like `send`, but waits for a server that is away. The command must be safe to repeat. */
  async sendPatiently(command: Document): Promise<WriteError[]> {
    const { name, waitMs } = this.#target;
    const { log, signal } = this.#context;
    let deadline: number | undefined;
    for (;;) {
      try {
        const errors = await this.send(command);
        if (deadline !== undefined) log.info(`${name} is back.`);
        return errors;
      } catch (error) {
        if (signal.aborted || !mayPass(error)) throw error;
        if (deadline === undefined)
          log.warn(`${name} is away (${messageOf(error)}); waiting up to ${waitMs / 1000} s for it.`);
        deadline ??= performance.now() + waitMs;
        if (performance.now() >= deadline) {
          const message = `cannot write to ${name}: it has been away for ${waitMs / 1000} s (${messageOf(error)}). Start it again.`;
          throw new CrawlError('output-unreachable', message, { cause: error });
        }
        await sleep(RETRY_MS, undefined, { signal });
      }
    }
  }

  async close(): Promise<void> {
    this.#context.signal.removeEventListener('abort', this.#hangUp);
    await this.#client.close();
  }
}

function mayPass(error: unknown): boolean {
  if (error instanceof MongoNetworkError || error instanceof MongoServerSelectionError) return true;
  return error instanceof MongoError && PASSING.has(Number(error.code));
}
