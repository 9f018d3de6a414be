import { Readable } from 'node:stream';

/** Longer lines are cut here, so that a file with no line ends cannot fill the memory. */
export const MAX_LINE_LENGTH = 2 ** 20;

export interface Line {
  /** From 1. */
  readonly number: number;
  readonly text: string;
}

/** The lines of a text, read only as far as they are looked at. */
export class Lines {
  readonly #chunks: AsyncIterator<string>;
  #ready: Line[] = [];
  #taken = 0;
  #count = 0;
  #partial = '';
  #afterCarriageReturn = false;
  #ended = false;

  constructor(chunks: AsyncIterable<string>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  /** Lines that are cut already, and may hold line ends of their own. */
  static of(texts: readonly string[]): Lines {
    const lines = new Lines(Readable.from([]));
    lines.#ready = texts.map((text, index) => ({ number: index + 1, text }));
    lines.#ended = true;
    return lines;
  }

  /** The line that lies `ahead` lines past the next one, without taking it. */
  async peek(ahead = 0): Promise<Line | undefined> {
    while (this.#taken + ahead >= this.#ready.length && !this.#ended) await this.#read();
    return this.#ready[this.#taken + ahead];
  }

  skip(count: number): void {
    this.#taken += count;
  }

  async close(): Promise<void> {
    await this.#chunks.return?.();
  }

  async #read(): Promise<void> {
    const { done, value } = await this.#chunks.next();
    if (value === '') return;
    this.#ended = done === true;
    const chunk: string = done ? '' : value;
    const parts = (this.#afterCarriageReturn ? chunk.replace(/^\n/, '') : chunk).split(/\r\n?|\n/);
    this.#afterCarriageReturn = chunk.endsWith('\r');
    parts[0] = this.#partial.length > MAX_LINE_LENGTH ? this.#partial : this.#partial + parts[0];
    if (!done) this.#partial = parts.pop()!;
    this.#ready = this.#ready.slice(this.#taken).concat(parts.map((text) => ({ number: ++this.#count, text })));
    this.#taken = 0;
  }
}
