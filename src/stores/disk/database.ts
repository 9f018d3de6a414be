import { SPACE } from './keys.js';
import { type Change, present, Records } from './records.js';
import { SqliteFile } from './sqlite-file.js';

/** A space with more records is checked only as they are used, so that a large job resumes at once. */
const CHECKED_AT_OPEN = 20_000;

/** Changes that are saved all together or not at all. */
class Transaction {
  readonly changes = new Map<string, string | null>();
  readonly whenSaved: (() => void)[] = [];
}

/** A job's records behind a buffer of changes. `get` sees a change at once, and `keys` once it is saved. */
export class Database {
  readonly #file: SqliteFile;
  readonly #records: Records;
  #open = new Transaction();
  #saving: Transaction | undefined;

  constructor(path: string, mode: 'create' | 'write' | 'read') {
    this.#file = mode === 'read' ? SqliteFile.toRead(path) : SqliteFile.toWrite(path);
    try {
      this.#records = new Records(this.#file, mode === 'create');
      this.#check();
    } catch (error) {
      this.#file.close();
      throw error;
    }
  }

  get hasChanges(): boolean {
    return this.#open.changes.size > 0;
  }

  get(key: string): string | undefined {
    const value = this.#open.changes.get(key);
    return value === undefined ? this.#records.get(key) : (value ?? undefined);
  }

  /** For a key that is known to be there. */
  read(key: string): string {
    return present(key, this.get(key));
  }

  set(key: string, value: string | undefined): void {
    this.#open.changes.set(key, value ?? null);
  }

  /** Calls `listener` once the changes made so far are saved. */
  whenSaved(listener: () => void): void {
    this.#open.whenSaved.push(listener);
  }

  /** The saved keys that start with `prefix`, from `start` on. `likely` is how many the caller expects to take. */
  *keys(prefix: string, start: string, likely: number): Iterable<string> {
    for (const key of this.#records.keys(prefix, start, likely)) if (!this.#saving?.changes.has(key)) yield key;
  }

  /** All of a space, without the changes that are still in the buffer. */
  entries(space: string): Iterable<[key: string, value: string]> {
    return this.#records.entries(space);
  }

  /** Like `entries`, but only so many from the key `start` on. */
  some(space: string, start: string, limit: number): [key: string, value: string][] {
    return this.#records.some(space, start, limit);
  }

  count(space: string): number {
    return this.#records.count(space);
  }

  /** Calls must not overlap. */
  async save(): Promise<void> {
    const { changes, whenSaved } = (this.#saving = this.#open);
    this.#open = new Transaction();
    this.#records.write(changes);
    await this.#file.commit();
    this.#saving = undefined;
    for (const listener of whenSaved) listener();
  }

  /** In one transaction. It must not overlap a save. */
  replaceAll(changes: Iterable<Change>, keepsHistory = false): Promise<void> {
    this.#records.clear(keepsHistory);
    this.#records.write(changes);
    return this.#file.commit();
  }

  close(): void {
    this.#file.close();
  }

  #check(): void {
    // Claims are only ever looked up, and a page that missed its own would take itself for a duplicate.
    for (const space of Object.values(SPACE))
      if (space !== SPACE.counts && (space === SPACE.claims || this.count(space) <= CHECKED_AT_OPEN))
        this.#records.check(space);
  }
}
