import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import type { Writable } from 'node:stream';
import { CrawlError, type Receipt, type Row } from '../../src/index.js';
import type { Writer } from '../on-demand.js';
import type { Format } from './format.js';
import { type Packer, packerFor } from './packer.js';

/** A failed write reports to its callback. Without a listener, the same error would also crash the process. */
function ignore(): void {}

/** Writes a format to stdout, a pipe or a device, where nothing can be taken back. */
export class StreamWriter implements Writer {
  readonly #stream: Writable;
  readonly #format: Format;
  readonly #packer: Packer;
  readonly #signal: AbortSignal;
  #failed = false;

  private constructor(stream: Writable, format: Format, gzip: boolean, signal: AbortSignal) {
    this.#stream = stream.off('error', ignore).on('error', ignore);
    this.#format = format;
    this.#packer = packerFor(gzip);
    this.#signal = signal;
  }

  /** With no path, writes to stdout. */
  static async open(path: string | undefined, format: Format, gzip: boolean, signal: AbortSignal): Promise<Writer> {
    if (path === undefined) return new StreamWriter(process.stdout, format, gzip, signal);
    const stream = createWriteStream(path, { flags: 'a' });
    const writer = new StreamWriter(stream, format, gzip, signal);
    await once(stream, 'open', { signal });
    return writer;
  }

  async write(rows: readonly Row[]): Promise<Receipt> {
    const { text, refused } = this.#format.encode(rows);
    if (text !== '') await this.#send(this.#packer.pack(Buffer.from(text)));
    return { refused };
  }

  async close(): Promise<void> {
    try {
      if (this.#failed) return;
      const last = Buffer.concat([this.#packer.pack(Buffer.from(this.#format.ending())), this.#packer.trailer('')]);
      if (last.length === 0) return;
      if (this.#signal.aborted) this.#stream.write(last);
      else await this.#send(last);
    } finally {
      if (this.#stream !== process.stdout) this.#stream.end();
    }
  }

  /** Resolves once the system has the bytes, so that a crash cannot lose rows that count as stored. */
  #send(bytes: Buffer): Promise<void> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => reject(this.#signal.reason);
      this.#signal.addEventListener('abort', giveUp);
      this.#stream.write(bytes, (error?: NodeJS.ErrnoException | null) => {
        this.#signal.removeEventListener('abort', giveUp);
        if (!error) return resolve();
        this.#failed = true;
        reject(
          error.code === 'EPIPE' ? new CrawlError('EPIPE', "the output's reader has gone.", { cause: error }) : error,
        );
      });
    });
  }
}
