import { createRequire } from 'node:module';
import type { RootDatabase, RootDatabaseOptionsWithPath } from 'lmdb';
import { after, counterKey, SPACE } from './keys.js';
import { SpareRoom, type Usage } from './spare-room.js';

// Its CommonJS build is one file, and loads in half the time.
const { open } = createRequire(import.meta.url)('lmdb') as typeof import('lmdb');

/** LMDB never frees its copies of the pages that a transaction changed, so transactions are kept to this size. */
const MAX_CHANGES = 2000;
const MAX_PIECE_CHARACTERS = 2 ** 22;

/** A value of `null` deletes its key. */
type Change = [key: string, value: string | null];

/** Changes that are saved all together or not at all. */
class Batch {
  readonly changes = new Map<string, string | null>();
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
  readonly #room: SpareRoom;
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
    this.#room = new SpareRoom(path, () => this.#lmdb.getStats() as Usage);
  }

  get hasChanges(): boolean {
    return this.#open.changes.size > 0;
  }

  get(key: string): string | undefined {
    let value = this.#open.changes.get(key);
    if (value === undefined) value = this.#saving?.changes.get(key);
    return value === undefined ? this.#lmdb.get(key) : (value ?? undefined);
  }

  set(key: string, value: string | undefined): void {
    this.#open.changes.set(key, value ?? null);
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
    const { changes, whenSaved } = (this.#saving = this.#open);
    this.#open = new Batch();
    await (changes.size <= MAX_CHANGES ? this.#transact([...changes]) : this.#saveInPieces(changes));
    this.#saving = undefined;
    for (const listener of whenSaved) listener();
  }

  /** Completes a save in pieces that a crash cut short, or drops it if it was not staged to the end. */
  async recover(): Promise<void> {
    const staged = [...this.keys(SPACE.staged)].toReversed();
    const isWhole = staged.at(-1) === pieceKey(0);
    for (const key of staged) await this.#apply(key, isWhole ? (JSON.parse(this.get(key)!) as Change[]) : []);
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

  /** All pieces are first stored as they are, and then applied. Piece 0 is last both times, so it marks a whole batch. */
  async #saveInPieces(changes: Batch['changes']): Promise<void> {
    const pieces = cut(changes).map((piece, index, all) => ({ piece, key: pieceKey(all.length - 1 - index) }));
    for (const { key, piece } of pieces) await this.#transact([[key, JSON.stringify(piece)]]);
    for (const { key, piece } of pieces) await this.#apply(key, piece);
  }

  #apply(key: string, piece: readonly Change[]): Promise<void> {
    return this.#transact([...piece, [key, null]]);
  }

  async #transact(changes: readonly Change[]): Promise<void> {
    const lmdb = this.#lmdb;
    const characters = changes.reduce((sum, [, value]) => sum + (value?.length ?? 0), 0);
    await this.#room.take(changes.length, characters);
    try {
      await lmdb.batch(() => {
        for (const [key, value] of changes) void (value === null ? lmdb.remove(key) : lmdb.put(key, value));
      });
    } catch (error) {
      // The real error is what this rejects with.
      await (error as { commitError?: Promise<never> }).commitError;
      throw error;
    }
    lmdb.resetReadTxn();
  }
}

function pieceKey(number: number): string {
  return SPACE.staged + counterKey(number);
}

/** In the order of their keys, so that no page is written by many pieces. */
function cut(changes: Batch['changes']): Change[][] {
  const pieces: Change[][] = [[]];
  let characters = 0;
  for (const key of [...changes.keys()].toSorted()) {
    const value = changes.get(key) ?? null;
    characters += value?.length ?? 0;
    if (pieces.at(-1)!.push([key, value]) < MAX_CHANGES && characters < MAX_PIECE_CHARACTERS) continue;
    pieces.push([]);
    characters = 0;
  }
  return pieces;
}
