import type { StoreOptions } from '../../model/store.js';
import { idOf } from '../../url/fingerprint.js';
import { hostOf } from '../../url/parts.js';
import { detach, type Queues, type Taken, fromRecord } from '../storage.js';
import type { Database } from './database.js';
import type { DiskHeader } from './disk-header.js';
import { after, counterKey, numberIn, numberKey, SPACE } from './keys.js';
import type { Suspects } from './suspects.js';

/** The space, and 96 bits of the host's hash. */
const PREFIX_LENGTH = 26;
/** `bfs` counts up from here and `dfs` down, so the next request is the lowest key, even if the order was changed. */
const MIDDLE = 2 ** 47;
const MAX_READ_AHEAD = 16;

/** How far a host's keys have been read. Each that waits is in `front`, or not before `from`. */
interface Cursor {
  readonly host: string;
  readonly prefix: string;
  /** In reverse, so that the next is popped. */
  front: string[];
  from: string;
  readAhead: number;
  /** How many of the host's requests are yet to be saved. */
  unsaved: number;
}

/** Requests keyed by host, falling priority and sequence, so that the database's tree is every host's queue. */
export class DiskQueues implements Queues {
  readonly #database: Database;
  readonly #header: DiskHeader;
  readonly #suspects: Suspects;
  readonly #step: number;
  readonly #cursors = new Map<string, Cursor>();
  /** Keys that were leased, until their removal is saved. */
  readonly #taken = new Set<string>();
  readonly #arrivals = new Set<string>();

  constructor(database: Database, header: DiskHeader, suspects: Suspects, order: StoreOptions['order']) {
    this.#database = database;
    this.#header = header;
    this.#suspects = suspects;
    this.#step = order === 'bfs' ? 1 : -1;
    this.#findHosts();
  }

  arrivals(): Iterable<string> {
    const hosts = [...this.#arrivals];
    if (hosts.length > 0) this.#arrivals.clear();
    return hosts;
  }

  push(host: string, priority: number, record: string): void {
    const cursor = this.#cursors.get(host) ?? this.#addCursor(host);
    const key = cursor.prefix + numberKey(-priority) + counterKey(MIDDLE + this.#step * ++this.#header.sequence);
    cursor.unsaved++;
    this.#database.set(key, record);
    this.#database.whenSaved(() => {
      cursor.unsaved--;
      if (key < cursor.from) rewind(cursor, key);
      this.#arrivals.add(cursor.host);
    });
  }

  priority(host: string): number | undefined {
    const key = this.#next(host);
    return key === undefined ? undefined : 0 - numberIn(key, PREFIX_LENGTH);
  }

  mustRunAlone(host: string): boolean {
    return this.#suspects.mustRunAlone(this.#next(host)!);
  }

  take(host: string): Taken {
    const key = this.#next(host)!;
    this.#cursors.get(host)!.front.pop();
    this.#taken.add(key);
    const { reach, end } = this.#suspects.watch(key);
    const done = (): void => {
      end();
      this.#database.set(key, undefined);
      this.#database.whenSaved(() => this.#taken.delete(key));
    };
    return { record: this.#database.read(key), poisoned: this.#suspects.isPoison(key), reach, done };
  }

  #next(host: string): string | undefined {
    const cursor = this.#cursors.get(host);
    if (cursor === undefined) return undefined;
    if (cursor.front.length === 0) this.#readAhead(cursor);
    if (cursor.front.length === 0 && cursor.unsaved === 0) this.#cursors.delete(host);
    return cursor.front.at(-1);
  }

  /** Reads more each time, so a host that is seldom asked, or whose front keeps changing, holds few keys. */
  #readAhead(cursor: Cursor): void {
    let last: string | undefined;
    for (last of this.#database.keys(cursor.prefix, cursor.from, cursor.readAhead))
      if (!this.#taken.has(last) && cursor.front.push(last) === cursor.readAhead) break;
    if (last !== undefined) cursor.from = `${last}00`;
    cursor.front.reverse();
    cursor.readAhead = Math.min(2 * cursor.readAhead, MAX_READ_AHEAD);
  }

  /** One seek for each host, however long its queue. */
  #findHosts(): void {
    let [key] = this.#database.keys(SPACE.queue, SPACE.queue, 1);
    while (key !== undefined) {
      const cursor = this.#addCursor(hostOf(fromRecord(this.#database.read(key)).request.url));
      cursor.front = [key];
      cursor.from = `${key}00`;
      this.#arrivals.add(cursor.host);
      [key] = this.#database.keys(SPACE.queue, after(key.slice(0, PREFIX_LENGTH)), 1);
    }
  }

  #addCursor(host: string): Cursor {
    const prefix = (SPACE.queue + idOf(host)).slice(0, PREFIX_LENGTH);
    const cursor = { host: detach(host), prefix, front: [], from: prefix, readAhead: 1, unsaved: 0 };
    this.#cursors.set(cursor.host, cursor);
    return cursor;
  }
}

/** A new key has come in before some that were already read. */
function rewind(cursor: Cursor, key: string): void {
  const next = cursor.front.at(-1);
  cursor.from = next !== undefined && next < key ? next : key;
  cursor.front = [];
  cursor.readAhead = 1;
}
