import type { Request } from '../model/request.js';

/** The start requests of a pipeline that has no `frontier()`: those that are written into its first stage. */
export class Feed implements AsyncIterableIterator<Request> {
  #written: { request: Request; taken(): void } | undefined;
  #reader: ((result: IteratorResult<Request>) => void) | undefined;
  #hasEnded = false;

  /** Calls `taken` when there is room for another. False if the frontier has stopped, and takes no more. */
  write(request: Request, taken: () => void): boolean {
    if (this.#hasEnded) return false;
    this.#written = { request, taken };
    this.#handOver();
    return true;
  }

  end(): void {
    this.#hasEnded = true;
    this.#handOver();
  }

  next(): Promise<IteratorResult<Request>> {
    return new Promise((resolve) => {
      this.#reader = resolve;
      this.#handOver();
    });
  }

  async return(): Promise<IteratorResult<Request>> {
    const written = this.#written;
    this.#written = undefined;
    this.end();
    written?.taken();
    return { done: true, value: undefined };
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  #handOver(): void {
    const [reader, written] = [this.#reader, this.#written];
    if (reader === undefined || (written === undefined && !this.#hasEnded)) return;
    this.#reader = this.#written = undefined;
    reader(written === undefined ? { done: true, value: undefined } : { done: false, value: written.request });
    written?.taken();
  }
}
