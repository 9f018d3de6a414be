import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { type Receipt, type Row, type SinkContext, type SinkDriver, writableDriver } from '../../src/index.js';
import type { Writer } from '../on-demand.js';
import type { Format } from './format.js';
import { type Packer, packerFor } from './packer.js';

/** Writes a format to stdout, a pipe or a device, where nothing can be taken back. */
export class StreamWriter implements Writer {
  readonly #driver: SinkDriver<unknown>;
  readonly #format: Format;
  readonly #packer: Packer;

  private constructor(driver: SinkDriver<unknown>, format: Format, gzip: boolean) {
    this.#driver = driver;
    this.#format = format;
    this.#packer = packerFor(gzip);
  }

  /** With no path, writes to stdout. */
  static async open(path: string | undefined, format: Format, gzip: boolean, context: SinkContext): Promise<Writer> {
    const stream = path === undefined ? process.stdout : createWriteStream(path, { flags: 'a' });
    const driver = writableDriver(stream);
    if (path !== undefined) await once(stream, 'open', { signal: context.signal });
    await driver.open?.(context);
    return new StreamWriter(driver, format, gzip);
  }

  async write(rows: readonly Row[]): Promise<Receipt> {
    const { text, refused } = this.#format.encode(rows);
    if (text !== '') await this.#send(this.#packer.pack(Buffer.from(text)));
    return { refused };
  }

  async close(committed: boolean): Promise<void> {
    const last = Buffer.concat([this.#packer.pack(Buffer.from(this.#format.ending())), this.#packer.trailer('')]);
    try {
      if (last.length > 0) await this.#send(last);
    } finally {
      await this.#driver.close?.(committed);
    }
  }

  async #send(bytes: Buffer): Promise<void> {
    await this.#driver.write([{ id: '', item: bytes, url: undefined }]);
  }
}
