import { createReadStream, existsSync, rmSync } from 'node:fs';
import { syncFolderOf } from '../storage/disk-sync.js';
import { beside, EMPTY, type Mark, MarkedFile } from './marked-file.js';

export const heldPathOf = (output: string): string => beside(output, 'held');

/** Text that does not fit the output as it stands, such as rows wider than a CSV's header. It waits in a hidden file. */
export class HeldRows {
  readonly #path: string;
  #file: MarkedFile | undefined;

  /** Keeps what an earlier run held, up to `mark`. */
  constructor(output: string, mark: Mark) {
    this.#path = heldPathOf(output);
    if (mark.size === 0) this.clear();
    else (this.#file = new MarkedFile(this.#path, mark)).cutBack();
  }

  get mark(): Mark {
    return this.#file?.mark ?? EMPTY;
  }

  async add(text: string, durable: boolean): Promise<void> {
    const isNew = this.#file === undefined;
    this.#file ??= new MarkedFile(this.#path, EMPTY);
    this.#file.extend(Buffer.from(text), 0);
    if (durable) await Promise.all([this.#file.sync(), isNew && syncFolderOf(this.#path)]);
  }

  async *chunks(): AsyncGenerator<Buffer> {
    if (this.#file === undefined) return;
    this.#file.check();
    yield* createReadStream(this.#path);
  }

  close(): void {
    this.#file?.close();
    this.#file = undefined;
  }

  clear(): void {
    this.close();
    if (existsSync(this.#path)) rmSync(this.#path);
  }
}
