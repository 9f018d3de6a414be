import { asBinary, open, type RootDatabase, type RootDatabaseOptionsWithPath } from 'lmdb';

/** Keys are written in hex, which sorts as its bytes do. The first byte says what a key is for. */
export const SPACE = {
  header: '01',
  notes: '02',
  suspects: '03',
  claims: '04',
  delayed: '05',
  queue: '06',
  failed: '07',
  items: '08',
  pages: '09',
} as const;

type Value = string | Buffer;

/** Changes that are saved in one transaction. A value of `undefined` deletes its key. */
class Batch {
  readonly changes = new Map<string, Value | undefined>();
  readonly whenSaved: (() => void)[] = [];
}

const hexKeys = {
  writeKey: (key: string | undefined, target: Buffer, start: number): number =>
    start + target.write(key ?? '', start, 'hex'),
  readKey: (source: Buffer, start: number, end: number): string => source.toString('hex', start, end),
};

/**
 * LMDB behind a buffer of changes. `get` sees a change at once, and ranges see it once it is saved. So the crawl's
 * thread only ever reads: the tree is changed and synced on LMDB's own thread.
 */
export class Database {
  readonly #lmdb: RootDatabase<string, string>;
  #open = new Batch();
  #saving: Batch | undefined;

  constructor(path: string, readOnly: boolean) {
    this.#lmdb = open({
      path,
      readOnly,
      encoding: 'string',
      keyEncoder: hexKeys,
      permissionsMode: 0o600,
      // LMDB's classic commit: pages are synced, then the root that points to them. No reader sees anything sooner.
      overlappingSync: false,
      eventTurnBatching: false,
    } as RootDatabaseOptionsWithPath);
  }

  get unsavedChanges(): number {
    return this.#open.changes.size;
  }

  get(key: string): string | undefined {
    const batch = this.#batchWith(key);
    return batch === undefined ? this.#lmdb.get(key) : (batch.changes.get(key) as string | undefined);
  }

  /** A copy that the caller may change. */
  getBytes(key: string): Buffer | undefined {
    const batch = this.#batchWith(key);
    return batch === undefined ? this.#lmdb.getBinary(key) : Buffer.from(batch.changes.get(key) as Buffer);
  }

  set(key: string, value: Value | undefined): void {
    this.#open.changes.set(key, value);
  }

  /** Calls `listener` once the changes made so far are saved. */
  whenSaved(listener: () => void): void {
    this.#open.whenSaved.push(listener);
  }

  /** The saved keys that start with `prefix`, from `start` on. */
  keys(prefix: string, start = prefix): Iterable<string> {
    return this.#lmdb.getKeys({ start, end: after(prefix) });
  }

  count(prefix: string): number {
    return this.#lmdb.getKeysCount({ start: prefix, end: after(prefix) });
  }

  /** Calls must not overlap. */
  async save(): Promise<void> {
    const batch = (this.#saving = this.#open);
    this.#open = new Batch();
    try {
      await this.#lmdb.batch(() => batch.changes.forEach((value, key) => this.#write(key, value)));
    } catch (error) {
      await (error as { commitError?: Promise<never> }).commitError;
      throw error;
    }
    this.#lmdb.resetReadTxn();
    this.#saving = undefined;
    for (const listener of batch.whenSaved) listener();
  }

  /** Replaces everything with one entry, in one transaction. */
  replaceAll(key: string, value: string): void {
    this.#lmdb.transactionSync(() => {
      this.#lmdb.clearSync();
      this.#lmdb.putSync(key, value);
    });
  }

  close(): Promise<void> {
    return this.#lmdb.close();
  }

  #batchWith(key: string): Batch | undefined {
    if (this.#open.changes.has(key)) return this.#open;
    return this.#saving?.changes.has(key) ? this.#saving : undefined;
  }

  #write(key: string, value: Value | undefined): void {
    if (value === undefined) void this.#lmdb.remove(key);
    else void this.#lmdb.put(key, typeof value === 'string' ? value : (asBinary(value) as unknown as string));
  }
}

const LONGER_THAN_ANY_KEY = 'ff'.repeat(32);

/** A key that sorts after all that start with `prefix`, and before all others that follow them. */
export function after(prefix: string): string {
  return prefix + LONGER_THAN_ANY_KEY;
}

const scratch = Buffer.alloc(8);

/** Sixteen hex digits that sort as the numbers do. */
export function numberKey(value: number): string {
  scratch.writeDoubleBE(value + 0);
  flip(value < 0);
  return scratch.toString('hex');
}

export function numberIn(key: string, at: number): number {
  scratch.write(key.slice(at, at + 16), 'hex');
  flip(scratch[0]! < 0x80);
  return scratch.readDoubleBE();
}

function flip(isNegative: boolean): void {
  if (!isNegative) scratch[0]! ^= 0x80;
  else for (let index = 0; index < 8; index++) scratch[index]! ^= 0xff;
}

/** Twelve hex digits for a whole number below 2^48. */
export function counterKey(value: number): string {
  scratch.writeUIntBE(value, 0, 6);
  return scratch.toString('hex', 0, 6);
}
