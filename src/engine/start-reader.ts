import type { Request } from '../model/request.js';

const BATCH_SIZE = 500;

/** Reads start requests a batch ahead, and hands over whatever has arrived: a slow source never waits for a batch. */
export class StartReader {
  readonly #source: AsyncIterator<Request>;
  readonly #onChange: () => void;
  readonly #onError: (error: unknown) => void;
  #batch: Request[] = [];
  #reading = false;
  #ended = false;

  constructor(source: AsyncIterable<Request>, onChange: () => void, onError: (error: unknown) => void) {
    this.#source = source[Symbol.asyncIterator]();
    this.#onChange = onChange;
    this.#onError = onError;
  }

  get exhausted(): boolean {
    return this.#ended && this.#batch.length === 0;
  }

  /** The requests that have been read since the last call. Reading then goes on. */
  take(): Request[] {
    const batch = this.#batch;
    this.#batch = [];
    if (!this.#reading && !this.#ended) this.#read().catch(this.#onError);
    return batch;
  }

  /** Lets the source clean up. It is not waited for, since it may be blocked on input that never comes. */
  close(): void {
    this.#ended = true;
    this.#source.return?.().catch(() => {});
  }

  async #read(): Promise<void> {
    this.#reading = true;
    while (!this.#ended && this.#batch.length < BATCH_SIZE) {
      const next = await this.#source.next();
      if (next.done) this.#ended = true;
      else this.#batch.push(next.value);
      // A source that never waits would otherwise keep sockets and timers from their turn.
      if (next.done || this.#batch.length === 1) setImmediate(this.#onChange);
    }
    this.#reading = false;
  }
}
