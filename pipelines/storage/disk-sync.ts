import { dirname } from 'node:path';
import { syncToDisk } from '../../src/index.js';

/** Syncs the folder entries of files. All that are asked for while one round runs share the next round. */
export class EntrySync {
  readonly #top: string;
  readonly #waiting = new Set<string>();
  #running: Promise<unknown> = Promise.resolve();
  #next: Promise<unknown> | undefined;

  /** `top` is the highest folder that may have a new entry. */
  constructor(top: string) {
    this.#top = top;
  }

  /** Any folder on the way to a file may be new, so all of them are synced. One that is unchanged costs little. */
  async sync(files: readonly string[]): Promise<void> {
    for (let path of files) {
      while (path.length > this.#top.length) this.#waiting.add((path = dirname(path)));
    }
    await (this.#next ??= this.#running.then(() => this.#startRound()));
  }

  #startRound(): Promise<unknown> {
    const round = Promise.all([...this.#waiting].map(syncToDisk));
    this.#waiting.clear();
    this.#next = undefined;
    this.#running = round.catch(() => {});
    return round;
  }
}

/** Makes the name of a new, renamed or removed file outlive a power cut. */
export const syncFolderOf = (file: string): Promise<void> => syncToDisk(dirname(file));
